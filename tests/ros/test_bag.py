"""nonzero-bag, and the encodings that it shares with the node."""

import io
import struct
import sys
from pathlib import Path

import nonzero
import numpy as np
import pytest
from nonzero import _bag
from nonzero._messages import camera_of
from PIL import Image as Picture
from rclpy.serialization import deserialize_message, serialize_message
from ros_support import (
    ROOT,
    assert_within_10_microns,
    finish,
    image_of,
    info_of,
    items_of,
    launched,
    nanoseconds,
    pinhole,
    xyz_of,
)
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CompressedImage, PointCloud2

STORE = get_typestore(Stores.ROS2_HUMBLE)
GREY = np.random.RandomState(0).randint(0, 100, (6, 8))
RGBA = np.random.RandomState(1).randint(1, 256, (6, 8, 4))
RED, HALF = RGBA[..., 0], np.full((6, 8), 128)
HOLES = np.nan, np.inf, -np.inf


@pytest.fixture
def run(monkeypatch, capsys):
    def run_for_messages(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["nonzero-bag", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            sys.exit(_bag.main())
        messages = capsys.readouterr().err
        assert ending.value.code == status, messages
        return messages

    return run_for_messages


def save_bag(*messages, storage=StoragePlugin.SQLITE3):
    with Writer("bag", version=9, storage_plugin=storage) as bag:
        kind = "sensor_msgs/msg/" + type(messages[0]).__name__
        topic = bag.add_connection("/eye", kind, typestore=STORE)
        for index, message in enumerate(messages):
            bag.write(topic, 500 + index, serialize_message(message))


def compressed(pixels, format, header=b"", codec="PNG"):
    file = io.BytesIO()
    Picture.fromarray(pixels).save(file, codec)
    return CompressedImage(format=format, data=header + file.getvalue())


def expect(samples):
    (record,) = nonzero.read("out.nz")
    assert np.array_equal(record.points.coords, np.argwhere(samples > 0)[:, ::-1])
    assert np.array_equal(record.points.values, samples[samples > 0])


@pytest.mark.parametrize(
    ("encoding", "dtype", "pixels", "samples"),
    [
        ("mono8", "u1", GREY, GREY),
        ("bayer_grbg8", "u1", GREY, GREY),
        ("bayer_rggb16", "<u2", GREY * 9, GREY * 9),
        ("16UC1", ">u2", GREY * 300, GREY * 300),
        ("32FC1", ">f4", GREY / 4, GREY / 4),
        ("32FC1", "<f4", np.choose(GREY % 4, [GREY, *HOLES]), GREY * (GREY % 4 == 0)),
        ("rgb8", "u1", RGBA[..., :3], RED),
        ("bgr8", "u1", RGBA[..., 2::-1], RED),
        ("rgba8", "u1", RGBA, RED),
        ("bgra8", "u1", RGBA[..., [2, 1, 0, 3]], RED),
        ("bgr16", ">u2", RGBA[..., 2::-1] * 200, RED * 200),
        ("yuv422", "u1", np.dstack([HALF, GREY]), GREY),
        ("yuv422_yuy2", "u1", np.dstack([GREY, HALF]), GREY),
        ("nv12", "u1", np.vstack([GREY, HALF[:3]]), GREY),
    ],
)
@pytest.mark.parametrize("padding", [0, 3])
def test_every_encoding_with_any_step(run, encoding, dtype, pixels, samples, padding):
    image = image_of(pixels.astype(dtype), encoding, padding)
    image.height = 6
    save_bag(image)
    run("bag", "-o", "out.nz", *["--channel=red"] * ("rgb" in encoding or encoding[:3] == "bgr"))
    expect(samples)


@pytest.mark.parametrize(
    ("message", "samples"),
    [
        (compressed(GREY.astype("u1"), "png"), GREY),
        (compressed(GREY.astype("i4") * 9000, "tiff", codec="TIFF"), GREY * 9000),
        (compressed((GREY * 300).astype(">u2"), "tiff", codec="TIFF"), GREY * 300),
        (compressed(RGBA[..., :3].astype("u1"), "rgb8; png compressed bgr8"), RED),
        (compressed(GREY.astype("u2") * 300, "16UC1; compressedDepth png", bytes(12)), GREY * 300),
        (
            compressed(GREY.astype("u2"), "32FC1; compressedDepth", struct.pack("<i2f", 0, 90, -8)),
            (GREY > 0) * (90 / (GREY + 8)).astype("f4"),
        ),
    ],
)
def test_compressed_images(run, message, samples):
    save_bag(message)
    run("bag", "--min=0.5", "-o", "out.nz", *["--channel=red"] * ("rgb" in message.format))
    expect(samples)


def test_an_upper_bound_does_not_keep_the_holes_of_a_depth(run):
    save_bag(image_of(np.where(GREY % 2, GREY, np.nan).astype("f4"), "32FC1"))
    run("bag", "--max=50", "-o", "out.nz")
    expect(GREY * (GREY % 2) * (GREY <= 50))


def test_compressed_16_bit_colour_is_refused_whatever_its_label(run):
    png = pytest.importorskip("cv2").imencode(".png", RGBA[..., :3].astype("u2"))[1]
    save_bag(CompressedImage(format="png", data=png.tobytes()))
    assert "16-bit colour" in run("bag", "-o", "out.nz", status=1)


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_file_alone_keeps_its_stamps_and_the_frames_before_a_fault(run, storage):
    images = [image_of(GREY.astype("u1"), "mono8") for _ in range(3)]
    images[0].header.stamp.sec, images[0].header.stamp.nanosec, images[2].step = 1700000000, 7, 9
    save_bag(*images, storage=storage)
    file = next(Path("bag").glob("bag*")).rename(
        Path("moved").with_suffix(".mcap" if storage == StoragePlugin.MCAP else ".db3")
    )
    messages = run("--ids", file, "-o", "out.nz", status=1)
    assert "frame 2 of /eye: a 8x6 mono8 image cannot have a step of 9" in messages
    assert [each.time_ns for each in nonzero.read("out.nz")] == [1700000000 * 10**9 + 7, 501]


def test_two_cameras_are_listed_and_each_gives_its_squares(run):
    bag = ROOT / "tests/cli/awkward/two_cameras.bag"
    topics = [line.split()[0] for line in run(bag, "-o", "out.nz", status=1).splitlines()[1:]]
    assert len(topics) == 2 and not Path("out.nz").exists()
    places = set()
    for topic in topics:
        run(bag, "--topic", topic, "--min=128", "--blobs", "-o", "out.nz")
        records = list(nonzero.read("out.nz"))
        assert np.diff([record.time_ns for record in records]).tolist() == [10**8] * 9
        for (blob,) in (record.blobs for record in records):
            assert blob["area"] == (blob["right"] - blob["left"] + 1) ** 2
            places.add((blob["left"], blob["top"]))
    assert len(places) == 20


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("bag -o out.csv", 2, "nonzero convert"),
        ("out.nz -o new.mcap", 2, "bag's folder"),
        ("bag -o out.nz --intrinsics=1,1,0,0", 2, "only when the input is a .nz"),
        ("bag -o out.nz --min=1 --min=2", 2, "given twice"),
        ("bag -o out.nz --gap=2", 2, "needs --blobs"),
        (
            "bag -o out.nz --topic=ear",
            1,
            "no image topic ear; give --topic with one of these:\n  /eye",
        ),
        ("bag -o out.nz", 1, "no JPEG, PNG or TIFF"),
        ("absent.bag -o out.nz", 1, "absent.bag"),
    ],
)
def test_a_refusal_leaves_the_earlier_output(run, words, status, message):
    save_bag(CompressedImage(format="h264", data=bytes(40)))
    Path("out.nz").write_text("earlier")
    assert message in run(*words.split(), status=status)
    assert Path("out.nz").read_text() == "earlier"


