"""plan, doctor and bench, and how the command finds its plugin."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import BACKEND, EMULATOR, PROGRAM, command_line, refusal, run, summary
from image_files import pgm
from media import save


def planned_bytes(*words):
    lines = run("plan", *words).stdout.splitlines()[3:]
    return {line[:24].strip(): int(line.split()[-3].replace(",", "")) for line in lines}


def test_plan_adds_up_and_follows_the_capacity():
    size = ["--width", 1920, "--height", 1080, "--list-slots", 1]
    full, small = planned_bytes(*size), planned_bytes(*size, "--capacity", 1000)
    assert full.pop("total") == sum(full.values())
    assert full["list slots"] >= 1920 * 1080 * 5
    assert 5000 <= small["list slots"] < 10000


def test_plan_gives_a_table_one_line():
    np.save("map.npy", np.ones((110, 147), np.float32))
    plan = planned_bytes("--width=147", "--height=110", "--format=float32", "--min-map=map.npy")
    assert plan["min-map"] >= 110 * 147 * 4


def test_plan_is_what_replay_takes():
    one_list = ["--frame-slots=0", "--list-slots=1", "--record-reserve=0"]
    total = run("plan", "--width", 300, "--height", 200, *one_list).stdout.split()[-2:]
    taken = summary(run("replay", save("a.pgm", pgm(np.zeros((200, 300))))).stderr)["memory"]
    assert taken.split()[:2] == total


def test_plan_above_the_limit_is_listed_and_refused():
    result = run("plan", "--width", 1920, "--height", 1080, "--memory-limit", "1M", status=1)
    assert "list slots" in result.stdout
    assert "memory-limit" in result.stderr


@pytest.mark.parametrize(("width", "height"), [(65537, 1), (65535, 65535), (0, 1)])
def test_plan_refuses_impossible_sizes(width, height):
    line = refusal("plan", "--width", width, "--height", height)
    assert str(width) in line.replace(",", "")


def test_doctor_checks_each_back_end():
    report = run("doctor").stdout
    passes = re.findall(r"self-check passed: ([\d,]+) points", report)
    assert len(passes) == (1 if "GPU         not available" in report else 2)
    assert len(passes) == 2 or BACKEND == "cpu"
    assert int(passes[0].replace(",", "")) > 100000
    assert "libgstnonzero.so" in report
    assert ("for a threshold at 1080p in ordinary memory" in report) == (len(passes) == 2)


def test_doctor_fails_if_the_gpu_does():
    if os.environ.get("NZ_TEST_DRIVER") != "stand-in":
        pytest.skip("only the stand-in driver fails on request")
    failing = dict(os.environ, NZ_STAND_IN_FAIL="cuLaunchKernel:3+:702")
    report = run("doctor", status=1, env=failing).stdout
    assert "self-check FAILED" in report
    assert "Use --backend cpu" in report


@pytest.mark.skipif(os.environ.get("NZ_TEST_DRIVER") == "gpusim", reason="it takes minutes")
def test_the_report_holds_versions_every_kind_of_memory_and_timings():
    shown = run("doctor", "--report=to send.txt").stdout
    report = Path("to send.txt").read_text()
    assert report == shown
    assert re.search(r"built with  C compiler .*kernels", report)
    assert "Fastest with" in report and "at 30 frames a second" in report
    for memory in ("managed", "pinned", "device") if BACKEND == "cuda" else ():
        assert re.search(rf"GPU +cuda .*{memory}.*\n +self-check passed", report)


@pytest.mark.skipif(BACKEND != "cpu", reason="once is enough")
def test_the_report_has_a_usual_name():
    assert run("doctor", "--report").stdout == Path("nonzero-report.txt").read_text()


def test_a_report_that_cannot_be_written_is_refused_at_once():
    assert "cannot write absent/a.txt" in refusal("doctor", "--report=absent/a.txt")


def with_nvmm(**environment):
    folder = os.environ["NZ_NVMM_DIR"]
    libraries = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".strip(":")
    paths = {"GST_PLUGIN_PATH": folder, "GST_REGISTRY": str(Path("registry.bin").resolve())}
    return dict(os.environ, LD_LIBRARY_PATH=libraries, **paths, **environment)


@pytest.mark.skipif(os.environ.get("NZ_TEST_DRIVER") == "gpusim", reason="it lacks this EGL")
def test_doctor_checks_nvmm_where_an_element_makes_it():
    assert "NVMM        not checked" in run("doctor").stdout
    route = "NVMM, copied and mapped" if BACKEND == "cpu" else "NVMM, by one device copy"
    assert run("doctor", env=with_nvmm()).stdout.count(f"self-check passed: {route}") == 2


@pytest.mark.skipif(os.environ.get("NZ_TEST_DRIVER") != "stand-in", reason="no mock fault")
def test_doctor_says_why_cuda_cannot_reach_nvmm():
    failing = with_nvmm(NZ_STAND_IN_FAIL="cuGraphicsEGLRegisterImage:1+:801")
    assert "cuGraphicsEGLRegisterImage" in run("doctor", env=failing).stdout.split("To fix:")[1]


def test_doctor_names_the_group_that_a_gpu_needs():
    board = "mount -t tmpfs none /dev; mkdir /dev/dri; touch /dev/nvmap /dev/dri/renderD128"
    script = f'{board}; chmod 0 /dev/dri/*; exec unshare -U "$@"'
    if subprocess.call(["unshare", "-rm", "unshare", "-U", "true"]):
        pytest.skip("user namespaces are not allowed here")
    words = ["unshare", "-rm", "sh", "-ec", script, "sh", *command_line("doctor")]
    report = subprocess.run(words, stdout=subprocess.PIPE, check=False).stdout.decode()
    assert "For /dev/dri/renderD128, run 'sudo usermod -aG " in report
    assert "/dev/nvmap" not in report


SMALL_BENCH = ["bench", "--width", 160, "--height", 120, "--frames", 2]


def table_of(output):
    """bench's first table, as five numbers for each label."""
    lines = output.split("\n\n")[1].splitlines()[1:]
    return {line[:30].strip(): [float(cell) for cell in line[30:].split()] for line in lines}


