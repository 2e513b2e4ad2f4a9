"""Colour classes, label maps and ids, as Python gives and shows them."""

from pathlib import Path

import nonzero
import numpy as np
import pytest
from record_spec import encode
from support import BACKEND, compact, compactor, put, same

RED, BLUE = ((170, 10), (100, 255), (100, 255)), ((110, 130), (100, 255), (100, 255))
TEXTS = ["170:10/100:255/100:255", "110:130/100:255/100:255"]


def scene(step=0):
    """In RGB: a red box that moves right, touching a longer blue one that stays."""
    frame = np.zeros((6, 20, 3), "uint8")
    frame[0:2, step : step + 3, 0] = frame[2:4, 0:10, 2] = 200
    return frame


@pytest.mark.parametrize(
    "classes",
    [
        ",".join(TEXTS),
        TEXTS,
        [RED, BLUE],
        np.array([RED, BLUE]),
        {"ball": RED, "goal": TEXTS[1]},
    ],
)
def test_each_form_of_classes(side, classes):
    points = compact(put(scene(), side), format="RGB", classes=classes)
    same(points, [1] * 6 + [2] * 20)
    assert points.classes and points.to_host().classes
    found = nonzero.blobs(points)
    assert found[["class", "area"]].tolist() == [(1, 6), (2, 20)]


@pytest.mark.parametrize(
    ("classes", "kind", "complaint"),
    [
        ({f"a={TEXTS[1]},b": RED}, ValueError, "has a comma"),
        ([",".join(TEXTS)], ValueError, "has a comma"),
        ({"a b": RED}, ValueError, "a name must"),
        ([((0, 100, 100), (10, 255, 255))], ValueError, "H:H/S:S/V:V"),
        ([((0, 200), (0, 255), (0, 255))], ValueError, "hue must be from 0 to 180"),
        ([RED] * 9, ValueError, "at most 8"),
        ([], ValueError, "classes"),
        ([5], TypeError, "list or dict of ranges"),
        ({TEXTS[0], TEXTS[1]}, TypeError, "list or dict of ranges"),
    ],
)
def test_bad_classes(classes, kind, complaint):
    with pytest.raises(kind, match=complaint):
        compact(scene(), format="RGB", classes=classes)


@pytest.mark.parametrize("format", ["RGB", "RGBA64_LE"])
def test_classes_come_and_go(side, format):
    frame = scene() if format == "RGB" else np.dstack([scene(), scene()[..., 0]]) * np.uint16(257)
    frame = put(frame, side)
    job = compactor(frame, format=format)
    for classes, kept in (([BLUE], [1] * 20), (None, [200 * (1 if format == "RGB" else 257)] * 26)):
        job.update(classes=classes)
        points = job.compact(frame)
        same(points, kept)
        assert points.classes == bool(classes)


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u2", "i4", "u4", "i8", "u8"])
def test_a_label_map_of_any_integer_type(dtype):
    top = min(np.iinfo(dtype).max, 2**31 - 1)
    labels = np.array([[top, top, top - 1, 0, top]], dtype)
    stream = nonzero.Processor(blobs=True, by_value=True, backend=BACKEND)
    for found in (nonzero.blobs(labels, by_value=True), stream.process(labels).blobs):
        assert found[["class", "area"]].tolist() == [(top, 2), (top - 1, 1), (top, 1)]


def test_labels_that_no_class_can_hold_are_refused():
    with pytest.raises(ValueError, match="holds 4294967297"):
        nonzero.blobs(np.int64([[1, 2**32 + 1]]), by_value=True)
    with pytest.raises(ValueError, match="whole numbers"):
        nonzero.blobs(np.float32([[1, 1.5]]), by_value=True)


def test_gap_and_order():
    image = np.uint8([[1, 0, 0, 1, 0, 1, 1]])
    same(nonzero.blobs(image, gap=1)["area"], [1, 3])
    found = nonzero.blobs(image, gap=1, order="largest", labels=True)
    assert (found["area"].tolist(), found.labels.tolist()) == ([3, 1], [1, 0, 0, 0])


def follow(sources, **settings):
    stream = nonzero.Processor(blobs=True, ids=True, **settings)
    return [stream.process(source).blobs for source in sources]


def test_ids_of_frames_and_of_their_recording():
    frames, rule = [scene(step) for step in range(6)], {"format": "RGB", "classes": [RED, BLUE]}
    live = follow(frames, backend=BACKEND, **rule)
    assert [found["id"].tolist() for found in live] == [[0, 0]] * 2 + [[1, 2]] * 4
    assert live[-1].values.dtype.names[-5:] == ("class", "id", "age", "vx", "vy")
    assert live[-1]["vx"][0] > 0 == live[-1]["vx"][1]

    with open("run.nz", "wb") as file:
        for number, frame in enumerate(frames):
            points = compact(frame, **rule)
            file.write(encode(points.values, points.coords, frame=number, width=20, height=6))
    recorded = follow(nonzero.read("run.nz"), by_value=True)
    assert [found.values.tolist() for found in recorded] == [f.values.tolist() for f in live]


def test_a_gap_in_the_numbers_is_missed_frames():
    stream = nonzero.Processor(blobs=True, ids=True, id_confirm=1, id_memory=2, backend=BACKEND)
    ids = [stream.process(np.ones((2, 2)), frame=frame).blobs["id"][0] for frame in (0, 3, 7)]
    assert ids == [1, 1, 2]


def test_a_restart_ends_the_tracks_of_a_recording_too():
    live = nonzero.Processor(backend=BACKEND)
    records = [live.process(np.ones((2, 2))) for _ in range(2)]
    live.restart()
    records.append(live.process(np.ones((2, 2))))
    assert [record.restart for record in records] == [False, False, True]
    assert [found["id"][0] for found in follow(records, id_confirm=1)] == [1, 1, 2]


def test_one_call_says_that_it_cannot_follow():
    with pytest.warns(UserWarning, match="use a Processor"):
        same(nonzero.blobs(scene()[..., 0], ids=True)["id"], [0])
    same(nonzero.blobs(scene()[..., 0], ids=True, id_confirm=1)["id"], [1])


def test_one_preset_gives_the_same_blobs_everywhere():
    Path("job.conf").write_text(f"classes = ball={TEXTS[0]}, {TEXTS[1]}\norder = largest\n")
    settings = {"format": "RGB", "preset_file": "job.conf", "backend": BACKEND}
    found = nonzero.Processor(blobs=True, **settings).process(scene()).blobs
    same(found["class"], [2, 1])
    assert nonzero.blobs(scene(), **settings).values.tolist() == found.values.tolist()
