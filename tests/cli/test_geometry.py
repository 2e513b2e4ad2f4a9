"""Metres and bearings in the command's outputs, and .ply clouds."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import HANG_SECONDS, command_line, refusal, rows, run
from record_spec import encode, sample_record
from waiting import feed, running

DEPTH = b"P5 3 2 65535\n" + np.array([[0, 0, 0], [1000, 0, 2000]], ">u2").tobytes()
LENS = "--intrinsics=4,2,1,0"
METRES = LENS, "--depth-scale=0.001"
PLY_TYPES = {"float": "<f4", "double": "<f8", "ushort": "<u2", "uint": "<u4"}


@pytest.fixture(autouse=True)
def _frame(_own_folder):
    Path("a.pgm").write_bytes(DEPTH)


def read_ply(path):
    header, body = Path(path).read_bytes().split(b"end_header\n", 1)
    magic, encoding, element, *properties = header.decode().splitlines()
    assert (magic, encoding) == ("ply", "format binary_little_endian 1.0")
    fields = [(name, PLY_TYPES[kind]) for _, kind, name in map(str.split, properties)]
    vertices = np.frombuffer(body, fields)
    assert element == f"element vertex {len(vertices)}"
    return vertices


def test_columns_of_metres_and_of_bearings():
    assert run("replay", "a.pgm", *METRES, "-o", "-").stdout == (
        "frame,x,y,value,x_m,y_m,z_m\n0,0,1,1000,-0.25,0.5,1.0\n0,2,1,2000,0.5,1.0,2.0\n"
    )
    assert run("replay", "a.pgm", LENS, "--coords=index", "-o", "-").stdout == (
        "frame,index,value,bearing_x,bearing_y\n0,3,1000,-0.25,0.5\n0,5,2000,0.25,0.5\n"
    )


@pytest.mark.parametrize("centre", ["3.5,1", "1,2.5", "-1,1", "1,-1"])
@pytest.mark.parametrize("items", [[], ["--blobs"], ["--min=9999"]])
def test_a_calibration_for_another_size_is_refused(centre, items):
    said = refusal("replay", "a.pgm", f"--intrinsics=4,2,{centre}", *items, "-o", "out.ply")
    assert f"principal point at {centre}, outside the 3x2 frame" in said
    assert not Path("out.ply").exists()


def test_a_calibration_file_gives_the_same_columns():
    Path("a.yaml").write_text("cam0: {intrinsics: [4, 2, 1, 0], D: [], resolution: [3, 2]}")
    result = run("replay", "a.pgm", "--calibration=a.yaml:cam0", "-o", "-", status=None)
    if "libyaml-dev" in result.stderr:
        pytest.skip("this build has no libyaml")
    assert result.stdout == run("replay", "a.pgm", LENS, "-o", "-").stdout
    words = ["replay", "a.pgm", "--calibration=a.yaml:cam0", "--format=csv", "-o", "a.yaml"]
    assert "overwrite an input" in refusal(*words)


def test_distortion_bends_the_rays():
    text = run("replay", "a.pgm", LENS, "--distortion=0.2,0,0,0,0", "-o", "-").stdout
    x, y = rows(text)[1][4:]
    assert np.array([x, y]) * (1 + 0.2 * (x * x + y * y)) == pytest.approx([0.25, 0.5], abs=1e-6)


@pytest.mark.parametrize("items", [[], ["--blobs"], ["--blobs", "--shapes"]])
def test_every_format_from_replay_and_from_convert(items):
    run("replay", "a.pgm", *items, "-o", "a.nz")
    for source in (["replay", "a.pgm", *items], ["convert", "a.nz"]):
        for extension in ("jsonl", "npz", "npy", "ply"):
            run(*source, *METRES, "-o", "out." + extension)
        tables = json.loads(Path("out.jsonl").read_text()), np.load("out.npz"), np.load("out.npy")
        cloud = read_ply("out.ply")
        for axis, expected in {"x": [-0.25, 0.5], "y": [0.5, 1], "z": [1, 2]}.items():
            assert [list(table[axis + "_m"]) for table in tables] == [expected] * 3
            assert cloud[axis].tolist() == expected
        assert cloud["intensity"].tolist() == [1000, 2000]
        assert len(cloud.dtype) == 5 + 13 * ("--blobs" in items) + 19 * ("--shapes" in items)
        assert not items or cloud["pixel_x"].tolist() == [0, 2]


def test_a_cloud_joins_frames_and_leaves_out_what_has_no_place():
    Path("two.pgm").write_bytes(DEPTH * 2)
    said = run("replay", "two.pgm", "--min=0", *METRES, "-o", "out.ply").stderr
    assert "leaves out 8 " in said
    assert read_ply("out.ply")[["z", "frame"]].tolist() == [(1, 0), (2, 0), (1, 1), (2, 1)]
    assert "nan,nan,nan" in run("replay", "a.pgm", "--min=0", *METRES, "-o", "-").stdout


def test_a_cloud_of_nothing_and_one_in_pixels():
    run("replay", "a.pgm", "--min=5000", *METRES, "-o", "out.ply")
    assert len(read_ply("out.ply")) == 0
    run("replay", "a.pgm", "-o", "out.ply")
    assert read_ply("out.ply")[["x", "y", "z"]].tolist() == [(0, 1, 0), (2, 1, 0)]


def test_an_interrupt_leaves_a_whole_cloud():
    words = command_line("convert", "-", *METRES, "-o", "out.ply")
    with running(words, stderr=subprocess.DEVNULL) as child:
        feed(child, sample_record(0, 5000) * 60)  # More than a pipe holds, so it is at work.
        child.send_signal(signal.SIGINT)
        assert child.wait(HANG_SECONDS) == 0
    assert len(read_ply("out.ply")) == 300000


def test_a_larger_frame_gets_more_room():
    small = encode(np.uint8([1]), xy=[(0, 0)], width=1, height=1)
    run("convert", "-", *METRES, "-o", "out.ply", input=small + sample_record(1, 9000))
    assert len(read_ply("out.ply")) == 9001


@pytest.mark.parametrize(
    "flags, status, cause",
    [
        ([LENS, "-o", "out.nz"], 2, "--intrinsics would be lost"),
        (["--depth-scale=1", "--format=nz", "-o", "-"], 2, "--depth-scale would be lost"),
        ([LENS], 2, "needs --output"),
        (["--depth-scale=1", "-o", "out.csv"], 2, "needs intrinsics"),
        ([LENS, "--coords=none", "-o", "out.csv"], 1, "no coordinates"),
        ([*METRES, "--reference=local", "--value=signal", "-o", "out.ply"], 1, "differences"),
        ([*METRES, "--reference=local", "--value=signal", "--blobs", "-o", "-"], 1, "differences"),
    ],
)
def test_refusals(flags, status, cause):
    assert cause in refusal("replay", "a.pgm", *flags, status=status)
    assert not list(Path().glob("out.*"))


def test_a_preset_holds_the_calibration_and_a_recording_says_that_it_cannot():
    Path("camera.conf").write_text("intrinsics = 4,2,1,0\n")
    assert "bearing_x" in run("replay", "a.pgm", "--preset-file=camera.conf", "-o", "-").stdout
    assert "not applied" in run("replay", "a.pgm", "--preset-file=camera.conf", "-o", "a.nz").stderr
    assert "would be lost" in refusal("convert", "a.nz", LENS, "-o", "b.nz", status=2)


def test_a_real_depth_frame_follows_the_pinhole_model(recordings):
    camera = "--intrinsics=525,525,319.5,239.5", "--depth-scale=1/5000"
    run("replay", recordings / "depth_16bit.png", "-o", "pixels.npy")
    run("replay", recordings / "depth_16bit.png", *camera, "-o", "out.ply")
    pixels, cloud = np.load("pixels.npy"), read_ply("out.ply")
    z = pixels["value"] / 5000
    model = {"x": (pixels["x"] - 319.5) * z / 525, "y": (pixels["y"] - 239.5) * z / 525, "z": z}
    assert len(cloud) == 248250
    assert max(abs(cloud[axis] - model[axis]).max() for axis in "xyz") < 1e-5
