"""The models of a lens against OpenCV's, and the files that name them."""

from pathlib import Path

import nonzero
import numpy as np
import pytest

INTRINSICS = (300.5, 301, 318.5, 242)
MATRIX = np.array([[300.5, 0, 318.5], [0, 301, 242], [0, 0, 1]])
FOUR = (-0.013, 0.05, -0.0045, 0.0012)
EIGHT = (0.52, -0.27, 0.0007, -0.0002, 0.16, 0.4, -0.25, 0.15)
POINTS = nonzero.compact(np.eye(480, 640, dtype="uint8"), coords="xy")

ROS = """image_width: 640
image_height: 480
camera_name: left
camera_matrix:
  rows: 3
  cols: 3
  data: [300.5, 0., 318.5,
         0., 301, 242, 0, 0, 1]
distortion_model: {model}
distortion_coefficients: {{rows: 1, cols: 4, data: {terms}}}
"""
OPENCV = """%YAML:1.0
{model}
cameraMatrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 3.005e+02, 0., 3.185e+02, 0., 301., 242., 0., 0., 1. ]
Distortion_Coefficients: !!opencv-matrix
   data: {terms}
"""
KALIBR = """cam0:
  camera_model: omni
  intrinsics: [0.8, 833, 830, 373, 253]
cam1:
  camera_model: pinhole
  distortion_coeffs: {terms}
  distortion_model: {model}
  intrinsics: [300.5, 301, 318.5, 242]
  resolution: [640, 480]
"""
ECHOED = """height: 480
width: 640
distortion_model: "{model}"
d: {terms}
k: [[300.5, 0, 318.5], [0, 301, 242], [0, 0, 1]]
---
"""
STEREO = """%YAML:1.0
cameraResolution: [ 640, 480 ]
M1: {{data: [1, 0, 1, 0, 1, 1, 0, 0, 1]}}
D1: {{data: [1, 1, 1, 1, 1]}}
M2: {{data: [300.5, 0.4, 318.5, 0, 301, 242, 0, 0, 1]}}
D2: {{data: {terms}}}
k0: 0.1
"""

needs_libyaml = pytest.mark.skipif(
    not Path(nonzero.__file__).with_name("nonzero").exists(), reason="this build has no libyaml"
)


@pytest.fixture(autouse=True)
def _own_folder(tmpdir):
    with tmpdir.as_cwd():
        yield


@pytest.mark.parametrize(
    ("lens", "terms"),
    [
        ("pinhole", (-0.28, 0.074, 2e-4, 2e-5)),
        ("pinhole", (0.26, -0.095, -0.005, 0.003, 0.116)),
        (None, EIGHT),
        ("fisheye", FOUR),
        ("fisheye", (0, 0, 0, 0)),
    ],
)
def test_rays_project_back_by_opencv(lens, terms):
    cv2 = pytest.importorskip("cv2")
    frame = np.zeros((480, 640), "uint8")
    frame[::7, ::7] = frame[-1] = 1
    points = nonzero.compact(frame, coords="xy")
    rays = nonzero.Geometry(intrinsics=INTRINSICS, distortion=terms, lens=lens).convert(points)
    project = (cv2.fisheye if lens == "fisheye" else cv2).projectPoints
    origin = np.zeros(3)
    seen = project(rays.astype(float)[None], origin, origin, MATRIX, np.array(terms, float))[0]
    assert np.abs(seen.reshape(-1, 2) - points.coords).max() < 0.001


def test_a_root_and_a_pole_that_nearly_cancel_do_not_end_the_lens():
    """(1 + s / 5) (1 - s) / (1 - 1.000001 s), where s is the squared radius."""
    points = nonzero.compact(np.eye(2, 640, 638, dtype="uint8"), coords="xy")
    ratio, plain = (
        nonzero.Geometry(intrinsics=(300, 300, 0, 0), distortion=terms).convert(points)
        for terms in [(-0.8, -0.2, 0, 0, 0, -1.000001, 0, 0), (0.2, 0, 0, 0, 0)]
    )
    assert (plain[:, 0] > 1.2).all()
    np.testing.assert_allclose(ratio, plain, 1e-5)


def test_a_fisheye_has_no_ray_beyond_a_right_angle():
    points = nonzero.compact(np.ones((1, 200), "uint8"), coords="xy")
    rays = nonzero.Geometry(intrinsics=(100, 100, 0, 0), lens="fisheye").convert(points)
    np.testing.assert_allclose(np.arctan(rays[:156, 0]), np.arange(156) / 100, atol=1e-6)
    assert np.isnan(rays[157:]).all()


