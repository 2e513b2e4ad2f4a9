"""Classes, ids and --pick."""

import csv
import shlex

import numpy as np
import pytest
from helpers import refusal, rows, run, summary
from image_files import pgm
from media import ffmpeg, save

RED, BLUE = "ball=170:10/100:255/100:255", "110:130/100:255/100:255"
BOTH = ["--classes", RED, "--classes", BLUE]


def scene(step=0):
    """A red square, whose hues lie on both sides of 0, and a blue one, on a dull green ground."""
    frame = np.full((64, 96, 3), (40, 50, 40), "u1")
    frame[20:28, 10 + step : 18 + step] = (220, 20, 0)
    frame[24:28, 10 + step : 18 + step] = (220, 0, 20)
    frame[40:48, 60 - step : 68 - step] = (0, 0, 200)
    frame[2:6, 80:90] = 250
    return frame


@pytest.fixture(autouse=True)
def _clip(_own_folder):
    save("a.ppm", b"".join(b"P6 96 64 255\n" + scene(2 * n).tobytes() for n in range(5)))


def table(*words):
    return list(csv.DictReader(run(*words, "-o", "-").stdout.splitlines()))


def test_repeated_classes_are_joined():
    joined = run("replay", "a.ppm", f"--classes={RED},{BLUE}", "-o", "-").stdout
    assert run("replay", "a.ppm", *BOTH, "-o", "-").stdout == joined
    assert {point[3] for point in rows(joined)} == {1, 2}
    assert "8" in refusal("replay", "a.ppm", *["--classes", BLUE] * 9, status=2)


def test_ids_imply_blobs_and_a_recording_gives_the_same():
    live = table("replay", "a.ppm", *BOTH, "--ids")
    assert [(blob["class"], blob["id"]) for blob in live[-2:]] == [("1", "1"), ("2", "2")]
    run("replay", "a.ppm", *BOTH, "-o", "a.nz")
    assert table("convert", "a.nz", "--ids") == live


def test_a_preset_alone_gives_no_ids_but_meets_their_settings_need():
    words = ["replay", "a.ppm", *BOTH, "--preset-file", save("a.conf", b"ids = true")]
    assert "id" not in table(*words)[0]
    assert "id" in table(*words, "--max-step=9")[0]
    for flag in "--max-step=9", "--id-confirm=2", "--id-memory=2", "--id-motion=random":
        assert "needs --ids" in refusal("replay", "a.ppm", "--blobs", flag, status=2)


def test_by_value_needs_no_value():
    save("labels.pgm", pgm([1, 2]))
    assert len(table("replay", "--by-value", "labels.pgm", "--blobs")) == 2
    assert len(table("replay", "--by-value", "false", "labels.pgm", "--blobs")) == 1


def test_the_summary_and_inspect_count_each_class():
    report = run("inspect", "a.ppm", *BOTH, "--ids").stdout
    for found in summary(run("replay", "a.ppm", *BOTH, "--ids").stderr), summary(report):
        assert found["class 1"] == "64.0 points and 1.0 blobs a frame: ball"
        assert found["class 2"] == "64.0 points and 1.0 blobs a frame"
        assert found["ids"].startswith("2 given")
    assert "threshold" not in report
    suggested = run(*shlex.split(report.splitlines()[-1])[1:]).stderr
    assert summary(suggested)["ids"].startswith("2 given")


def test_plan_adds_what_blobs_and_ids_take():
    def total(*flags):
        listed = run("plan", "--width=96", "--height=64", "--format=RGB", *BOTH, *flags).stdout
        return int(listed.split()[-3].replace(",", ""))

    assert total() < total("--blobs") < total("--ids")
    taken = summary(run("replay", "a.ppm", *BOTH, "--ids").stderr)["blobs"]
    assert taken.endswith(f"{(total('--ids') - total()) / 2**20:.1f} MiB")


def test_info_says_that_a_recording_holds_classes():
    run("replay", "a.ppm", *BOTH, "-o", "a.nz")
    assert "uint8 classes, as points" in run("info", "a.nz").stdout


