"""Geometry, against the pinhole model and OpenCV."""

import os
import subprocess
import sys
from pathlib import Path

import nonzero
import numpy as np
import pytest
from support import ROOT, compact, put, same, sparse

FX, FY, CX, CY = INTRINSICS = (517.3, 516.5, 318.6, 255.3)
MATRIX = np.array([[FX, 0, CX], [0, FY, CY], [0, 0, 1]])
METRES = {"intrinsics": INTRINSICS, "depth_scale": 1 / 5000}
LENSES = [(0.2624, -0.9531, -0.0054, 0.0026, 1.1633), (-0.2834, 0.0740, 0.0002, 0.00002, 0)]


def pinhole(depth):
    rows, columns = np.nonzero(depth)
    z = depth[rows, columns] / 5000
    return np.stack([(columns - CX) * z / FX, (rows - CY) * z / FY, z], 1)


def millimetres_apart(got, wanted):
    assert got.shape == wanted.shape and got.dtype == "float32"
    return 1000 * np.linalg.norm(got - wanted, axis=1).max()


@pytest.mark.parametrize("coords", ["xy", "index"])
@pytest.mark.parametrize("dtype", ["uint16", "int32", "float32", "float64"])
def test_depths_follow_the_pinhole_model(side, coords, dtype):
    depth = (sparse((260, 320), "int32") * 661).astype(dtype)
    where = "host" if dtype == "float64" else side
    xyz = nonzero.Geometry(**METRES).convert(compact(put(depth, where), coords=coords))
    assert millimetres_apart(xyz, pinhole(depth.astype(float))) < 0.01


def test_a_real_depth_frame():
    cv2 = pytest.importorskip("cv2")
    path = Path(os.environ.get("NZ_SHARED", ""), "data", "depth_16bit.png")
    if not path.exists():
        pytest.skip("there is no shared data")
    depth = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    xyz = nonzero.Geometry(**METRES).convert(compact(depth, coords="xy"))
    assert len(xyz) == 248250
    assert millimetres_apart(xyz, pinhole(depth)) < 0.01


@pytest.mark.parametrize("lens", LENSES)
def test_bearings_are_those_of_opencv(lens):
    cv2 = pytest.importorskip("cv2")
    frame = np.zeros((480, 640), "uint8")
    frame[::9, ::9] = frame[-1] = 1
    points = compact(frame, coords="xy")
    geometry = nonzero.Geometry(intrinsics=INTRINSICS, distortion=np.array([lens]))
    xyz = geometry.convert(points)

    # By default OpenCV stops after five rounds, short of the answer in the corners.
    given = (points.coords.astype(float)[:, None], MATRIX, np.array(lens))
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    wanted = undistort(*given, R=np.eye(3), P=np.eye(3), criteria=(cv2.TERM_CRITERIA_COUNT, 200, 0))
    assert np.abs(xyz[:, :2] - wanted[:, 0]).max() * FX < 0.001
    assert (xyz[:, 2] == 1).all() and geometry.units == "bearings"


def test_a_blob_is_the_mean_of_its_points():
    depth = np.zeros((260, 320), "uint16")
    depth[10:20, 30:45] = np.random.RandomState(0).randint(4000, 9000, (10, 15))
    xyz = nonzero.Geometry(**METRES).convert(nonzero.blobs(depth))
    assert millimetres_apart(xyz, pinhole(depth).mean(0, keepdims=True)) < 0.01


def test_a_preset_gives_what_keywords_do_not():
    Path("camera.conf").write_text("min = 3\nintrinsics = 2, 4, 1.5, 0\ndepth-scale = 1/10\n")
    points = compact(np.array([[0, 0, 0], [0, 0, 40]], "uint8"), coords="xy")
    same(nonzero.Geometry(preset_file="camera.conf").convert(points), [[1, 1, 4]])
    bearings = nonzero.Geometry(preset_file="camera.conf", depth_scale=0, distortion=None)
    same(bearings.convert(points), [[0.25, 0.25, 1]])
    same(nonzero.Geometry().convert(points), [[2, 1, 0]])


def test_out_is_filled_in_place():
    depth = sparse((260, 320), "uint16")
    geometry, points = nonzero.Geometry(**METRES), compact(depth, coords="xy")
    cloud = np.full((depth.size, 4), 7, "float32")
    xyz = geometry.convert(points, out=cloud[:, :3])
    same(xyz, geometry.convert(points))
    assert np.shares_memory(xyz, cloud)
    assert (cloud[:, 3] == 7).all() and (cloud[len(points) :] == 7).all()


def test_empty_lists():
    black = np.zeros((260, 320), "uint8")
    for items in (compact(black, coords="xy"), nonzero.blobs(black)):
        assert nonzero.Geometry(**METRES).convert(items).shape == (0, 3)


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"intrinsics": MATRIX}, ValueError, "FX,FY,CX,CY"),
        ({"intrinsics": "1,1,1,1\0"}, ValueError, "null character"),
        ({"intrinsics": {}}, TypeError, "FX,FY,CX,CY"),
        ({"depth_scale": 0.001}, ValueError, "needs intrinsics"),
        ({"intrinsic": INTRINSICS}, TypeError, "did you mean 'intrinsics'"),
    ],
)
def test_bad_settings(settings, error, words):
    with pytest.raises(error, match=words):
        nonzero.Geometry(**settings)


def test_bad_arguments():
    frame, convert = np.ones((2, 2), "uint8"), nonzero.Geometry(**METRES).convert
    points, room = compact(frame, coords="xy"), np.zeros((4, 3), "float32")
    fixed = np.frombuffer(room.tobytes(), "float32").reshape(4, 3)
    for items, out, error, words in [
        (frame, None, TypeError, "Points or Blobs"),
        (compact(frame), None, ValueError, "no coordinates"),
        (points, np.zeros((4, 3)), TypeError, "float32"),
        (points, room[:3], ValueError, "at least 4"),
        (points, room[::-1], ValueError, "side by side"),
        (points, np.asfortranarray(room), ValueError, "side by side"),
        (points, fixed, ValueError, "writable"),
    ]:
        with pytest.raises(error, match=words):
            convert(items, out=out)


def test_the_benchmark_runs_and_its_peers_agree():
    np.save("depth.npy", sparse((240, 320), "uint16") * 300)
    words = [sys.executable, str(ROOT / "tests/bench/geometry.py"), "depth.npy", "--rounds", "1"]
    assert b"Times faster" in subprocess.check_output(words)


def test_a_principal_point_outside_the_frame_is_refused():
    points = compact(sparse((144, 256), "uint16"), coords="xy")
    for items in (points, nonzero.blobs(points)):
        with pytest.raises(ValueError, match="outside the 256x144 frame"):
            nonzero.Geometry(**METRES).convert(items)