@needs_libyaml
@pytest.mark.parametrize(
    ("text", "model", "terms", "lens", "camera"),
    [
        (ROS, "plumb_bob", (*FOUR, 0.01), "pinhole", ":left"),
        (ROS, "rational_polynomial", EIGHT, "pinhole", ""),
        (ROS.replace("distortion_model", "camera_model"), "plumb_bob", FOUR, "pinhole", ""),
        (ECHOED, "equidistant", (*FOUR, 0), "fisheye", ""),
        (OPENCV, "---", (*EIGHT, 0, 0, 0, 0, 0, 0), "pinhole", ""),
        (OPENCV, "dist: 2.5\nfisheye_model: 1", FOUR, "fisheye", ""),
        (STEREO, "", EIGHT, "pinhole", ":2"),
        (STEREO.replace("M2", "K_left").replace("D2", "D_left"), "", EIGHT, "pinhole", ":left"),
        (OPENCV.replace("cameraMatrix", "mtx"), "DistModel: fisheye", FOUR, "fisheye", ""),
        (KALIBR, "radtan", FOUR, "pinhole", ":cam1"),
        (KALIBR, "equidistant", FOUR, "fisheye", ":cam1"),
        (KALIBR[KALIBR.index("cam1") :], "none", (), "pinhole", ""),
    ],
)
def test_a_file_gives_what_its_numbers_do(text, model, terms, lens, camera):
    distortion = terms[: 4 if lens == "fisheye" else 8] or None
    wanted = nonzero.Geometry(intrinsics=INTRINSICS, distortion=distortion, lens=lens)
    Path("rig").mkdir()
    Path("rig/camera.conf").write_text(f"calibration = a:b.yaml{camera}\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        Path("rig/a:b.yaml").write_text(text.format(model=model, terms=list(terms)), encoding)
        for settings in (
            {"calibration": "rig/a:b.yaml" + camera},
            {"preset_file": "rig/camera.conf"},
        ):
            rays = nonzero.Geometry(**settings).convert(POINTS)
            assert np.array_equal(rays, wanted.convert(POINTS))


@needs_libyaml
@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        (KALIBR, "a", "one of its cameras: cam0, cam1"),
        (KALIBR, "a:cam2", "one of its cameras: cam0, cam1"),
        (KALIBR, "a:cam0", "camera_model is 'omni'"),
        (KALIBR.replace("{model}", "fov"), "a:cam1", "distortion_model is 'fov'"),
        (
            KALIBR.replace("640, 480", "1280, 960"),
            "a:cam1",
            "for 1280x960, but the frame is 640x480",
        ),
        (STEREO, "a", "one of its cameras: 1, 2$"),
        (STEREO.replace("640", "800"), "a:1", "for 800x480, but the frame is 640x480"),
        (STEREO.replace("0.4", "1.3"), "a:2", "a skew of 1.3"),
        (OPENCV.replace("{model}", "xi: 1.2"), "a", "omnidirectional"),
        (ROS, "a:right", "leave out :right"),
        (ROS, "b", "'b': No such file"),
        (ROS.replace("camera_matrix", "matrix"), "a", "camera_matrix is missing"),
        (ROS.replace("coefficients", "coefficents"), "a", "distortion_coefficients is missing"),
        (ROS.replace("image_height", "rows"), "a", "image_height is missing"),
        (ROS.replace("300.5", "300,5"), "a", "camera_matrix must be"),
        (ROS.replace("301", ".nan"), "a", "line 8 has '.nan'"),
        (ROS.replace("300.5", "0"), "a", "FX and FY must be above 0"),
        (ROS.replace("{terms}", str([0.1] * 12)), "a", "12 terms"),
        (ROS.replace("{terms}", str([0] * 15)), "a", "too many numbers"),
        (ROS.replace("{terms}", "&self [*self]"), "a", "in place of a number"),
        (ROS.replace("1]", "1"), "a", "is not YAML"),
        (OPENCV.replace("{model}", ""), "a", "set lens to pinhole"),
        ("", "a", "not the YAML of ROS"),
    ],
)
def test_a_fault_in_a_file_is_named(text, name, words):
    Path("a").write_text(text.format(model="radtan", terms=list(FOUR)))
    with pytest.raises(ValueError, match=words):
        nonzero.Geometry(calibration=name).convert(POINTS)


@needs_libyaml
def test_lens_completes_a_file_but_cannot_contradict_it():
    Path("a").write_text(OPENCV.format(model="", terms=list(FOUR)))
    Path("b").write_text(ROS.format(model="equidistant", terms=list(FOUR)))
    a, b = (nonzero.Geometry(calibration=name, lens="fisheye").convert(POINTS) for name in "ab")
    assert np.array_equal(a, b)
    with pytest.raises(ValueError, match="names the other model"):
        nonzero.Geometry(calibration="b", lens="pinhole")