def test_a_preview_colours_each_class_and_shows_ids():
    def preview(flag):
        run("replay", "a.ppm", *BOTH, flag, "--preview=a.png")
        pixels = ffmpeg("-i", "a.png", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
        return np.frombuffer(pixels, "u1").reshape(64, 96, 3)

    plain, numbered = preview("--blobs"), preview("--ids")
    first, second = plain[22, 20].tolist(), plain[42, 54].tolist()
    assert first != second
    assert (plain[22, 15].tolist(), plain[42, 49].tolist()) == (first, second)
    changed = (plain != numbered).any(2)
    assert changed[12:19, 17:22].any()
    assert changed[32:39, 51:56].any()
    assert not changed[20:28].any()


@pytest.mark.parametrize("pixel_format", ["rgb24", "rgb48le", "yuv444p", "yuv444p10le"])
def test_each_pick_gives_a_class_of_its_thing_alone(pixel_format):
    name = "a.mkv" if "yuv" in pixel_format else "a.tif"
    ffmpeg("-f", "image2pipe", "-c:v", "ppm", "-i", "a.ppm", "-frames", 1, "-pix_fmt", pixel_format,
           "-c:v", "ffv1" if "yuv" in pixel_format else "tiff", name)  # fmt: skip
    # Inside the red square, round the blue one, and on the white lamp.
    picks = ["--pick=12,22,4,4", "--pick=55,35,18,18", "--pick=81,3,4,2"]
    classes, *notes = run("inspect", name, *picks).stdout.splitlines()
    low, high = map(int, classes.split("/")[0].split(":"))
    assert high < 15 < 165 < low
    blobs = table("replay", name, "--classes", classes, "--blobs")
    assert sorted((blob["class"], blob["area"]) for blob in blobs) == [
        ("1", "64"),
        ("2", "64"),
        ("3", "40"),
    ]
    assert "100% of its rectangle, and 48 pixels elsewhere" in notes[0]


def test_pick_reads_the_first_frame_or_the_last_of_frames():
    assert "100% of its rectangle, and 60 p" in run("inspect", "a.ppm", "--pick=10,23,2,2").stdout
    later = run("inspect", "a.ppm", "--pick=24,23,2,2", "--frames=5").stdout
    assert "100% of its rectangle, and 60 p" in later


@pytest.mark.parametrize("area", ["500,395,60,8", "380,330,12,12", "330,260,385,160"])
def test_one_pick_finds_the_tape_and_not_the_lamps(recordings, area):
    picture = recordings / "retroreflective_target.jpg"
    classes = run("inspect", picture, "--pick", area).stdout.splitlines()[0]
    (tape,) = table("replay", picture, "--classes", classes, "--blobs")
    box = [int(tape[side]) for side in ("left", "top", "right", "bottom")]
    assert box == pytest.approx([340, 268, 703, 412], abs=4)


def test_a_rectangle_round_a_ball_picks_the_ball_and_not_the_field(recordings):
    picture = recordings / "robot_soccer.jpg"
    classes = run("inspect", picture, "--pick=477,446,20,20").stdout.splitlines()[0]
    points = rows(run("replay", picture, "--classes", classes, "-o", "-").stdout)
    assert (0, 487, 456, 1) in points
    assert len(points) < 780 * 580 / 100


def test_a_bad_pick_is_named():
    for area in "1,2,3", "1,2,0,4", "-1,2,3,4", "1.5,2,3,4", "1,2,3,4,5":
        assert "X,Y,W,H" in refusal("inspect", "a.ppm", f"--pick={area}", status=2)
    assert "8 times" in refusal("inspect", "a.ppm", *["--pick=0,0,1,1"] * 9, status=2)
    assert "96x64" in refusal("inspect", "a.ppm", "--pick=90,0,7,1")
    assert "colour cannot be" in refusal("inspect", save("a.pgm", pgm([1])), "--pick=0,0,1,1")