def test_camera_info_with_a_window_binning_and_an_unknown_model():
    info = info_of(640, 480, 500, 400, 320, 240)
    info.binning_x = info.binning_y = 2
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 20, 40, 600, 400
    assert camera_of(info, False) == ({"intrinsics": (250, 200, 150, 100)}, (300, 200))
    info.distortion_model, info.d = "fov", [0.9]
    with pytest.raises(ValueError, match="'fov' is none of"):
        camera_of(info, False)
    info.k[1] = 2
    with pytest.raises(ValueError, match="a skew of 2"):
        camera_of(info, False)


@pytest.mark.parametrize("stage", ["", "! nzblobs shapes=true ids=true"])
def test_a_recording_becomes_a_bag(run, stage, tmp_path):
    depth = np.zeros((3, 48, 64), "<u2")
    depth[0, 5, 7], depth[2, 30, 40], depth[2, 40, 9] = 1000, 2000, 3000
    depth.tofile("depth.raw")
    with launched(
        "filesrc location=depth.raw ! rawvideoparse format=gray16-le width=64 height=48 "
        f"framerate=10/1 ! nzcompact {stage} ! filesink location=run.nz"
    ) as process:
        finish(process)
    (tmp_path / "camera.conf").write_text("intrinsics = 50,51,32,24\ndepth-scale = 0.001\n")
    run("run.nz", "-o", "bag", "--preset", "camera.conf")

    with Reader(tmp_path / "bag") as bag:
        stored = list(bag.messages())
    assert len(stored) == len(depth)
    for index, (connection, time_ns, data) in enumerate(stored):
        cloud = deserialize_message(bytes(data), PointCloud2)
        assert connection.topic == "/points"
        assert time_ns == nanoseconds(cloud.header.stamp) == index * 10**8
        assert_within_10_microns(xyz_of(cloud), pinhole(depth[index], 50, 51, 32, 24, 0.001))
        assert np.array_equal(items_of(cloud)["intensity"], depth[index][depth[index] > 0])
