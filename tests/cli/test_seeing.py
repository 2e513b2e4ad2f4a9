"""inspect, --preview, --preset, and the advice that a run cannot be what was meant."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, rows, run
from image_files import pgm
from media import need_elements, save

MAGENTA, GREEN = [255, 0, 255], [0, 255, 0]


def sky(seed=1, level=3000, noise=20, star=500):
    """Has 12 stars of 2x2 pixels."""
    frame = np.random.RandomState(seed).normal(level, noise, (96, 128))
    for y in (20, 21, 50, 51, 80, 81):
        frame[y, [16, 17, 46, 47, 76, 77, 106, 107]] += star
    return frame.round().astype(">u2")


def shown(path, width=128, height=96):
    """A preview's frames as RGB."""
    words = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return np.frombuffer(subprocess.check_output(words), "u1").reshape(-1, height, width, 3)


def line(report, label):
    return re.search(rf"^{label} +(.*)", report, re.MULTILINE).group(1)


def suggestion(report):
    return shlex.split(report.split("Start from:\n")[1].splitlines()[0])[1:]


def test_inspect_gives_the_level_noise_and_histogram():
    frame = sky()
    report = run("inspect", save("a.pgm", pgm(frame))).stdout
    assert line(report, "frames").startswith("1 of 128x96")
    assert line(report, "samples") == f"uint16, from {frame.min()} to {frame.max()}"
    assert line(report, "level") == f"{np.sort(frame, None)[frame.size // 2 - 1]}, the median"
    assert float(line(report, "noise").split(",")[0]) == pytest.approx(20, rel=0.05)
    counts = re.findall(r"^ *\d+ \+ +([\d,]+)", report, re.MULTILINE)
    assert sum(int(count.replace(",", "")) for count in counts) == frame.size


@pytest.mark.parametrize("rule", [[], ["--reference=local"], ["--roi=0,0,64,40"], ["--shift=2"]])
def test_each_threshold_keeps_what_inspect_says(rule):
    report = run("inspect", save("a.pgm", pgm(sky())), *rule).stdout
    thresholds = re.findall(r"^(--m..) (\S+) +\S+% +(\S+)$", report, re.MULTILINE)
    assert len(thresholds) >= 3
    for flag, value, points in thresholds:
        listed = run("replay", "a.pgm", *rule, flag, value, "-o", "-").stdout
        assert len(rows(listed)) == float(points)


@pytest.mark.parametrize("star", [500, -500])
def test_the_suggested_command_finds_the_stars(star):
    result = run("inspect", save("it's $(a) sky.pgm", pgm(sky(star=star))))
    assert result.stderr == ""
    run(*suggestion(result.stdout))
    assert len(rows(Path("blobs.csv").read_text())) == 12


def test_inspect_reads_a_pipe_and_stops_after_its_frames():
    stream = b"".join(pgm(sky(seed)) for seed in range(5))
    report = run("inspect", "-", "--frames=3", "--reference=previous", input=stream).stdout
    assert line(report, "frames").startswith("the first 3 of")
    assert "--reference=previous --min" in report


def test_inspect_takes_a_flat_frame_and_a_masked_out_one():
    save("black.pgm", pgm(np.zeros((4, 4))))
    assert line(run("inspect", "black.pgm").stdout, "noise").startswith("0,")
    assert "none that is a number" in run("inspect", "black.pgm", "--mask=black.pgm").stdout


def test_a_preview_stretches_a_deep_frame_and_marks_what_was_kept():
    frame = sky()
    run("replay", save("a.pgm", pgm(frame)), "--min=3300", "--blobs", "--preview=a.png")
    (picture,) = shown("a.png")
    assert np.array_equal((picture == MAGENTA).all(2), frame >= 3300)
    assert picture[17, 13:21].tolist() == [GREEN] * 8
    assert 20 < picture[:15].mean() < 128 and picture[:15].std() > 8


def test_a_first_look_shows_the_picture_alone():
    run("inspect", save("a.pgm", pgm(sky())), "--preview=a.png")
    assert not (shown("a.png") == MAGENTA).all(3).any()


def test_each_hint_is_said_once():
    words = ["replay", save("a.pgm", pgm(sky())), "--preset=star-field", "--reference=none"]
    assert run(*words).stderr.count("has no effect") == 2


