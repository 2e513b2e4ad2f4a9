"""Each output format, as its readers see it."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import command_line, refusal, run
from image_files import pgm
from media import save
from record_spec import BLOB, GOLDEN, NO_TIME, decode, encode, sample_record
from waiting import feed, running, wait_until


def convert(data, name):
    run("convert", "-", "-o", name, input=data)
    return Path(name)


def strict_json(line):
    return json.loads(line, parse_constant=pytest.fail)


def test_csv_columns_follow_the_coordinates():
    points = run("convert", GOLDEN / "points.nz", "-o", "-").stdout
    assert points == "frame,x,y,value\n0,2,0,1\n0,0,1,2\n3,1,1,255\n"
    values = np.array([-7, 2**31 - 1], "<i4")
    indexed = convert(encode(values, index=[0, 99999], frame=2**63), "a.CSV").read_text()
    assert indexed == f"frame,index,value\n{2**63},0,-7\n{2**63},99999,2147483647\n"
    assert convert(encode(values), "b.csv").read_text() == "frame,value\n0,-7\n0,2147483647\n"
    assert convert(sample_record(0, 0), "c.csv").read_text() == "frame,x,y,value\n"


def test_blob_csv():
    assert run("convert", GOLDEN / "blobs.nz", "-o", "-").stdout.splitlines() == [
        "frame,x,y,area,sum,peak,peak_x,peak_y,left,top,right,bottom,plain_x,plain_y",
        "7,1.250,2.500,4,40.000,30.000,2,3,1,1,2,3,1.500,2.000",
        "7,0.3333333333333333,470.000,2,3.000,2.000,0,470,0,470,1,470,0.500,470.000",
    ]


def test_floats_have_numpys_shortest_digits():
    bits = np.random.RandomState(1).randint(0x01000000, 0x7F800000, 20000).astype("<u4")
    powers = np.concatenate([2.0 ** np.arange(-149, 128), 10.0 ** np.arange(-45, 39)])
    values = np.concatenate([bits.view("<f4"), powers.astype("<f4")])
    lines = convert(encode(values, flags=4), "out.csv").read_text().splitlines()[1:]
    assert [line[2:] for line in lines] == [repr(float(str(value))) for value in values]


def test_doubles_have_pythons_shortest_digits():
    blobs = np.zeros(5000, BLOB)
    blobs["sum"] = 10 ** np.random.RandomState(2).uniform(-30, 45, len(blobs))
    line = json.loads(convert(encode(blobs, flags=4), "out.jsonl").read_text(), parse_float=str)
    for i, value in enumerate(blobs["sum"].tolist()):
        assert line["sum"][i].startswith(repr(value))
        assert float(line["sum"][i]) == value


def test_numbers_that_are_not_finite():
    record = encode(np.array([np.nan, np.inf, -np.inf, -0.0], "<f4"))
    cells = convert(record, "out.csv").read_text().split()[1:]
    assert cells == ["0,nan", "0,inf", "0,-inf", "0,-0.0"]
    line = strict_json(convert(record, "out.jsonl").read_text())
    assert line["value"] == ["NaN", "Infinity", "-Infinity", 0]
    assert line["time_ns"] is None


def test_npz_has_the_points_and_the_frames():
    run("convert", GOLDEN / "points.nz", "-o", "out.npz")
    with np.load("out.npz") as arrays:
        assert {name: (str(arrays[name].dtype), arrays[name].tolist()) for name in arrays} == {
            "x": ("uint16", [2, 0, 1]),
            "y": ("uint16", [0, 1, 1]),
            "value": ("uint8", [1, 2, 255]),
            "frame": ("uint64", [0, 1, 3]),
            "time_ns": ("int64", [0, 33_000_000, 100_000_000]),
            "duration_ns": ("int64", [33_000_000] * 3),
            "capture_ns": ("int64", [5_000_000_001, NO_TIME, NO_TIME]),
            "width": ("uint32", [3, 3, 3]),
            "height": ("uint32", [2, 2, 2]),
            "count": ("uint32", [2, 0, 1]),
            "total": ("uint32", [2, 0, 4]),
            "truncated": ("bool", [False, False, True]),
        }


@pytest.mark.parametrize("kind", ["points", "none kept", "index", "blobs"])
def test_every_format_holds_the_same_items(kind):
    data = {
        "points": b"".join(sample_record(i, i * 9001, flags=4, width=640 + i) for i in range(5)),
        "none kept": sample_record(0, 0),
        "index": encode(np.array([0.1, 2], "<f4"), index=[5, 70000], frame=4),
        "blobs": (GOLDEN / "blobs.nz").read_bytes(),
    }[kind]
    records = decode(data)
    frames = np.repeat([r["frame"] for r in records], [r["count"] for r in records])
    table = np.load(convert(data, "out.npy"))
    lines = [strict_json(line) for line in convert(data, "out.jsonl").read_text().splitlines()]
    header, *rows = (line.split(",") for line in convert(data, "out.csv").read_text().split())
    with zipfile.ZipFile(convert(data, "out.npz")) as archive:
        assert archive.testzip() is None
    np.testing.assert_array_equal(table["frame"], frames)
    for name in records[0]["items"]:
        cells = np.concatenate([record["items"][name] for record in records])
        with np.load("out.npz") as arrays:
            assert arrays[name].dtype == table[name].dtype == cells.dtype
            assert arrays[name].tobytes() == table[name].tobytes() == cells.tobytes()
        from_json = [cell for line in lines for cell in line[name]]
        from_csv = [float(row[header.index(name)]) for row in rows]
        np.testing.assert_array_equal(np.array(from_json, cells.dtype), cells)
        np.testing.assert_array_equal(np.array(from_csv, cells.dtype), cells)


@pytest.mark.parametrize(
    ("types", "common"),
    [
        (["u1", "<u2", "u1"], "uint16"),
        (["<u2", "<f4"], "float32"),
        (["<f4", "<i4"], "float64"),
        (["u1", "<u2", "<i4", "<f4", "u1"], "float64"),
    ],
)
def test_arrays_widen_when_the_sample_type_changes(types, common):
    largest = {"u1": 255, "<u2": 65535, "<i4": 2**31 - 1, "<f4": 0.1}
    parts = [np.linspace(0, largest[name], 70001).astype(name) for name in types]
    data = b"".join(encode(part, flags=4) for part in parts)
    with np.load(convert(data, "out.npz")) as arrays:
        for values in (arrays["value"], np.load(convert(data, "out.npy"))):
            assert values.dtype == common
            np.testing.assert_array_equal(values, np.concatenate([p.astype("f8") for p in parts]))


@pytest.mark.parametrize("name", ["out.csv", "out.npz", "out.npy"])
def test_a_table_cannot_change_its_columns(name):
    line = refusal("convert", GOLDEN / "types.nz", "-o", name)
    assert "frame 1 has points with an index, but earlier frames have points with x and y" in line
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["csv", "jsonl", "nz"])
@pytest.mark.parametrize("words", ["replay a.pgm", "compact a.txt", "convert a.nz"])
def test_format_wins_over_the_name(words, name):
    save("a.pgm", pgm([0, 7]))
    save("a.txt", b"0,7\n")
    run("replay", "a.pgm", "-o", "a.nz")
    run(*words.split(), "-o", f"want.{name}")
    with open("printed", "wb") as printed:
        run(*words.split(), "--format", name, "-o", "-", stdout=printed)
    for path in "got", "got.npy":
        run(*words.split(), "--format", name, "-o", path)
    for path in "printed", "got", "got.npy":
        assert Path(path).read_bytes() == Path(f"want.{name}").read_bytes()


def test_wrong_formats():
    assert "csv, jsonl or nz" in refusal("convert", "a.nz", "-o", "-", "--format=xml", status=2)
    assert "csv, jsonl or nz" in refusal("replay", "a.pgm", "--format=xml", status=2)
    assert "needs --output" in refusal("replay", "a.pgm", "--format=csv", status=2)
    both = ["--format=GRAY8", "--format=jsonl", "-o", "-"]
    assert "no camera" in refusal("replay", "/dev/video-absent", *both)


@pytest.mark.parametrize("is_video", [False, True])
def test_jsonl_gives_each_frame_at_once_even_if_it_is_empty(is_video):
    frames = np.zeros((3, 64, 64), np.uint8)
    frames[[0, 2], 1, 2] = 9
    header = b"YUV4MPEG2 W64 H64 F10:1 Cmono\n" if is_video else b""
    with open("out", "wb") as out, running(
        command_line("replay", "-", "--format=jsonl", "-o", "-"), stdout=out
    ) as child:
        for count, frame in enumerate(frames, 1):
            feed(child, header + b"FRAME\n" + frame.tobytes() if is_video else pgm(frame))
            header = b""
            wait_until(child, lambda goal=count: Path("out").read_text().count("\n") == goal)
    lines = [json.loads(line) for line in Path("out").read_text().splitlines()]
    assert [(line["frame"], line["x"]) for line in lines] == [(0, [2]), (1, []), (2, [2])]
