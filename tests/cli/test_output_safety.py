"""What is left on the disk when a run fails, is interrupted or is killed."""

import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import HANG_SECONDS, command_line, refusal, run
from record_spec import decode, encode, frames_in, sample_record
from waiting import feed, running, wait_until

FORMATS = ["csv", "jsonl", "npz", "npy", "nz"]
RECORDS = b"".join(sample_record(frame, 500) for frame in range(40))
RECORD_BYTES = len(RECORDS) // 40


@pytest.fixture(autouse=True)
def _recording(_own_folder):
    Path("in.nz").write_bytes(RECORDS)


def names():
    return sorted(os.listdir("."))


def size_of(name):
    return os.path.getsize(name) if os.path.exists(name) else 0


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))


def test_an_input_is_never_overwritten():
    os.link("in.nz", "hard.csv")
    os.symlink("in.nz", "soft.npz")
    for name in ("in.nz", "./in.nz", "hard.csv", "soft.npz"):
        assert "overwrite an input" in refusal("convert", "in.nz", "-o", name)
    with open("in.nz", "rb") as source, open("in.nz", "ab") as sink:
        assert "overwrite an input" in refusal("convert", "-", "-o", "in.nz", stdin=source)
        assert "overwrite an input" in refusal("convert", "in.nz", "-o", "-", stdout=sink)
    assert Path("in.nz").read_bytes() == RECORDS


@pytest.mark.parametrize("extension", FORMATS)
def test_success_replaces_the_file_behind_a_link(extension):
    name = f"it's 100% a #1 !.{extension}"
    Path("real").write_text("earlier")
    Path("real").chmod(0o640)
    os.symlink("real", name)
    run("convert", "in.nz", "-o", name)
    assert Path(name).is_symlink()
    assert size_of("real") > 10000
    assert stat.S_IMODE(os.stat("real").st_mode) == 0o640
    assert names() == ["in.nz", name, "real"]


@pytest.mark.parametrize("extension", FORMATS)
def test_a_failed_write_spares_the_earlier_file(extension):
    out = Path(f"out.{extension}")
    out.write_text("earlier")
    line = refusal("convert", "in.nz", "-o", out, preexec_fn=limit_file_size)
    assert f"cannot write {out}: File too large" in line
    assert out.read_text() == "earlier"
    if extension == "nz":
        assert "out.partial.nz" in line
        assert Path("out.partial.nz").read_bytes() == RECORDS[: 3 * RECORD_BYTES]
        os.remove("out.partial.nz")
    assert names() == ["in.nz", out.name]


@pytest.mark.parametrize("extension", FORMATS)
def test_a_full_disk_is_one_line(extension):
    os.symlink("/dev/full", f"out.{extension}")
    assert "the disk is full" in refusal("convert", "in.nz", "-o", f"out.{extension}")
    assert Path(f"out.{extension}").is_char_device()


def test_a_place_that_cannot_be_written():
    os.mkdir("folder.csv")
    assert "No such file" in refusal("convert", "in.nz", "-o", "missing/out.csv")
    assert "Is a directory" in refusal("convert", "in.nz", "-o", "folder.csv")


@pytest.mark.parametrize("extension", FORMATS)
def test_a_fifo_is_written_in_place(extension):
    fifo = Path(f"fifo.{extension}")
    os.mkfifo(fifo)
    run("convert", "in.nz", "-o", f"file.{extension}")
    with running(command_line("convert", "in.nz", "-o", fifo)) as child:
        assert fifo.read_bytes() == Path(f"file.{extension}").read_bytes()
        assert child.wait(HANG_SECONDS) == 0
    assert fifo.is_fifo()


def test_a_pipe_gets_each_frame_at_once():
    with running(command_line("convert", "-", "-o", "-"), stdout=subprocess.PIPE) as child:
        feed(child, sample_record(5, 1))
        assert child.stdout.readline() + child.stdout.readline() == b"frame,x,y,value\n5,0,0,6\n"


def test_kill_leaves_both_the_new_recording_and_the_earlier():
    Path("out.nz").write_text("earlier")
    Path("out.earlier.nz").write_text("earliest")
    with running(command_line("convert", "-", "-o", "out.nz")) as child:
        feed(child, RECORDS + RECORDS[:200])
        wait_until(child, lambda: size_of("out.nz") == len(RECORDS))
    assert Path("out.nz").read_bytes() == RECORDS
    assert Path("out.earlier.nz").read_text() == "earliest"
    assert Path("out.earlier-2.nz").read_text() == "earlier"


def test_kill_spares_an_earlier_table():
    Path("out.csv").write_text("earlier")
    with running(command_line("convert", "-", "-o", "out.csv")) as child:
        feed(child, RECORDS * 20)
    assert Path("out.csv").read_text() == "earlier"


def test_ctrl_c_completes_the_output_of_a_stream():
    with running(command_line("convert", "-", "-o", "out.nz")) as child:
        feed(child, RECORDS)
        wait_until(child, lambda: size_of("out.nz") == len(RECORDS))
        child.send_signal(signal.SIGINT)
        assert child.wait(HANG_SECONDS) == 0
    assert frames_in("out.nz") == list(range(40))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_replay_records_each_frame_as_it_comes(stop):
    video = subprocess.check_output(
        "gst-launch-1.0 -q videotestsrc num-buffers=100 pattern=white ! "
        "video/x-raw,format=I420,width=64,height=48 ! matroskamux streamable=true ! fdsink",
        shell=True,
    )
    with running(command_line("replay", "-", "--capacity", 1, "-o", "out.nz")) as child:
        feed(child, video)
        # Far less than a buffered writer would hold back.
        wait_until(child, lambda: size_of("out.nz") >= 90 * 160)
        child.send_signal(stop)
        assert child.wait(HANG_SECONDS) == (0 if stop == signal.SIGINT else -stop)
    records = decode(Path("out.nz").read_bytes())
    assert [record["frame"] for record in records] == list(range(max(len(records), 90)))
    assert all(record["items"]["value"].tolist() == [235] for record in records)
    run("convert", "out.nz", "-o", "out.csv")
    assert len(Path("out.csv").read_text().splitlines()) == 1 + len(records)


def has_signals_pending(child):
    status = Path(f"/proc/{child.pid}/status").read_text()
    return int(status.split("ShdPnd:")[1].split()[0], 16) != 0


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_one_request_that_comes_twice_loses_nothing(stop):
    """timeout signals its child, and then the whole group."""
    with running(command_line("convert", "-", "-o", "out.nz")) as child:
        feed(child, RECORDS)
        wait_until(child, lambda: size_of("out.nz") == len(RECORDS))
        child.send_signal(stop)
        wait_until(child, lambda: not has_signals_pending(child))
        child.send_signal(stop)
        child.stdin.close()
        assert child.wait(HANG_SECONDS) == 0


def test_a_later_signal_ends_a_run_that_is_stuck():
    # One record's lines are more than a pipe holds, and nothing reads them.
    Path("long.nz").write_bytes(encode(np.ones(1 << 20, "u1"), width=1024, height=1024, flags=4))
    with running(command_line("convert", "long.nz", "-o", "-"), stdout=subprocess.PIPE) as child:
        child.stdout.read(1)
        while child.poll() is None:
            child.send_signal(signal.SIGTERM)
            time.sleep(0.01)
        assert child.returncode == -signal.SIGTERM
