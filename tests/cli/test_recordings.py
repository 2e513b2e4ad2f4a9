"""nonzero info and convert on good, damaged and growing recordings."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, run
from record_spec import GOLDEN, NO_TIME, decode, encode, frames_in, sample_record

GOLDEN_FRAMES = {
    "points.nz": [0, 1, 3],
    "types.nz": [0, 1, 2**40],
    "blobs.nz": [7, 8],
    "shapes.nz": [0, 1],
    "sections.nz": [0, 1, 2],
    "odd_sections.nz": [0, 7],
    "grown.nz": [0, 1],
    "damaged.nz": [1, 3, 5, 7, 9, 10],
    "unknown.nz": [0, 6],
}


def info(path):
    lines = run("info", path).stdout.splitlines()
    return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}


@pytest.mark.parametrize("name", sorted(GOLDEN_FRAMES))
def test_golden_files_read_as_the_specification_says(name):
    expected = decode((GOLDEN / name).read_bytes())
    assert [record["frame"] for record in expected] == GOLDEN_FRAMES[name]
    run("convert", GOLDEN / name, "-o", "out.jsonl")
    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert len(lines) == len(expected)
    for i, record in enumerate(expected):
        for field in ("frame", "width", "height", "count", "total"):
            assert lines[i][field] == record[field]
        for field in ("time_ns", "duration_ns", "capture_ns"):
            assert lines[i][field] == (None if record[field] == NO_TIME else record[field])
        for column, cells in record["items"].items():
            np.testing.assert_array_equal(np.array(lines[i][column], cells.dtype), cells)


@pytest.mark.parametrize("name", ["points.nz", "types.nz", "blobs.nz", "shapes.nz", "sections.nz"])
def test_the_writer_makes_the_golden_bytes(name):
    run("convert", GOLDEN / name, "-o", "out.nz")
    assert Path("out.nz").read_bytes() == (GOLDEN / name).read_bytes()


def test_info_summarises():
    assert info(GOLDEN / "points.nz") == {
        "layout": "3x2, uint8 samples, as points with x and y",
        "frames": "3, numbered 0 to 3, 1 missing",
        "time": "0.000 s to 0.100 s, 30.00 frames/s",
        "points": "3; 0 to 2 a frame, 1.0 on average",
        "density": "33.33%",
        "truncated": "1 of the frames, by 3 in all",
        "size": "448 B",
        "integrity": "whole",
    }
    assert info(GOLDEN / "blobs.nz")["blobs"].startswith("2; 0 to 2")
    mixed = info(GOLDEN / "types.nz")
    assert (mixed["changes"], mixed["time"]) == ("2", "unknown")
    assert mixed["unchecked"].startswith("1 of")


def test_damage_is_reported():
    summary = info(GOLDEN / "damaged.nz")
    assert summary["damage"] == "1,265 bytes in 6 places"
    assert summary["cut end"] == "140 bytes"
    assert "integrity" not in summary
    said = run("convert", GOLDEN / "damaged.nz", "-o", "out.nz").stderr
    assert "160 damaged bytes at byte 590 (the record of frame 4 fails its checksum)" in said
    assert "frame 11 ends after 140 of its 160 bytes" in said
    assert "recovered 6 records, and skipped 1,405 bytes" in said
    assert info("out.nz")["integrity"] == "whole"
    assert "format version 2" in run("info", GOLDEN / "unknown.nz").stderr


def test_much_damage_does_not_flood_the_terminal():
    Path("in.nz").write_bytes(b"".join(sample_record(i) + b"junk" for i in range(500)))
    assert len(run("info", "in.nz").stderr.splitlines()) == 12


def test_strict_fails_and_leaves_no_output():
    Path("in.nz").write_bytes(sample_record(0) + sample_record(1)[:-1])
    assert "cut short" in refusal("convert", "in.nz", "-o", "out.csv", "--strict")
    assert not Path("out.csv").exists()
    refusal("info", "in.nz", "--strict")


@pytest.mark.parametrize("seed", range(8))
def test_random_damage_reads_as_the_specification_says(seed):
    chance = random.Random(seed)
    data = bytearray(b"".join(sample_record(i, chance.randrange(200)) for i in range(60)))
    for _ in range(12):
        start = chance.randrange(len(data))
        data[start : start + chance.randrange(400)] = bytes(chance.randrange(400))
    Path("in.nz").write_bytes(data)
    run("convert", "in.nz", "-o", "file.nz")
    run("convert", "-", "-o", "pipe.nz", input=bytes(data))
    expected = b"".join(record["raw"] for record in decode(bytes(data)))
    assert Path("file.nz").read_bytes() == Path("pipe.nz").read_bytes() == expected


def test_absurd_headers_are_refused():
    assert "claims 9223372036854775808 bytes" in refusal("info", GOLDEN / "absurd.nz")
    ten_gigabytes = (GOLDEN / "absurd.nz").read_bytes()[-160:]
    Path("in.nz").write_bytes(ten_gigabytes + sample_record(1))
    assert "max-record-bytes is 1073741824" in run("convert", "in.nz", "-o", "out.nz").stderr
    assert frames_in("out.nz") == [1]
    said = run("info", "in.nz", "--max-record-bytes", 2**40).stderr
    assert "ends after 320 of its 10000000128 bytes" in said


def test_a_record_larger_than_a_read():
    values = np.arange(300_000, dtype="<i4")
    Path("in.nz").write_bytes(b"x" + encode(values, flags=4) * 2)
    run("convert", "in.nz", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), np.tile(values, 2))


def test_bad_input_gets_one_line():
    Path("empty.nz").touch()
    Path("text.nz").write_text("frame,x,y,value\n" * 100)
    assert "No such file" in refusal("info", "missing.nz")
    assert "Is a directory" in refusal("info", ".")
    assert "it is empty" in refusal("info", "empty.nz")
    assert "no whole record" in refusal("convert", "text.nz", "-o", "out.csv")
    assert ".jsonl" in refusal("convert", "text.nz", "-o", "out.xls", status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["empty.nz", "text.nz"]
