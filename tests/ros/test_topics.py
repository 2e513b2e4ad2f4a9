"""From gst-launch-1.0 to an rclpy subscriber, value for value."""

import ctypes
import os
import re
import signal
import sys
import time
from pathlib import Path

import nonzero
import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from ros_support import (
    LOSSLESS,
    OK,
    PATIENCE,
    ROOT,
    WARN,
    assert_within_10_microns,
    diagnostics,
    finish,
    items_of,
    launched,
    listen,
    nanoseconds,
    pinhole,
    receive,
    running,
    spin_until,
    xyz_of,
)
from rosgraph_msgs.msg import Clock

GREY = "video/x-raw,format=GRAY8,width=160,height=120"
CAMERA = f"videotestsrc is-live=true pattern=ball ! {GREY} ! nzcompact min=128"
TUM = (525, 525, 319.5, 239.5, 0.0002)


def test_depth_frames_become_metres_and_an_empty_one_is_published(node):
    depth = np.random.RandomState(0).randint(0, 65536, (3, 480, 640)).astype("<u2")
    depth[1] = depth[2, :400] = 0
    depth.tofile("depth.raw")
    Path("camera.conf").write_text("intrinsics = 525,525,319.5,239.5\ndepth-scale = 1\n")
    before = time.time_ns()
    clouds = receive(
        node,
        "filesrc location=depth.raw ! rawvideoparse format=gray16-le width=640 height=480 "
        "! nzcompact ! nzrossink preset-file=camera.conf depth-scale=0.0002 frame-id=eye",
        len(depth),
    )
    for cloud, frame in zip(clouds, depth):
        assert_within_10_microns(xyz_of(cloud), pinhole(frame, *TUM))
        assert np.array_equal(items_of(cloud)["intensity"], frame[frame != 0])
        assert cloud.header.frame_id == "eye" and cloud.is_dense
        assert before <= nanoseconds(cloud.header.stamp) <= time.time_ns()


def test_a_real_depth_frame(node):
    path = Path(os.environ["NZ_SHARED"], "data", "depth_16bit.png")
    if not path.exists():
        pytest.skip("there is no shared data")
    Path("depth.png").symlink_to(path)
    (cloud,) = receive(
        node,
        "filesrc location=depth.png ! pngdec ! tee name=t ! queue ! filesink location=depth.raw "
        "t. ! queue ! nzcompact ! nzrossink intrinsics=525,525,319.5,239.5 depth-scale=0.0002",
        1,
    )
    assert cloud.width == 248250
    depth = np.fromfile("depth.raw", ">u2").reshape(480, 640)
    assert_within_10_microns(xyz_of(cloud), pinhole(depth, *TUM))


def test_a_moving_ball_for_300_frames(node):
    clouds = receive(
        node,
        f"videotestsrc is-live=true pattern=ball num-buffers=300 ! {GREY},framerate=30/1 "
        "! tee name=t ! queue ! filesink location=ball.raw async=false "
        "t. ! nzcompact min=128 ! nzblobs shapes=true ! nzrossink",
        300,
    )
    frames = np.fromfile("ball.raw", "u1").reshape(300, 120, 160)
    for cloud, frame in zip(clouds, frames):
        (ball,) = items_of(cloud)
        rows, columns = np.nonzero(frame >= 128)
        values = frame[rows, columns]
        centre = np.average([columns, rows], 1, values)
        np.testing.assert_allclose([ball["pixel_x"], ball["pixel_y"]], centre, 1e-12)
        np.testing.assert_allclose(xyz_of(cloud)[0], [*centre, 0], 1e-6)
        assert ball["intensity"] == np.float32(values.mean())
        blobs = nonzero.blobs(np.where(frame >= 128, frame, 0), shapes=True)
        for name in set(blobs.values.dtype.names) - {"x", "y"}:
            assert ball[name] == blobs[name][0]
    assert len({tuple(xyz_of(cloud)[0]) for cloud in clouds}) > 250

    # The frames are 1/30 s apart by their own times, however late each was published.
    steps = np.diff([nanoseconds(cloud.header.stamp) for cloud in clouds])
    assert np.median(np.abs(steps - 1e9 / 30)) < 1e4


def test_blobs_become_undistorted_bearings(node):
    frame = np.zeros((120, 160), "u1")
    frame[10:14, 20:24] = frame[100:103, 140:150] = 200
    frame.tofile("frame.raw")
    settings = {"intrinsics": "150,151,80,60", "distortion": "-0.2,0.05,0.001,0.002,0"}
    (cloud,) = receive(
        node,
        "filesrc location=frame.raw ! rawvideoparse format=gray8 width=160 height=120 ! nzcompact "
        "! nzblobs ! nzrossink intrinsics={intrinsics} distortion={distortion}".format(**settings),
        1,
    )
    assert np.array_equal(xyz_of(cloud), nonzero.Geometry(**settings).convert(nonzero.blobs(frame)))


def test_by_default_both_kinds_of_subscriber_are_served(node):
    reliable, clouds = listen(node, "/points"), listen(node, "/points", qos_profile_sensor_data)
    with launched(f"{CAMERA} ! nzrossink") as process:
        spin_until(node, lambda: reliable and clouds, process)
    assert clouds[0].header.frame_id == "camera_optical" and clouds[0].width > 0


def test_diagnostics_warn_while_lists_are_truncated(node):
    reports = diagnostics(node)
    with launched(
        f"concat name=c ! nzcompact min=128 capacity=9 ! nzrossink subscriber-wait={PATIENCE}000 "
        f"topic=seen videotestsrc pattern=white num-buffers=45 ! {GREY} ! c. "
        f"videotestsrc pattern=black ! {GREY} ! c."
    ) as process:
        listen(node, "/seen")
        spin_until(node, lambda: reports and reports[-1][:2] == (OK, "OK"), process)
        spin_until(node, lambda: reports[-1][0] == OK and reports[-1][2]["truncated"], process)
    counts = reports[-1][2]
    assert WARN in [level for level, _, _ in reports]
    assert (counts["truncated"], counts["dropped"], counts["frames-lost"]) == (45, 0, 0)


