"""Small inputs with known answers, on each back end."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import BACKEND, refusal, rows, run, summary
from image_files import pgm, png, tiff, y4m
from media import encode, points_of, save, sparse_frames


def points(*words):
    return rows(run("replay", *words, "-o", "-").stdout)


def records(*words):
    run("replay", *words, "-o", "out.jsonl")
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def test_an_empty_frame_has_its_record():
    frames = np.array([[[1, 0]] * 2, [[0, 0]] * 2, [[0, 2]] * 2], np.uint8)
    found = [(r["frame"], r["count"], r["time_ns"]) for r in records(encode("a.mkv", frames))]
    assert found == [(0, 2, 0), (1, 0, 100000000), (2, 2, 200000000)]


def test_variable_rate_gives_exactly_the_stored_frames():
    times = r"settb=1/1000,setpts=eq(N\,1)*33+eq(N\,2)*100+eq(N\,3)*400"
    encode("a.mkv", sparse_frames(4), "-vf", times, "-vsync", "0", "-enc_time_base", "1:1000")
    assert [r["time_ns"] / 1e6 for r in records("a.mkv")] == [0, 33, 100, 400]


def test_capacity_keeps_the_first_and_says_so():
    save("a.pgm", pgm([1, 0, 2, 3, 4]))
    result = run("replay", "a.pgm", "--capacity", 2, "-o", "-")
    assert rows(result.stdout) == [(0, 0, 0, 1), (0, 2, 0, 2)]
    assert summary(result.stderr)["truncated"].startswith("1 of the frames, losing 2 points")
    assert summary(result.stderr)["back end"].startswith(BACKEND)
    assert summary(run("replay", "a.pgm", "--capacity", 4).stderr)["truncated"] == "none"


def test_the_strongest_of_all_pixels_need_no_advice():
    save("a.pgm", pgm(np.full((64, 64), 9)))
    words = ("replay", "a.pgm", "--capacity", 96)
    assert "nearly every pixel" in run(*words).stderr
    said = run(*words, "--overflow", "strongest").stderr
    assert "nearly every pixel" not in said
    assert summary(said)["truncated"] == "1 of the frames, leaving out 4,000 weaker points"
    roomy = run("replay", "a.pgm", "--capacity", 4096, "--overflow", "strongest")
    assert "nearly every pixel" in roomy.stderr


def test_a_flash_overflows_one_list():
    save("a.tiff", tiff([np.full((48, 64), level, np.uint8) for level in (20, 200, 200)]))
    found = records("a.tiff", "--reference", "previous", "--min", 26, "--capacity", 100)
    assert [(r["count"], r["total"]) for r in found] == [(0, 0), (100, 3072), (0, 0)]


def test_the_faintest_colour_is_not_zero():
    assert points(save("a.png", png([[[0, 0, 0], [0, 0, 1]]]))) == [(0, 1, 0, 1)]


def test_a_palette_gives_its_indices():
    save("a.png", png([[0, 1, 15]], palette=bytes(range(255, 207, -1))))
    assert points("a.png") == [(0, 1, 0, 1), (0, 2, 0, 15)]


def test_limited_range_stays_as_stored_and_gets_one_hint():
    save("a.y4m", y4m([np.tile(np.uint8([16, 16, 17, 235]), (20, 1))] * 3))
    result = run("replay", "a.y4m", "-o", "-")
    assert [row[3] for row in rows(result.stdout)] == [16, 16, 17, 235] * 60
    (hint,) = [line for line in result.stderr.splitlines() if line.startswith("nonzero: ")]
    assert "min" in hint
    result = run("replay", "a.y4m", "--min", 17, "-o", "-")
    assert [row[3] for row in rows(result.stdout)] == [17, 235] * 60
    assert "nonzero: " not in result.stderr


def test_special_floats():
    save("a.tiff", tiff([np.array([[np.nan, np.inf, -np.inf, 0, 1.5]], np.float32)]))
    assert [row[1] for row in points("a.tiff")] == [0, 1, 2, 4]
    assert points("a.tiff", "--min", 0.1, "--max", 10) == [(0, 4, 0, 1.5)]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32, np.float32])
def test_every_page_of_a_tiff(dtype):
    frames = sparse_frames(3, 5, 7, dtype)
    assert points(save("a.tiff", tiff(frames))) == points_of(frames)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_change_of_size(dtype):
    pages = [np.zeros(shape, dtype) for shape in [(360, 640), (720, 1280)]]
    for number, page in enumerate(pages):
        page[-1, -1] = 9
        save(f"frames/{number}.tiff", tiff([page]))
    assert points("frames") == [(0, 639, 359, 9), (1, 1279, 719, 9)]
    assert points("frames", "--reference", "previous") == []
    line = refusal("replay", "frames", "--mask", save("mask.pgm", pgm(np.ones((360, 640)))))
    assert all(word in line for word in ("1.tiff", "mask", "640", "1280"))


def test_a_jpegs_classes_are_those_of_libjpegs_rgb(recordings):
    classes = "5:15/130:255/120:255,20:35/110:255/170:255,105:125/110:255/90:255"
    classes += ",170:8/80:175/170:255,62:85/110:255/90:255"
    photo = recordings / "robot_soccer.jpg"
    save("frames/1.jpg", photo.read_bytes())
    for source in photo, "frames", "-":
        result = run("replay", source, "--classes", classes, "-o", "-", input=photo.read_bytes())
        found = [int(point[3]) for point in rows(result.stdout)]
        assert list(np.bincount(found)[1:]) == [188, 111, 97, 415, 150]
    text = run("replay", photo, "--classes", classes, "--blobs", "--min-area=12", "-o", "-").stdout
    column = text.splitlines()[0].split(",").index("class")
    assert list(np.bincount([int(blob[column]) for blob in rows(text)])[1:]) == [6, 3, 2, 6, 2]


def test_a_jpegs_sample_is_its_value_beside_a_hue_unless_luma_is_asked_for():
    red = np.tile(np.uint8([200, 0, 0]), (1, 16, 16, 1))
    name = encode("a.jpg", red, "-q:v", 1, pixel_format="rgb24", codec="mjpeg")
    assert points(name, "--hue=170:10")[0][3] == pytest.approx(200, abs=2)
    assert points(name, "--hue=170:10", "--channel=luma")[0][3] == pytest.approx(60, abs=2)
