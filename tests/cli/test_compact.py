"""nonzero compact: arrays in, the kept values out."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import SIMULATED, refusal, rows, run

CUBE = (np.arange(24, dtype="i4") % 5).reshape(2, 3, 4)


def compact(array, *settings):
    np.save("in.npy", array)
    run("compact", "in.npy", *settings, "-o", "out.npy")
    return np.load("out.npy")


def listed(array, *settings):
    np.save("in.npy", array)
    return rows(run("compact", "in.npy", *settings, "-o", "-").stdout)


def test_values_come_in_order():
    kept = compact(np.array([[0, 0, 1, 0, 0], [0, 2, 0, 0, 0], [0, 0, 0, 0, 3]], "i4"))
    assert (kept.dtype, kept.tolist()) == (np.int32, [1, 2, 3])


def test_invert_removes_one_value():
    values = np.array([4, 4, 7, 0, 3, 3, 0, 7], "i4")
    assert compact(values, "--min=3", "--max=3", "--invert").tolist() == [4, 4, 7, 0, 0, 7]


@pytest.mark.skipif(SIMULATED, reason="too slow when emulated")
@pytest.mark.parametrize("millions", [3, 10, 50])
def test_millions_of_values(millions):
    values = np.lib.format.open_memmap("in.npy", "w+", "i4", (millions * 10**6,))
    want = np.arange(32, 65000, 1024)
    values[want] = want
    run("compact", "in.npy", "-o", "out.npy")
    assert len(want) == 64
    assert np.array_equal(np.load("out.npy"), want)


@pytest.mark.parametrize("invert", [False, True])
def test_only_three_are_kept_or_dropped(invert):
    values = np.arange(1, 70001, dtype="i4")
    values[np.isin(values, [1, 65537, 70000]) == invert] = 0
    assert np.array_equal(compact(values), values[values != 0])


def test_capacity_keeps_the_first_and_says_so():
    np.save("in.npy", np.array([1, 0, 2, 3, 4], "u1"))
    short = run("compact", "in.npy", "--capacity=2", "--coords=xy", "-o", "-")
    assert rows(short.stdout) == [(0, 0, 0, 1), (0, 2, 0, 2)]
    assert "truncated: 4 values" in short.stderr
    assert "truncated" not in run("compact", "in.npy", "--capacity=4", "-o", "-").stderr


def test_floats_at_the_edges():
    tiny = np.resize(np.array([0.0, -0.0, 1.0, 1e-45], "f4"), 67)
    assert compact(tiny).tobytes() == tiny[np.arange(67) % 4 >= 2].tobytes()
    special = np.array([np.nan, np.inf, -np.inf, 0, 1.5], "f4")
    assert [row[1] for row in listed(special, "--coords=index")] == [0, 1, 2, 4]
    assert listed(special, "--coords=index", "--min=0.1", "--max=10") == [(0, 4, 1.5)]


@pytest.mark.parametrize(
    "array",
    [
        CUBE,
        np.asfortranarray(CUBE.astype(">i8")),
        np.asfortranarray(CUBE.reshape(4, 6).astype("u2")),
        CUBE.reshape(24, 1) > 2,
        np.array(7.5),
        np.array(0, "u1"),
    ],
)
def test_indices_are_in_c_order(array):
    flat = array.ravel()
    assert listed(array, "--coords=index") == [(0, i, flat[i]) for i in np.flatnonzero(flat)]


@pytest.mark.parametrize("shape", [(0,), (3, 0, 2)])
def test_empty_arrays(shape):
    kept = compact(np.zeros(shape, "f4"))
    assert (kept.dtype, kept.shape) == (np.float32, (0,))
    assert run("compact", "in.npy", "--coords=index", "-o", "-").stdout == "frame,index,value\n"
    run("compact", "in.npy", "-o", "out.nz")
    assert run("convert", "out.nz", "-o", "-").stdout == "frame,value\n"


def test_every_output_format():
    want = [[2, 4], [5, -6]]
    for name in ["out.csv", "out.jsonl", "out.npz", "out.nz"]:
        run("compact", "-", "--coords=index", "-o", name, input=b"a;b;c\r\n0;0;5\r\n0;-6;0\r\n")
    assert Path("out.csv").read_text() == "frame,index,value\n0,2,5\n0,4,-6\n"
    assert run("convert", "out.nz", "-o", "-").stdout == Path("out.csv").read_text()
    archive, line = np.load("out.npz"), json.loads(Path("out.jsonl").read_text())
    assert [archive["index"].tolist(), archive["value"].tolist()] == want
    assert [line["index"], line["value"]] == want


def test_tables_have_the_shape_of_the_array():
    mask = np.arange(24).reshape(CUBE.shape) % 3 > 0
    floor = CUBE[::-1, ::-1]
    np.save("mask.npy", np.asfortranarray(mask))
    np.save("floor.npy", floor.astype("f8"))
    kept = compact(CUBE, "--mask=mask.npy", "--min-map=floor.npy")
    assert np.array_equal(kept, CUBE[mask & (floor <= CUBE)])

    np.save("mask.npy", mask.reshape(3, 2, 4))
    line = refusal("compact", "in.npy", "--mask=mask.npy", "-o", "-")
    assert "mask.npy has shape (3, 2, 4), but the array has (2, 3, 4)" in line


def test_a_column_of_text_or_an_image_is_a_table_too():
    Path("dark.csv").write_text("dark\n1\n9\n2\n")
    Path("mask.pgm").write_text("P2 1 3 1\n0 1 1")
    tables = ["--reference=image", "--reference-image=dark.csv", "--mask=mask.pgm"]
    assert compact(np.array([5, 9, 7], "u2"), *tables, "--value=signal").tolist() == [5]


def test_a_table_of_several_pages_is_refused():
    np.save("in.npy", np.ones(1))
    Path("mask.pgm").write_text("P2 1 1 1 1\n" * 2)
    assert "several pages" in refusal("compact", "in.npy", "--mask=mask.pgm", "-o", "-")


def test_failures_keep_the_input_and_an_earlier_output():
    compact(CUBE)
    np.save("mask.npy", CUBE)
    np.save("fine.npy", np.array([0.1]))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "missing.npy" in refusal("compact", "missing.npy", "-o", "out.npy")
    assert "float64" in refusal("compact", "fine.npy", "-o", "out.npy")
    assert "in.npy" in refusal("compact", "in.npy", "-o", "./in.npy")
    assert "mask.npy" in refusal("compact", "in.npy", "--mask=mask.npy", "-o", "mask.npy")
    assert ".npz" in refusal("compact", "in.npy", "-o", "out.txt", status=2)
    line = refusal("compact", "in.npy", "--reference=previous", "-o", "out.npy", status=2)
    assert "earlier frames" in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_xy_has_a_limit_that_index_has_not():
    assert listed(np.arange(65537) // 65536, "--coords=index") == [(0, 65536, 1)]
    assert "65535" in refusal("compact", "in.npy", "--coords=xy", "-o", "-").replace(",", "")


def test_a_value_that_would_change_is_refused_unless_it_is_left_out_or_rounded():
    np.save("wide.npy", np.array([0, 7, 2**32 - 1], np.uint32))
    Path("wide.csv").write_text(f"0,7,{2**32 - 1}\n")
    for name in "wide.npy", "wide.csv":
        assert "--round" in refusal("compact", name, "--min=1", "-o", "-")
        assert rows(run("compact", name, "--min=1", "--max=99", "-o", "-").stdout) == [(0, 7)]
        assert "--round" in refusal("compact", name, "--max=99", "--invert", "-o", "-")
        rounded = rows(run("compact", name, "--round", "-o", "-").stdout)
        assert [np.float32(row[1]) for row in rounded] == [7, 2**32]