ON_CPU = ["backend=cpu", "backend=cpu, ordinary memory"]
ON_CUDA = ["backend=cuda", "backend=cuda, ordinary memory"]


@pytest.mark.parametrize("pace", [[], ["--rate", 200]])
def test_bench_times_each_back_end_and_kind_of_memory_and_judges_auto(pace):
    output = run(*SMALL_BENCH, *pace).stdout
    table = table_of(output)
    wanted = {"backend=cpu simd=none", "backend=cpu threads=1", *ON_CPU}
    if "CUDA was not timed" not in output or BACKEND == "cuda":
        wanted.update(f"backend=cuda memory={kind}" for kind in ("managed", "pinned", "device"))
        wanted.update(ON_CUDA)
        column = 0 if pace else 2
        for place, taken, ours, other in (
            ("slots", "CUDA", ON_CUDA[0], ON_CPU[0]),
            ("ordinary memory", "the CPU", ON_CPU[1], ON_CUDA[1]),
        ):
            ours, other = table[ours][column], table[other][column]
            said = f"in {place}, backend=auto takes {taken}, which was the (.*) with .*: (.*)"
            verdict, times = re.search(said, output).groups()
            assert times == f"{ours} microseconds against {other}."
            assert ours == other or verdict == ("faster" if ours < other else "SLOWER")
    assert table.pop("plain read") and set(table) == wanted
    assert all(min(cells[: 4 if pace else 5]) > 0 for cells in table.values())


def test_bench_leaves_out_what_the_settings_rule_out():
    assert list(table_of(run(*SMALL_BENCH, "--backend=cpu", "--threads=2").stdout))[1:] == ON_CPU
    if BACKEND == "cuda":
        output = run(*SMALL_BENCH, "--backend=cuda", "--memory=pinned").stdout
        assert list(table_of(output))[1:] == ON_CUDA and "pinned" in output
        assert "backend=auto" not in output


def test_bench_waits_for_each_frame_and_counts_those_that_outlast_their_turn():
    words = ["bench", "--backend=cpu", "--simd=none", "--width=640", "--height=480", "--frames=4"]
    start = time.monotonic()
    table = table_of(run(*words, "--rate=20").stdout)
    assert time.monotonic() - start >= len(table) * 4 / 20
    assert all(median <= slow and frames == 4 for median, slow, _, frames, _ in table.values())
    assert table_of(run(*words, "--rate=100000").stdout)["backend=cpu"][4] == 4


@pytest.mark.parametrize("rate", ["0", "-30", "0.01", "1e6", "nan", "inf", "fast", "30fps", ""])
def test_bench_refuses_a_bad_rate(rate):
    assert "--rate" in refusal(*SMALL_BENCH, f"--rate={rate}", status=2)


def test_bench_takes_settings_and_ends_with_some_to_paste():
    output = run(*SMALL_BENCH, "--format=NV12", "--min=200", "--hue=90:150").stdout
    assert output.startswith("160x120 NV12")
    fastest = output.splitlines()[-1].split(": ")[1].split()
    assert fastest[0] in ("backend=cpu", "backend=cuda")
    run("plan", "--width=160", "--height=120", *("--" + setting for setting in fastest))


def test_bench_refuses_a_rule_that_the_format_cannot_have():
    assert "hue" in refusal(*SMALL_BENCH, "--hue=90:150")


def test_the_plugin_is_found_from_any_prefix():
    built = Path(PROGRAM).parents[1]
    plugin = next(built.glob("lib*/**/libgstnonzero.so"))
    prefix = Path("a prefix").resolve()
    copy = prefix / plugin.relative_to(built)
    copy.parent.mkdir(parents=True)
    (prefix / "bin").mkdir()
    shutil.copy(plugin, copy)
    os.symlink(shutil.copy(PROGRAM, prefix / "bin"), "link")
    assert str(copy) in subprocess.check_output([*EMULATOR, "./link", "doctor"]).decode()
