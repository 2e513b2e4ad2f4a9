"""Rotating files, and the service that records into them."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import EMULATOR, HANG_SECONDS, PROGRAM, REPOSITORY, command_line, refusal, run
from record_spec import encode, frames_in
from waiting import running, wait_until

MIB = 2**20
RECORDER = str(Path(PROGRAM).with_name("nonzero-record"))
ROTATE = ("-o", "cam.nz", "--file-mib", 1, "--keep-mib", 3)


def quarters(frames):
    """Records of exactly a quarter of a MiB."""
    return b"".join(encode(np.ones(MIB // 4 - 128, "u1"), frame=i, flags=4) for i in frames)


def parts():
    return sorted(name for name in os.listdir(".") if name.startswith("cam-0"))


def test_rotation_keeps_the_newest_across_restarts():
    bystanders = ["cam.nz", "cam-1.nz", "cam-best.nz", "cam-left-00000001.nz"]
    for name in bystanders:
        Path(name).write_bytes(bytes(4 * MIB))
    run("convert", "-", *ROTATE, input=quarters(range(18)))
    assert parts() == ["cam-00000003.nz", "cam-00000004.nz", "cam-00000005.nz"]
    run("convert", "-", *ROTATE, input=quarters(range(100, 105)))
    assert {name: frames_in(name) for name in parts()} == {
        "cam-00000005.nz": [16, 17],
        "cam-00000006.nz": [100, 101, 102, 103],
        "cam-00000007.nz": [104],
    }
    assert all(os.path.getsize(name) == 4 * MIB for name in bystanders)


def test_failing_restarts_delete_nothing():
    run("convert", "-", *ROTATE, input=quarters(range(12)))
    refusal("convert", "-", *ROTATE, input=b"")
    assert len(parts()) == 3


def test_rotation_refusals():
    Path("cam-00000001.nz").write_bytes(quarters(range(12)))
    assert "delete the input" in refusal("convert", "cam-00000001.nz", *ROTATE)
    huge = encode(np.ones(4 * MIB, "u1"), width=4096, height=4096, flags=4)
    assert "allowed for all files" in refusal("convert", "-", *ROTATE, input=huge)
    assert parts() == ["cam-00000001.nz"]
    assert ".nz" in refusal("convert", "-", "-o", "a.csv", "--keep-mib", 3, status=2)
    assert "--keep-mib" in refusal("convert", "-", "-o", "a.nz", "--file-mib", 3, status=2)
    refusal("convert", "-", "-o", "a.nz", "--file-mib", 4, "--keep-mib", 3, status=2)


def configure(source):
    if EMULATOR or os.environ.get("NZ_SANITIZE"):
        pytest.skip("this machine's gst-launch-1.0 cannot load this build's plugin")
    Path("my config").write_text(
        f"SOURCE=({source})\nSETTINGS=(min=1)\nOUTPUT=cam.nz\nFILE_MIB=1\nKEEP_MIB=3\n"
    )
    return [RECORDER, "my config"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_recorder_rotates_stops_and_starts_again(stop):
    words = configure("videotestsrc is-live=true ! video/x-raw,format=GRAY8,framerate=100/1")
    for newest in ("cam-00000005.nz", "cam-00000020.nz"):
        with running(words) as child:
            wait_until(child, lambda goal=newest: max(parts(), default="") >= goal)
            os.killpg(child.pid, stop)
            assert child.wait(HANG_SECONDS) == (0 if stop == signal.SIGINT else -stop)
        assert MIB < sum(os.path.getsize(name) for name in parts()) <= 3 * MIB
        for name in parts():
            run("info", name, *(["--strict"] if stop == signal.SIGINT else []))


def test_a_stop_loses_none_of_the_frames_on_their_way():
    words = configure(
        "videotestsrc is-live=true ! video/x-raw,format=GRAY8,width=4,height=1,framerate=100/1 "
        "! tee name=t ! queue ! filesink location=sent buffer-mode=unbuffered async=false "
        "t. ! queue min-threshold-buffers=5"
    )
    with running(words) as child:
        wait_until(child, parts)
        os.killpg(child.pid, signal.SIGINT)
        assert child.wait(HANG_SECONDS) == 0
    assert frames_in(parts()[0]) == list(range(os.path.getsize("sent") // 4))


def test_the_recorder_fails_when_its_source_does():
    words = configure("videotestsrc ! video/x-raw,format=GRAY8 ! identity error-after=5")
    with running(words) as child:
        assert child.wait(HANG_SECONDS) != 0


def record(text, status=0):
    """Runs the recorder on a few frames, with these lines of configuration."""
    words = configure("videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=2,height=1")
    if isinstance(text, str):
        text = Path(words[1]).read_bytes() + text.encode()
    Path(words[1]).write_bytes(text)
    result = subprocess.run(words, stderr=subprocess.PIPE, timeout=HANG_SECONDS, check=False)
    assert result.returncode == status, result.stderr
    return result.stderr.decode()


def test_the_recorder_ends_a_pipeline_that_outlives_its_error(monkeypatch):
    mock = Path("gst-launch-1.0")
    mock.write_text("#!/bin/sh\necho 'ERROR: from element: unplugged' >&2\nexec sleep 1000\n")
    mock.chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd(), prepend=os.pathsep)
    assert "unplugged" in record("", status=1)


def test_a_source_that_ends_is_started_again():
    assert "the source has ended" in record("")
    unit = REPOSITORY / "deploy" / "service" / "nonzero-record.service"
    assert "\nRestart=always\n" in unit.read_text()


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_configuration_saved_on_another_system(mark, line_end):
    text = Path(configure("videotestsrc num-buffers=3")[1]).read_text()
    record((mark + text.replace("\n", line_end)).encode())
    assert [frame for name in parts() for frame in frames_in(name)] == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("KEEP_MB=3", "line 6: KEEP_MB is unknown"),
        ("keep_mib=3", "keep_mib is unknown"),
        ("FILE_MIB=1 KEEP_MB=3", "line 6: KEEP_MB is unknown"),
        ("FILE_MIB=$((1)); KEEP_MB=3", "KEEP_MB is unknown"),
        ("export GST_DEBUG=0; KEEP_MB=3", "KEEP_MB is unknown"),
        ("true && SETING+=(max=9)", "SETING is unknown"),
        ("SETTINGS=(\n  min=1\n) OUT=a.nz", "line 8: OUT is unknown"),
        ("if true; then declare KEEP_MB=3; fi", "KEEP_MB is unknown"),
        ("SETTINGS=min=1 capacity=7", "capacity is unknown"),
        ("config=1", "config is unknown"),
        ("KEEP-MIB=3", "line 6: KEEP-MIB=3 is"),
        ("KEEP_MIB = 3", "no space"),
        ("FILE_MIB=1 KEEP_MIB= 3", "no space"),
        ("SETTINGS=(min=1", "my config, line"),
        ("KEEP_MIB=3".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(text, message):
    assert message in record(text, status=2)
    assert parts() == []


def test_a_configuration_may_have_names_of_its_own():
    record("LEAST=5\nexport GST_DEBUG=0\nSETTINGS=(\n  min=${LEAST}\n  capacity=7\n)\n")
    record("A=1 B=2 C=(x); KEEP_MIB=$(((A + (1)) * B + ${#C[@]})); GST_DEBUG=0; export GST_DEBUG")
    record("for try in 1 2; do [[ $HOME =~ . ]] || true; done; no-such-program || true")


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_backslash_in_a_path_stays(quote):
    Path("a\\b.csv").write_text("1,1\n")
    record(f"SETTINGS=(mask={quote}a\\b.csv{quote})\nOUTPUT={quote}c\\d\\-.nz{quote}\n")
    assert frames_in("c\\d\\--00000001.nz") == [0, 1, 2]


def test_a_full_disk_costs_the_oldest_files_and_nothing_else():
    os.mkdir("disk")
    mount = ["unshare", "-rm", "sh", "-ec", 'mount -t tmpfs -o size=3m disk disk; eval "$0"']
    if not shutil.which("unshare") or subprocess.call([*mount, "true"]) != 0:
        pytest.skip("a small disk cannot be mounted here")
    Path("in.nz").write_bytes(quarters(range(30)))
    convert = command_line("convert", "in.nz", "-o", "disk/cam.nz", "--keep-mib=99", "--file-mib=1")
    # The second run starts on a disk that another file has filled to the last block.
    script = '"$@"; ! cat /dev/zero >disk/cam-other.nz; "$@"; cp disk/* .'
    said = subprocess.check_output([*mount, script, *convert], stderr=subprocess.STDOUT)
    assert b"the disk is full, so the oldest" in said
    kept = [frame for name in parts() for frame in frames_in(name)]
    assert len(kept) > 4
    assert kept == list(range(30 - len(kept), 30))
    assert os.path.exists("cam-other.nz")


def test_systemd_accepts_the_unit():
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    unit = REPOSITORY / "deploy" / "service" / "nonzero-record.service"
    words = ["systemd-analyze", "verify", str(unit)]
    said = subprocess.check_output(words, stderr=subprocess.STDOUT, timeout=HANG_SECONDS)
    assert unit.name.encode() not in said  # Most mistakes are only warned about.
