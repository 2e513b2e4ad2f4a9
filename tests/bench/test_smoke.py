"""The benchmark runs, and refuses a wrong answer. No timing is judged."""

import os
import shutil
import subprocess
import sys
from unittest.mock import Mock

import colours
import numpy as np
import on_gpu_rules
import pytest
import real_jobs
import report
import run
from frames import Ring, mirrored, sparse
from loadable import loadable_build
from methods import HERE, BenchError, Numpy, check_answers


def smoke(*parts: str) -> str:
    command = [sys.executable, str(HERE / "run.py"), "--build", str(loadable_build())]
    return subprocess.check_output([*command, "--smoke", "--only", *parts]).decode()


@pytest.fixture(params=["with the peers that are installed", "with none"])
def any_peers(request, tmp_path, monkeypatch):
    if request.param == "with none":
        for name in ("cv2", "sep"):
            (tmp_path / f"{name}.py").write_text("raise ImportError")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        monkeypatch.delenv("NZ_HIGHWAY", raising=False)


def test_every_method_agrees(any_peers):
    text = smoke("headline", "rules", "lenses", "python", "threads", "sizes")
    for title in (
        "Targets",
        "160x90 GRAY8",
        "Formats and rules",
        "Through a lens",
        "From Python",
        "Threads",
        "Sizes and densities",
    ):
        assert f"### {title}\n" in text


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="recordings need ffmpeg")
def test_every_job_runs(any_peers, tmp_path, monkeypatch):
    data = tmp_path / "data"
    data.mkdir()
    source = [
        "ffmpeg",
        "-nostdin",
        "-v",
        "error",
        "-f",
        "lavfi",
        "-i",
        "testsrc=96x64",
        "-frames:v",
    ]
    people, stars = (str(data / name) for name in (real_jobs.PEOPLE, real_jobs.STARS))
    subprocess.check_call([*source, "8", "-pix_fmt", "yuv420p", "-c:v", "ffv1", people])
    subprocess.check_call([*source, "1", "-pix_fmt", "gray16be", stars])
    shutil.copy(people, str(data / colours.CARS))
    monkeypatch.setenv("NZ_SHARED", str(tmp_path))
    text = smoke("reads", "jobs", "tables", "classes", "exposure")
    for row in (
        *(job.title for job in real_jobs.JOBS.values()),
        "Blobs: half the luma",
        "A difference of luma, BGRx",
        "`mask`",
        "`min-map`",
        "NV12",
        "true",
    ):
        assert f"\n| {row} |" in text


def test_a_peer_that_does_another_job_stops_it():
    real_jobs.check_overlap(np.arange(1000), np.arange(1, 1001), "hue")
    with pytest.raises(BenchError, match="share only 800 of 1200"):
        real_jobs.check_overlap(np.arange(1000), np.arange(200, 1200), "hue")


def test_frames_are_mirrored_or_cut_to_size():
    frames = np.array([[[1, 2], [3, 4]]])
    assert mirrored(frames, (5, 1)).tolist() == [[[1, 2, 2, 1, 1]]]


def test_real_frames_are_left_out_without_ffmpeg(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("NZ_SHARED", str(tmp_path))
    monkeypatch.setattr(run, "cmake_value", Mock(return_value=""))
    arguments = Mock(video=[["clip.mkv"]])
    assert "real" not in run.plan_parts(Mock(), arguments)
    for tool in ("ffmpeg", "ffprobe"):
        (tmp_path / tool).touch(0o755)
    assert "real" in run.plan_parts(Mock(), arguments)


@pytest.mark.parametrize("spoil", [lambda i, v: (i + 1, v), lambda i, v: (i, v[::-1])])
def test_a_wrong_answer_stops_it(spoil):
    class Wrong(Numpy):
        def answer(self):
            return spoil(*super().answer())

    with pytest.raises(BenchError, match="peer gave a different answer"):
        check_answers({"peer": Wrong()}, Numpy(), sparse(64, 48, 0.1, False, "u1"))


@pytest.mark.parametrize("clustered", [False, True])
def test_frames_have_the_density_asked(clustered):
    frames = sparse(640, 480, 0.1, clustered, "u1")
    assert np.count_nonzero(frames) / frames.size == pytest.approx(0.1, rel=0.1)


def test_the_ring_repeats_no_frame_within_its_size():
    ring = Ring(64 * 48 * 40)
    ring.fill(sparse(64, 48, 0.1, False, "u1"))
    assert len({frame.ctypes.data for frame in ring.take(25) + ring.take(15)}) == 40


def test_verdicts():
    verdicts = [
        report.Target("", 2, is_ceiling, figure).cells()[-1]
        for is_ceiling, figure in [(True, 1), (True, 3), (False, 1), (False, 3), (True, None)]
    ]
    assert verdicts == ["met", "**missed**", "**missed**", "met", "not run"]


def test_the_page_gets_the_main_tables_and_no_targets(monkeypatch):
    parts = {name: Mock(return_value=f"### {name}") for name in run.PARTS}
    monkeypatch.setattr(run, "plan_parts", Mock(return_value=parts))
    monkeypatch.setattr(run, "describe_machine", Mock(return_value="A machine."))
    printed, kept = run.measure(Mock(size=(4, 3), targets=[]), Mock(only=run.PARTS))
    assert printed.count("### ") == len(run.PARTS) + 1
    assert [line[4:] for line in kept.splitlines()[2:]] == list(run.PARTS_ON_PAGE)


def test_only_the_results_on_the_page_are_replaced(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"above\n{report.BEGIN}\nold\n{report.END}\nbelow\n")
    report.replace_results(page, "new\n")
    assert page.read_text() == f"above\n{report.BEGIN}\n\nnew\n\n{report.END}\nbelow\n"


def test_the_modelled_rules_name_only_a_compactors_settings(monkeypatch):
    monkeypatch.syspath_prepend(str(loadable_build() / "python"))
    from nonzero._settings import LIST_STAGE

    assert {name for row in on_gpu_rules.rows() for name in row.settings} <= set(LIST_STAGE)
