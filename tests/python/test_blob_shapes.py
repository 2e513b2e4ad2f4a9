"""Blobs' shapes, each point's blob, and the strongest run of each row, against NumPy."""

import nonzero
import numpy as np
import pytest
from record_spec import EXTREMES
from support import same

OUTWARDS = [(-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1)]


def speckles(seed):
    random = np.random.RandomState(seed)
    return (random.randint(1, 256, (30, 41)) * (random.rand(30, 41) < 0.4)).astype("uint8")


@pytest.mark.parametrize("seed", range(6))
def test_shapes_and_labels(seed):
    image = speckles(seed)
    source = nonzero.compact(image, coords="index") if seed % 2 else image
    found = nonzero.blobs(source, shapes=True, labels=True, min_area=2, connectivity=4)
    plain = nonzero.blobs(source, min_area=2, connectivity=4)
    assert found[list(plain.values.dtype.names)].tolist() == plain.values.tolist()
    assert plain.labels is None
    assert len(found) > 10
    all_y, all_x = np.nonzero(image)
    assert (found.labels == -1).sum() == len(all_x) - found["area"].sum()
    for i, blob in enumerate(found):
        x, y = all_x[found.labels == i], all_y[found.labels == i]
        assert (len(x), image[y, x].sum()) == (blob["area"], blob["sum"])
        cos, sin = np.cos(np.radians(blob["angle"])), np.sin(np.radians(blob["angle"]))
        axes = np.array([[cos, -sin], [sin, cos]]) * [blob["major"] / 4, blob["minor"] / 4]
        np.testing.assert_allclose(axes @ axes.T, np.cov(x, y, bias=True), atol=1e-10)
        assert 0 <= blob["angle"] < 180
        assert blob["major"] >= blob["minor"]
        for side, name in enumerate(EXTREMES.split()):
            first = np.argmax(np.dot(OUTWARDS[side], [x, y]))
            assert (blob[name + "_x"], blob[name + "_y"]) == (x[first], y[first])


def test_a_shape_is_the_same_in_the_far_corner():
    near = nonzero.compact(speckles(0), coords="xy")
    far = nonzero.compact(speckles(0), coords="xy")
    far.width, far.height = 65535, 32768
    far.coords += np.uint16([65535 - 41, 32768 - 30])
    for name in ("angle", "major", "minor"):
        same(nonzero.blobs(far, shapes=True)[name], nonzero.blobs(near, shapes=True)[name])


def test_blobs_that_do_not_fit_have_no_label():
    found = nonzero.blobs(np.uint8([[1, 0, 1, 1]]), labels=True, shapes=True, max_blobs=1)
    assert found.labels.tolist() == [0, -1, -1]


@pytest.mark.parametrize("shape", [(0, 3), (2, 3)])
def test_no_blobs_still_have_the_fields(shape):
    found = nonzero.blobs(np.zeros(shape, "uint8"), shapes=True, labels=True)
    assert found["angle"].shape == found.labels.shape == (0,)


def test_shapes_are_planned():
    plain, shaped = (nonzero.plan_blobs((99, 99), shapes=flag) for flag in (False, True))
    assert shaped.total_bytes >= plain.total_bytes + 50 * 99 * (64 + 48)


@pytest.mark.parametrize("rule", [{"min": 40}, {"sigma": 0.5, "min": 39.5}])
def test_rows(rule):
    image = speckles(1)
    points = nonzero.compact(image, coords="xy", **rule)
    bound = points.values.min() if points.bound is None else points.bound
    found = nonzero.blobs(points, rows=True)
    assert found.bound == points.bound
    same(found["y"], np.unique(points.y))
    for blob in found:
        x = points.x[points.y == blob["y"]].astype(int)
        above = image[int(blob["y"])] - float(bound)
        runs = np.split(x, np.flatnonzero(np.diff(x) > 1) + 1)
        best = runs[np.argmax([above[run].sum() for run in runs])]
        assert blob["x"] == pytest.approx(np.average(best, weights=above[best]), abs=1e-12)
        assert (blob["left"], blob["right"]) == (best[0], best[-1])


def test_rows_of_odd_values_stay_on_their_pixels():
    image = np.float32([[np.nan, np.nan, 0], [0, np.inf, 1], [1, 1, 1]])
    same(nonzero.blobs(image, rows=True, min_area=0)["x"], [0.5, 1.5, 1])


def test_geometry_takes_shaped_blobs_but_no_differences():
    camera = nonzero.Geometry(intrinsics=(4, 2, 1, 0), depth_scale=0.5)
    image = speckles(2)
    same(camera.convert(nonzero.blobs(image, shapes=True)), camera.convert(nonzero.blobs(image)))
    signals = nonzero.compact(image, coords="xy", reference="local", value="signal")
    with pytest.raises(ValueError, match="differences"):
        camera.convert(nonzero.blobs(signals))