def test_a_preview_of_rows_marks_their_centres():
    frame = np.zeros((96, 128))
    frame[:, 40:45] = 200
    run("replay", save("a.pgm", pgm(frame)), "--rows", "--preview=a.png")
    assert shown("a.png")[0, 9, 39:44].tolist() == [[0, 0, 0], MAGENTA, MAGENTA, GREEN, MAGENTA]


def test_a_preview_of_colour_keeps_it_and_shows_the_last_frame():
    frames = np.random.RandomState(1).randint(0, 200, (2, 96, 128, 3)).astype("u1")
    frames[1, 5, 7] = 250
    stream = b"".join(b"P6 128 96 255\n" + frame.tobytes() for frame in frames)
    run("replay", "-", "--min=250", "--coords=index", "--preview=a.png", input=stream)
    frames[1, 5, 7] = MAGENTA
    assert np.array_equal(shown("a.png"), frames[1:])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a b!.webm"])
def test_a_preview_can_be_a_video(name):
    need_elements("avenc_mpeg4", "vp8enc", "mp4mux")
    frames = np.zeros((3, 96, 128))
    for index, frame in enumerate(frames):
        frame[40:56, 32 * index : 32 * index + 16] = 200
    run("replay", "-", "--preview", name, input=b"".join(map(pgm, frames)))
    film = shown(name)
    assert len(film) == 3
    for index, picture in enumerate(film):
        assert np.abs(picture[48, 32 * index + 8].astype(int) - MAGENTA).max() < 50


def test_a_preview_shows_what_gstreamer_decoded():
    need_elements("y4mdec")
    luma = np.arange(96 * 128).reshape(96, 128).astype("u1")
    save("a.y4m", b"YUV4MPEG2 W128 H96 F1:1 C420\nFRAME\n" + luma.tobytes() + b"\x80" * 6144)
    run("replay", "a.y4m", "--decoder=gstreamer", "--min=200", "--preview=a.png")
    assert np.array_equal((shown("a.png")[0] == MAGENTA).all(2), luma >= 200)


def test_a_preview_is_refused_before_it_can_do_harm():
    save("a.png", pgm(np.ones((2, 2))))
    assert ".mp4" in refusal("replay", "a.png", "--preview=a.gif", status=2)
    assert "coords" in refusal("replay", "a.png", "--preview=b.png", "--coords=none", status=2)
    assert "a.png" in refusal("replay", "a.png", "--preview=a.png")
    save("b.png", b"earlier")
    refusal("replay", save("cut.pgm", b"P5 9 9 255\n"), "--preview=b.png")
    assert Path("b.png").read_bytes() == b"earlier"


def test_a_preset_goes_by_its_name_and_flags_win():
    words = ["replay", save("a.pgm", pgm(sky())), "--blobs", "-o", "-"]
    assert len(rows(run(*words, "--preset=star-field").stdout)) == 12
    assert len(rows(run(*words, "--min-area=5", "--preset=star-field").stdout)) == 0


@pytest.mark.parametrize("name", ["star", "../presets/stars", "stars.conf"])
def test_a_wrong_name_lists_the_presets(name):
    line = refusal("plan", "--width=8", "--height=8", "--preset", name, status=2)
    assert "dark-particles, depth-range, detector" in line


def test_one_frame_is_too_few_for_a_history():
    frame = pgm(sky())
    words = ["replay", "-", "--reference=previous", "--min=200"]
    assert run(*words, input=frame).stderr.count("the only frame gave no points") == 1
    assert "the only frame" not in run(*words, input=frame * 2).stderr


def test_an_array_gets_advice_too():
    np.save("a.npy", np.eye(3, dtype="u1")[np.zeros((4, 5), int)])
    assert "a picture's colours" in run("compact", "a.npy", "--coords=xy", "-o", "-").stderr
    idle = save("idle.conf", b"value = signal")
    assert "no effect" in run("compact", "a.npy", "--preset-file", idle, "-o", "-").stderr


@pytest.mark.parametrize("preset", [["star-field"], ["laser-line", "--reference-image=a.pgm"]])
def test_a_preset_hides_no_sample_from_inspect(preset):
    frame = sky()
    words = ["inspect", save("a.pgm", pgm(frame)), "--channel=luma", "--preset", *preset]
    assert line(run(*words).stdout, "samples") == f"uint16, from {frame.min()} to {frame.max()}"


def test_each_piece_of_advice_is_given():
    idle = save("idle.conf", b"value = signal")
    said = run("replay", save("a.pgm", pgm(sky())), "--preset-file", idle).stderr
    assert said.count("value=signal has no effect") == said.count("nearly every pixel") == 1
