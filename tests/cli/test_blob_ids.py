"""Classes and ids, from frames and from recordings, in every output format."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, rows, run
from record_spec import GOLDEN, decode, encode

COLUMNS = ("class", "id", "age", "vx", "vy")
RULE = ("--classes", "red=170:10/200:255/200:255,blue=110:130/200:255/200:255")
SOCCER = (
    "5:15/130:255/120:255,20:35/110:255/170:255,105:125/110:255/90:255,"
    "170:8/80:175/170:255,62:85/110:255/90:255"
)


def crossing(step, width=40):
    """A red square goes right and a blue one left. They touch, and pass each other."""
    frame = np.zeros((12, width, 3), "u1")
    frame[2:6, 2 + 2 * step :][:, :4] = (255, 0, 0)
    frame[6:10, 30 - 2 * step :][:, :4] = (0, 0, 255)
    return b"P6 %d 12 255\n" % width + frame.tobytes()


@pytest.fixture(autouse=True)
def _frames(_own_folder):
    Path("cross.ppm").write_bytes(b"".join(map(crossing, range(14))))


def csv(*words):
    return run(*words, "-o", "-").stdout


def last_columns(text):
    assert tuple(text.split()[0].split(",")[-5:]) == COLUMNS
    return np.array(rows(text))[:, -5:]


def test_classes_that_touch_keep_their_ids():
    red, blue = (
        last_columns(csv("replay", "cross.ppm", *RULE, "--blobs", "--ids"))
        .reshape(14, 2, 5)
        .swapaxes(0, 1)
    )
    assert red[:, :3].tolist() == [[1, age >= 2, age] for age in range(14)]
    assert blue[:, :3].tolist() == [[2, 2 * (age >= 2), age] for age in range(14)]
    assert [*red[-1, 3:], *blue[-1, 3:]] == pytest.approx([2, 0, -2, 0], abs=0.05)


def test_recorded_points_give_the_ids_of_the_live_run():
    Path("changing").mkdir()
    for step in range(12):
        Path("changing", f"{step:02}.ppm").write_bytes(crossing(step, 40 if step < 6 else 44))
    run("replay", "changing", *RULE, "-o", "points.nz")
    live = csv("replay", "changing", *RULE, "--blobs", "--ids")
    assert csv("convert", "points.nz", "--blobs", "--ids") == live
    assert last_columns(live)[::2, 1].tolist() == [0, 0, 1, 1, 1, 1, 0, 0, 3, 3, 3, 3]
    restarts = [record["flags"] >> 5 & 1 for record in decode(Path("points.nz").read_bytes())]
    assert restarts == [step == 6 for step in range(12)]


def test_gaps_restarts_and_joins_in_a_recording():
    stamps = [(0, 0), (3, 0), (7, 0), (8, 32), (9, 0), (0, 0)]
    points = b"".join(encode(np.ones(1, "u1"), [(5, 5)], frame=n, flags=f) for n, f in stamps)
    points += encode(np.ones(1, "<u2"), [(5, 5)], frame=1)
    words = ["--blobs", "--ids", "--id-confirm=1", "--id-memory=2", "--max-step=auto"]
    found = rows(run("convert", "-", *words, "-o", "-", input=points).stdout)
    assert [row[-4:-2] for row in found] == [(1, 0), (1, 3), (2, 0), (3, 0), (3, 1), (4, 0), (5, 0)]


def test_a_recording_of_classes_may_change_class_at_every_pixel():
    points = encode(np.uint8([1, 2, 1, 2]), index=range(4), width=4, height=1, flags=16)
    found = rows(run("convert", "-", "--blobs", "-o", "-", input=points).stdout)
    assert [row[-1] for row in found] == [1, 2, 1, 2]


def test_every_format_holds_classes_and_ids():
    words = ["replay", "cross.ppm", *RULE, "--blobs", "--ids", "--shapes"]
    expected = csv(*words)
    for extension in ("nz", "npy", "npz", "jsonl", "ply"):
        run(*words, "-o", "out." + extension)
    assert csv("convert", "out.nz") == expected
    assert "as blobs with shapes, classes and ids" in run("info", "out.nz").stdout
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    header, vertices = Path("out.ply").read_bytes().split(b"end_header\n")
    assert header.endswith(
        b"int class\nproperty uint id\nproperty uint age\nproperty float vx\nproperty float vy\n"
    )
    cloud = np.frombuffer(vertices, "u1").reshape(28, -1)[:, -20:].copy().view("i4,u4,u4,f4,f4")
    for i, name in enumerate(COLUMNS):
        column = last_columns(expected)[:, i].astype("f4").tolist()
        assert np.load("out.npy")[name].tolist() == np.load("out.npz")[name].tolist() == column
        assert np.float32([line[name] for line in lines]).ravel().tolist() == column
        assert cloud[f"f{i}"].ravel().tolist() == column


def test_blobs_with_and_without_ids_do_not_share_a_table():
    assert "blobs with classes and ids" in refusal("convert", GOLDEN / "sections.nz", "-o", "a.csv")


def test_exports_say_which_blobs_are_of_a_truncated_list():
    points = b"".join(
        encode(np.ones(1, "u1"), [(5, 5)], frame=n, total=n + 1, flags=n) for n in (0, 1)
    )
    for name in ("out.jsonl", "out.npz"):
        run("convert", "-", "--blobs", "-o", name, input=points)
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [line.get("truncated") for line in lines] == [None, True]
    assert np.load("out.npz")["truncated"].tolist() == [False, True]


def test_the_ball_and_the_markers():
    path = Path(os.environ.get("NZ_SHARED", "."), "data", "robot_soccer.jpg")
    if not path.exists():
        pytest.skip("the picture needs NZ_SHARED")
    # The counts are of libjpeg's RGB. The command reads a JPEG's own YUV, with coarser chroma.
    rgb = pytest.importorskip("cv2").imread(str(path))[..., ::-1]
    Path("field.ppm").write_bytes(b"P6 780 580 255\n" + rgb.tobytes())
    run("replay", "field.ppm", "--classes", SOCCER, "-o", "out.npy")
    assert np.bincount(np.load("out.npy")["value"]).tolist() == [0, 188, 111, 97, 415, 150]
    run("replay", "field.ppm", "--classes", SOCCER, "--blobs", "--min-area=12", "-o", "out.npy")
    blobs = np.load("out.npy")
    assert np.bincount(blobs["class"]).tolist() == [0, 6, 3, 2, 6, 2]
    assert (1, 487, 456, 37) in [
        (b["class"], round(b["x"]), round(b["y"]), b["area"]) for b in blobs
    ]
