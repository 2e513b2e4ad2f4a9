"""Reading .nz files, against the reader made from the specification."""

import io
import os
import tracemalloc

import nonzero
import numpy as np
import pytest
from record_spec import GOLDEN, NO_TIME, decode, sample_record
from support import same


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, as a socket may."""

    def read1(self, size):
        return self.read(7)


def read(source, **options):
    damage = []
    return list(nonzero.read(source, on_damage=damage.append, **options)), damage


def columns(record):
    if record.blobs is not None:
        return {name: record.blobs[name] for name in record.blobs.values.dtype.names}
    points = record.points
    found = {"value": points.values}
    if points.coords is not None:
        is_xy = points.coords.ndim == 2
        found.update({"x": points.x, "y": points.y} if is_xy else {"index": points.coords})
    return found


def check(source, data):
    records, damage = read(source)
    wanted = decode(data)
    assert [record.frame for record in records] == [header["frame"] for header in wanted]
    for i, record in enumerate(records):
        header, items = wanted[i], record.points if record.blobs is None else record.blobs
        for name in ("time_ns", "duration_ns", "capture_ns"):
            assert getattr(record, name) == (None if header[name] == NO_TIME else header[name])
        for name in ("width", "height", "total"):
            assert getattr(items, name) == header[name]
        assert items.truncated == header["flags"] & 1
        assert columns(record).keys() == header["items"].keys()
        for name, column in columns(record).items():
            assert column.dtype == header["items"][name].dtype
            same(column, header["items"][name])
    assert sum(gap.size for gap in damage) + sum(h["record_size"] for h in wanted) == len(data)


@pytest.mark.parametrize(
    "name",
    [
        "points",
        "types",
        "blobs",
        "shapes",
        "sections",
        "odd_sections",
        "grown",
        "damaged",
        "unknown",
        "absurd",
    ],
)
def test_golden_files(name):
    path = GOLDEN / f"{name}.nz"
    check(path, path.read_bytes())
    check(Trickle(path.read_bytes()), path.read_bytes())


@pytest.mark.parametrize("flags", [0, 4])
def test_a_record_cut_anywhere(flags):
    first, second, third = (sample_record(frame, flags=flags) for frame in range(3))
    for length in range(len(second)):
        for data in (first + second[:length], first + second[:length] + third):
            check(Trickle(data), data)


def test_damage_is_a_warning_that_says_where():
    with pytest.warns(nonzero.DamageWarning) as caught:
        frames = [record.frame for record in nonzero.read(GOLDEN / "damaged.nz")]
    assert frames == [1, 3, 5, 7, 9, 10]
    damage = [warning.message for warning in caught]
    assert [gap.at_end for gap in damage] == [False] * 6 + [True]
    assert any("160 bytes at byte 590 (the record of frame 4 fails" in str(gap) for gap in damage)
    assert "frame 11 ends after 140 of its 160 bytes" in str(damage[-1])


def test_the_limit_on_a_record():
    data = sample_record(0, count=100) + sample_record(1)
    records, damage = read(io.BytesIO(data), max_record_bytes=200)
    assert [record.frame for record in records] == [1]
    assert "max_record_bytes is 200" in str(damage[0])


def test_a_live_stream_gives_each_record_as_it_comes():
    reader, writer = os.pipe()
    with open(reader, "rb") as stream, open(writer, "wb", 0) as sink:
        records = nonzero.read(stream)
        for frame in range(3):
            sink.write(sample_record(frame, flags=4))
            assert next(records).frame == frame


def test_memory_does_not_grow_with_the_file():
    with open("long.nz", "wb") as file:
        file.write(sample_record(0, count=4000) * 500 + bytes(10_000_000))
    tracemalloc.start()
    count = sum(len(record.points) for record in nonzero.read("long.nz", on_damage=id))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2_000_000 and peak < 2_000_000


def test_recorded_points_make_blobs():
    (record,), _ = read(io.BytesIO(sample_record(0)))
    assert np.asarray(nonzero.blobs(record.points))[["area", "sum"]].tolist() == [(3, 6)]


def test_refusals():
    with pytest.raises(FileNotFoundError):
        read("absent.nz")
    with pytest.raises(TypeError, match="'rb'"):
        read(io.StringIO("text"))


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_bytes_hold_records(kind):
    records, damage = read(kind(sample_record(3) + sample_record(4)))
    assert ([record.frame for record in records], damage) == ([3, 4], [])
    records, damage = read(kind(sample_record(3)[:-1]))
    assert not records and damage[0].at_end


def test_bytes_can_still_be_a_path():
    with open("run.nz", "wb") as file:
        file.write(sample_record(3))
    assert [record.frame for record in nonzero.read(b"run.nz")] == [3]