@pytest.mark.parametrize(
    ("properties", "topic"),
    [
        ("namespace=robot node-name=eye topic=~/spots", "/robot/eye/spots"),
        ("ros-args='-r __ns:=/left -r points:=markers'", "/left/markers"),
    ],
)
def test_namespaces_and_remapping(node, properties, topic):
    receive(
        node, f"videotestsrc num-buffers=2 ! {GREY} ! nzcompact ! nzrossink {properties}", 2, topic
    )


def test_the_domain_is_the_environments(node):
    listen(node, "/points")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", "7")
        line = (
            "videotestsrc num-buffers=1 ! nzcompact ! nzrossink reliable=true subscriber-wait=5000"
        )
        with launched(line) as process:
            assert "no subscriber came" in process.communicate(timeout=PATIENCE)[0]


def test_simulated_time(node):
    clouds, clock = listen(node, "/points"), node.create_publisher(Clock, "/clock", 1)
    now = Clock()
    now.clock.sec, now.clock.nanosec = 12, 34
    node.create_timer(0.05, lambda: clock.publish(now))
    with launched(f"{CAMERA} ! nzrossink use-sim-time=true {LOSSLESS}") as process:
        spin_until(node, lambda: clouds and clouds[-1].header.stamp == now.clock, process)
    assert {nanoseconds(cloud.header.stamp) for cloud in clouds} <= {0, nanoseconds(now.clock)}


FREEZES = """
import os, signal, rclpy
from sensor_msgs.msg import PointCloud2
rclpy.init()
node = rclpy.create_node("frozen")
node.create_subscription(PointCloud2, "points", lambda _: os.kill(os.getpid(), signal.SIGSTOP), 1)
rclpy.spin(node)
"""


def test_a_frozen_reliable_subscriber_does_not_stop_the_camera():
    line = (
        f"videotestsrc is-live=true pattern=white num-buffers=90 ! {GREY} ! nzcompact "
        f"! nzrossink subscriber-wait={PATIENCE}000 linger=0"
    )
    with running([sys.executable, "-c", FREEZES], env=None) as frozen, launched(line) as process:
        assert os.WSTOPSIG(os.waitpid(frozen.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
        output = process.communicate(timeout=PATIENCE)[0]
        assert process.returncode == 0 and "Got EOS" in output, output


def test_it_shares_a_process_with_the_applications_node(node):
    gst = ctypes.CDLL("libgstreamer-1.0.so.0")
    gst.gst_parse_launch.restype = ctypes.c_void_p
    null, playing = 1, 4
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GST_REGISTRY_FORK", "no")
        gst.gst_init(None, None)
    left, right = listen(node, "/left"), listen(node, "/right")
    line = " ".join(
        f"{CAMERA} ! nzrossink node-name={name} topic={name} {LOSSLESS}"
        for name in ("left", "right")
    )
    pipeline = ctypes.c_void_p(gst.gst_parse_launch(line.encode(), None))
    for _ in range(2):
        del left[:], right[:]
        assert gst.gst_element_set_state(pipeline, playing)
        spin_until(node, lambda: len(left) > 5 and len(right) > 5)
        gst.gst_element_set_state(pipeline, null)
        spin_until(node, lambda: node.count_publishers("/left") == 0)
    gst.gst_object_unref(pipeline)

    # The application's node outlives ours.
    receive(node, f"videotestsrc num-buffers=1 ! {GREY} ! nzcompact ! nzrossink", 1)


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ("topic=9lives", "topic '9lives'"),
        ("node-name=a/b", "node-name 'a/b'"),
        ("namespace=a-b", "namespace 'a-b'"),
        ("ros-args='-r nothing'", "ros-args '-r nothing'"),
        ("ros-args=--loud", "does not know '--loud'"),
        ("ros-args='-- -r a:=b'", "ros-args has --,"),
        ("ros-args='-p use_sim_time:=true'", "use-sim-time"),
    ],
)
def test_bad_names_are_refused(properties, words):
    with launched(f"videotestsrc num-buffers=1 ! nzcompact ! nzrossink {properties}") as process:
        output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode > 0 and words in output, output


def manual_lines():
    pages = "".join((ROOT / page).read_text() for page in ("README.md", "docs/guide/robots.md"))
    return re.findall(r"(?m)^gst-launch-1.0 (.*nzrossink.*)", pages.replace("\\\n", " "))


def test_the_manual_names_every_property():
    with running(["gst-inspect-1.0", "nzrossink"]) as own, running(
        ["gst-inspect-1.0", "fakesink"]
    ) as other:
        ours, common = (
            set(re.findall(r"(?m)^  ([a-z-]+) *:", each.stdout.read())) for each in (own, other)
        )
    page = (ROOT / "docs/guide/robots.md").read_text()
    assert "topic" in ours
    assert [name for name in ours - common if f"`{name}`" not in page] == []


def test_the_manuals_pipelines_publish(node):
    """A generated picture stands in for each camera."""
    with launched(
        "videotestsrc num-buffers=1 ! nzcompact min=200 ! filesink location=run.nz"
    ) as made:
        finish(made)
    assert manual_lines()
    for line in manual_lines():
        generated = re.sub(r"nzv4l2src[^!]*", "videotestsrc num-buffers=1 ", line)
        topic = "/" + "/".join(re.findall(r"(?:namespace|topic)=/?(\w+)", line) or ["points"])
        receive(node, generated, 1, topic)
