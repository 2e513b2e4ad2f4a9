"""The summary, the progress bar, the plot and Ctrl-C."""

import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import command_line, run, summary, summary_count
from image_files import fits_unit, pgm, tiff
from media import ffmpeg, save


def test_summary():
    result = run("replay", save("a.pgm", pgm([0, 5, 20, 0]) + pgm([0, 0, 0, 1])))
    found = summary(result.stderr)
    assert result.stdout == ""
    assert "\r" not in result.stderr
    assert (found["frames"], found["points"], found["density"]) == (
        "2 of 4x1",
        "3 (1.5 a frame)",
        "37.5%",
    )
    assert {"truncated", "back end", "speed", "memory"} <= set(found)
    assert ("copies" in found) == found["back end"].startswith("cuda")


def test_auto_says_why_it_fell_back():
    found = summary(run("replay", save("a.pgm", pgm([1])), "--backend", "auto").stderr)
    assert ("not CUDA" in found) == found["back end"].startswith("cpu")
    assert "unavailable" not in found.get("not CUDA", "")


def test_each_change_of_type_restarts_the_reference():
    os.mkdir("frames")
    save("frames/1.pgm", pgm([10] * 4))
    save("frames/2.fits", fits_unit(np.float32([[100] * 4])))
    save("frames/3.pgm", pgm([200] * 4))
    found = summary(run("replay", "frames", "--reference=previous", "--min=5").stderr)
    assert (found["frames"], found["points"]) == ("3 of 4x1", "0 (0.0 a frame)")


def test_gstreamer_starts_only_where_it_is_needed():
    logged = dict(os.environ, GST_DEBUG="GST_INIT:4")
    words = ["replay", save("a.pgm", pgm([1])), "--blobs", "--preview"]
    assert "GST_INIT" not in run(*words, "a.png", env=logged).stderr
    assert "GST_INIT" in run(*words, "a.mkv", env=logged, status=None).stderr


def start(*words, **options):
    def default_signals():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    options.setdefault("stderr", subprocess.PIPE)
    return subprocess.Popen(command_line("replay", *words), preexec_fn=default_signals, **options)


def wait_for(terminal, text):
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 1000)
    return seen


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_bar_on_a_terminal_and_a_signal_ends_a_pipe(number):
    terminal, screen = pty.openpty()
    with start("-", "-o", "a.csv", "--frames", 4, stdin=subprocess.PIPE, stderr=screen) as process:
        os.close(screen)
        process.stdin.write(pgm([7]) * 2)
        process.stdin.flush()
        assert b"[############------------]  50%" in wait_for(terminal, b"2 frames")
        process.send_signal(number)
        wait_for(terminal, b"\r\x1b[Kframes     2 of 1x1")
        assert process.wait() == 0
    os.close(terminal)
    assert Path("a.csv").read_text() == "frame,x,y,value\n0,0,0,7\n1,0,0,7\n"


@pytest.mark.parametrize("earlier", [False, True])
def test_an_interrupted_file_fails_and_replaces_nothing(earlier):
    save("a.tiff", tiff(np.ones((50, 300, 300), np.uint8)))
    if earlier:
        save("a.png", b"earlier")
    # The run cannot finish before the signal, because its output is not being read.
    with start("a.tiff", "-o", "-", "--plot", "a.png", stdout=subprocess.PIPE) as process:
        process.stdout.read(100)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1].decode()
    assert process.returncode == 1
    assert "nonzero: interrupted after" in errors
    assert Path("a.png").read_bytes().startswith(b"earlier" if earlier else b"\x89PNG")
    assert summary_count(errors, "frames") < 50
    assert Path("a.partial.png").exists() == ("a.partial.png" in errors) == earlier


@pytest.mark.parametrize("ending", ["csv", "nz"])
def test_an_interrupted_file_keeps_its_lists_beside_earlier_ones(ending):
    save(f"a.{ending}", b"earlier")
    save(f"a.partial.{ending}", b"earlier too")
    # A sparse file of 20 GB takes far longer to read than the bar takes to appear.
    terminal, screen = pty.openpty()
    with open(save("long.y4m", b"YUV4MPEG2 W2000 H2000 Cmono\n"), "r+b") as video:
        first = video.seek(0, os.SEEK_END)
        for frame in range(5000):
            video.seek(first + frame * 4000006)
            video.write(b"FRAME\n\x07")
        video.truncate(first + 5000 * 4000006)
    with start("long.y4m", "-o", f"a.{ending}", stderr=screen) as process:
        os.close(screen)
        while not re.search(rb" [1-9][0-9,]* frames,", wait_for(terminal, b"frames/s")):
            pass
        process.send_signal(signal.SIGINT)
        wait_for(terminal, f"a.partial-2.{ending}".encode())
        assert process.wait() == 1
    os.close(terminal)
    os.remove("long.y4m")
    assert Path(f"a.{ending}").read_bytes() == b"earlier"
    assert Path(f"a.partial.{ending}").read_bytes() == b"earlier too"
    kept = f"a.partial-2.{ending}"
    text = run("convert", kept, "-o", "-").stdout if ending == "nz" else Path(kept).read_text()
    assert text.startswith("frame,x,y,value\n0,0,0,7\n")


def heat_map(*words):
    """The brightness of the plot's map, which is the block of rows and columns that is dark."""
    run("replay", *words, "--plot", "a.png")
    grey = ffmpeg("-i", "a.png", "-f", "rawvideo", "-pix_fmt", "gray", "-")
    picture = np.frombuffer(grey, np.uint8).reshape(-1, 1000)
    dark = picture < 20
    return picture[dark.sum(1) > 300][:, dark.sum(0) > 300]


@pytest.mark.parametrize("coords", ["xy", "index"])
def test_the_plot_shows_where_points_fell(coords):
    # Enough frames, and a larger last one, to make the plot merge what it has gathered.
    early, late = np.zeros((100, 100)), np.zeros((1000, 1000))
    early[80:, 40:60] = late[700:720, 200:220] = 1
    heat = heat_map(save("a.pgm", pgm(early) * 1100 + pgm(late)), "--coords", coords)
    side = len(heat)
    assert heat.shape == (side, side)
    assert heat[side * 9 // 100, side * 5 // 100] > 200
    assert 30 < heat[side * 71 // 100, side * 21 // 100] < 100
    assert (heat > 30).mean() < 0.003


def test_a_plot_of_nothing():
    assert heat_map(save("a.pgm", pgm([0]))).max() < 20
