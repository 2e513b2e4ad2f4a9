"""Blobs and row centroids against scipy.ndimage and OpenCV."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from analysis_calls import Library, address, blobs_in, image_of
from loadable import loadable_build

# A file, its size, the samples to decode, and the range that keeps what matters in it.
RECORDINGS = {
    "stars_16bit.png": (1024, 768, "u2", 4001, 65535),
    "depth_16bit.png": (640, 480, "u2", 1, 10000),
    "xray_spots.mkv": (2068, 2162, "u2", 1, 65535),
    "hubble_deep_field.jpg": (1000, 872, "u1", 65, 255),
    "retroreflective_target.jpg": (1280, 720, "u1", 101, 255),
    "laser_on.png": (960, 1280, "u1", 120, 255),
    "dark_particles.mov": (640, 424, "u1", 1, 114),
    "pedestrians.avi": (768, 576, "u1", 1, 40),
}
RANDOM = {"uint8": 0.01, "uint16": 0.4, "int32": 0.6, "float32": 0.2}


@pytest.fixture(scope="module")
def library():
    return Library(loadable_build())


@pytest.fixture(scope="module", params=[*RANDOM, *RECORDINGS])
def case(request):
    """A frame, and the least and the most of the values to keep."""
    if request.param in RANDOM:
        frame = 1 + 250 * np.random.RandomState(5).rand(120, 173)
        return frame.astype(request.param), 1, 1 + int(250 * RANDOM[request.param])
    path = Path(os.environ.get("NZ_SHARED", "."), "data", request.param)
    if not path.exists() or not shutil.which("ffmpeg"):
        pytest.skip("the recordings need NZ_SHARED and ffmpeg")
    width, height, dtype, low, high = RECORDINGS[request.param]
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-frames:v", "8", "-f", "rawvideo"]
    command += ["-pix_fmt", "gray" if dtype == "u1" else "gray16le", "-"]
    frames = np.frombuffer(subprocess.check_output(command), dtype)
    return frames.reshape(-1, height, width)[-1], low, high


def find(library, case, connectivity):
    frame, low, high = case
    lister, finder = library.lister(frame, min=low, max=high), library.finder(frame, connectivity)
    with lister as compact, finder as search:
        blobs = blobs_in(search(compact(image_of(frame))))
    assert len(blobs) > 0
    return blobs, (frame >= low) & (frame <= high)


def columns(blobs, *names):
    return np.column_stack([blobs[name].astype("f8") for name in names])


@pytest.mark.parametrize("connectivity", [4, 8])
def test_blobs_equal_scipy(library, case, connectivity):
    ndimage = pytest.importorskip("scipy.ndimage")
    blobs, mask = find(library, case, connectivity)
    labels, count = ndimage.label(mask, ndimage.generate_binary_structure(2, connectivity // 4))
    values, every = case[0].astype("f8"), np.arange(1, count + 1)
    assert len(blobs) == count
    np.testing.assert_array_equal(blobs["area"], np.bincount(labels[mask])[1:])
    np.testing.assert_allclose(blobs["sum"], ndimage.sum(values, labels, every), rtol=1e-12)
    np.testing.assert_array_equal(blobs["peak"], ndimage.maximum(values[mask], labels[mask], every))
    np.testing.assert_array_equal(values[blobs["peak_y"], blobs["peak_x"]], blobs["peak"])
    for names, weights in (("y", "x"), values), (("plain_y", "plain_x"), mask):
        centres = ndimage.center_of_mass(weights, labels, every)
        np.testing.assert_allclose(columns(blobs, *names), centres, rtol=1e-12)
    boxes = [(x.start, y.start, x.stop - 1, y.stop - 1) for y, x in ndimage.find_objects(labels)]
    np.testing.assert_array_equal(columns(blobs, "left", "top", "right", "bottom"), boxes)


@pytest.mark.parametrize("gap", [0, 1, 16])
@pytest.mark.parametrize("connectivity", [4, 8])
def test_labels_across_gaps_equal_scipy_on_a_dilated_mask(library, gap, connectivity):
    ndimage = pytest.importorskip("scipy.ndimage")
    random = np.random.RandomState(gap)
    frame = random.randint(1, 4, (200, 301)) * (random.rand(200, 301) < 0.9 / (gap + 1) ** 2)
    frame, expected = (1000 * frame).astype("u2"), []
    for value in (1000, 2000, 3000):
        wide = ndimage.maximum_filter(np.pad(frame == value, gap, "constant"), gap + 1)
        labels, _ = ndimage.label(wide, ndimage.generate_binary_structure(2, connectivity // 4))
        labels = labels[gap:, gap:][:200, :301][frame == value]
        _, firsts, areas = np.unique(labels, return_index=True, return_counts=True)
        expected += zip(-areas, np.flatnonzero(frame == value)[firsts], [value] * len(areas))
    settings = {"gap": gap, "by-value": "true", "order": "largest"}
    with library.lister(frame) as compact, library.finder(frame, connectivity, **settings) as find:
        blobs = blobs_in(find(compact(image_of(frame))))
    assert len(blobs) > 20
    firsts = columns(blobs, "peak_y", "peak_x") @ [301, 1]
    assert list(zip(-blobs["area"].astype(int), firsts, blobs["peak"])) == sorted(expected)


@pytest.mark.parametrize("connectivity", [4, 8])
def test_blobs_equal_opencv(library, case, connectivity):
    cv2 = pytest.importorskip("cv2")
    blobs, mask = find(library, case, connectivity)
    count, labels, stats, centres = cv2.connectedComponentsWithStats(
        mask.astype("u1"), connectivity=connectivity
    )
    theirs = labels[blobs["peak_y"], blobs["peak_x"]]  # OpenCV has an order of its own
    assert sorted(theirs) == list(range(1, count))
    corners = columns(blobs, "left", "top")
    sizes = columns(blobs, "right", "bottom") - corners + 1
    np.testing.assert_array_equal(np.column_stack([corners, sizes, blobs["area"]]), stats[theirs])
    np.testing.assert_allclose(columns(blobs, "plain_x", "plain_y"), centres[theirs], rtol=1e-12)


def test_row_centroids_equal_numpy(library, case):
    frame, low, high = case
    centroids, sums = np.empty((2, len(frame)))
    with library.lister(frame, min=low, max=high) as compact:
        library.call("row_centroids", compact(image_of(frame)), address(centroids), address(sums))
    weights = np.where((frame >= low) & (frame <= high), frame, 0).astype("f8")
    np.testing.assert_allclose(sums, weights.sum(axis=1), rtol=1e-12)
    with np.errstate(invalid="ignore"):
        expected = weights @ np.arange(frame.shape[1]) / weights.sum(axis=1)
    np.testing.assert_allclose(centroids, expected, rtol=1e-12)
