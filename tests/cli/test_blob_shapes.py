"""--shapes and --rows, in replay, convert and info."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, rows, run
from record_spec import BLOB, GOLDEN, SHAPE, decode, encode

BAR = np.uint8([[0, 9, 0, 0, 0, 0], [0, 0, 9, 0, 0, 7], [0, 0, 0, 9, 0, 0]])
LINE = np.uint8([[90, 0, 20, 60, 100, 0], [0, 0, 0, 0, 0, 0], [0, 20, 20, 0, 0, 0]])
SHAPE_COLUMNS = SHAPE.names[:-1]


def save_pgm(path, *frames):
    Path(path).write_bytes(b"".join(b"P5 6 3 255\n" + frame.tobytes() for frame in frames))


@pytest.fixture(autouse=True)
def _frames(_own_folder):
    save_pgm("bar.pgm", BAR, 0 * BAR)
    save_pgm("line.pgm", LINE)


def csv(*words):
    return run(*words, "-o", "-").stdout


def test_shapes_add_columns_and_change_no_other():
    plain, shaped = (csv("replay", "bar.pgm", "--blobs", *more) for more in ([], ["--shapes"]))
    assert shaped.split()[0] == ",".join([plain.split()[0], *SHAPE_COLUMNS])
    assert [row[:14] for row in rows(shaped)] == rows(plain)
    bar, dot = (row[14:] for row in rows(shaped))
    assert bar[:3] == pytest.approx((45, 4 * (4 / 3) ** 0.5, 0), abs=1e-12)
    assert bar[3:] == (1, 0) * 4 + (3, 2) * 3 + (1, 0)
    assert dot == (0, 0, 0) + (5, 1) * 8


def test_every_format_holds_shapes():
    expected = csv("replay", "bar.pgm", "--blobs", "--shapes")
    for extension in ("nz", "npy", "npz", "jsonl"):
        run("replay", "bar.pgm", "--blobs", "--shapes", "-o", "out." + extension)
    assert csv("convert", "out.nz") == expected
    assert "as blobs with shapes" in run("info", "out.nz").stdout
    first, empty = map(json.loads, Path("out.jsonl").read_text().splitlines())
    for i, name in enumerate(SHAPE_COLUMNS, 14):
        column = [row[i] for row in rows(expected)]
        assert np.load("out.npy")[name].tolist() == np.load("out.npz")[name].tolist() == column
        assert (first[name], empty[name]) == (column, [])


def test_a_recording_grows_only_where_the_first_release_does_not_look():
    """The first release opens the golden file, and finds the plain blobs in it."""
    run("replay", "bar.pgm", "--blobs", "-o", "plain.nz")
    run("replay", "bar.pgm", "--blobs", "--shapes", "-o", "shapes.nz")
    assert Path("shapes.nz").read_bytes() == (GOLDEN / "shapes.nz").read_bytes()
    plain, shaped = (decode(Path(name).read_bytes()) for name in ("plain.nz", "shapes.nz"))
    for i, old in enumerate(plain):
        changed = {key for key in old if key not in ("items", "raw") and old[key] != shaped[i][key]}
        assert changed <= {"record_size", "reserved", "payload_crc"}
        assert shaped[i]["raw"][128:].startswith(old["raw"][128:])
        assert not any(old["reserved"])


@pytest.mark.parametrize("place", [128, 200, 208, 2**64 - 16])
def test_shapes_that_lie_outside_their_room_are_ignored(place):
    reserved = bytes(5) + struct.pack("<Q", place)
    record = encode(np.ones(1, BLOB), later_arrays=bytes(64), reserved=reserved)
    assert run("convert", "-", "-o", "-", input=record).stdout.split()[0].endswith("plain_y")


def test_blobs_with_and_without_shapes_do_not_share_a_table():
    joined = (GOLDEN / "blobs.nz").read_bytes() + (GOLDEN / "shapes.nz").read_bytes()
    assert "has blobs with shapes" in refusal("convert", "-", "-o", "out.csv", input=joined)


def test_rows_give_the_centre_of_the_strongest_run():
    found = rows(csv("replay", "line.pgm", "--min=20", "--rows"))
    assert [row[1:4] for row in found] == [(2 + 200 / 120, 0, 3), (1.5, 2, 2)]
    narrow = rows(csv("replay", "line.pgm", "--rows", "--max-area=1"))
    assert [row[1:4] for row in narrow] == [(0, 0, 1)]


@pytest.mark.parametrize("flags", [["--rows"], ["--blobs", "--shapes", "--min-area=2"]])
def test_convert_finds_what_replay_does(flags):
    run("replay", "line.pgm", "-o", "points.nz")
    assert csv("convert", "points.nz", *flags) == csv("replay", "line.pgm", *flags)


def test_wrong_usage():
    assert "--shapes needs --blobs" in refusal("replay", "bar.pgm", "--shapes", status=2)
    assert "--rows needs" in refusal("replay", "bar.pgm", "--rows", "--coords=none", status=2)
    assert "already hold blobs" in refusal("convert", GOLDEN / "blobs.nz", "--rows", "-o", "a.csv")
    assert "4 or 8" in refusal("replay", "bar.pgm", "--blobs", "--connectivity=9", status=2)
    assert "Either 4 or 8" in " ".join(run("replay", "--help").stdout.split())


def test_a_real_laser_line_is_smoother_than_its_plain_centroids(recordings):
    rule = ["replay", recordings / "laser_on.png", "--channel=red", "--reference=image"]
    rule += ["--reference-image", recordings / "laser_off.png", "--polarity=brighter"]
    rule += ["--min=31", "--value=signal"]
    _, x, y, value = np.array(rows(csv(*rule))).T
    lit = np.unique(y).astype(int)
    plain = np.bincount(y.astype(int), x * value)[lit] / np.bincount(y.astype(int), value)[lit]
    centres = np.array(rows(csv(*rule, "--rows")))
    assert centres[:, 2].tolist() == lit.tolist()
    assert np.median(abs(np.diff(centres[:, 1], 2))) < 0.6 * np.median(abs(np.diff(plain, 2)))
