"""What the tests against a real ROS 2 share."""

import contextlib
import os
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 120  # Only a hang takes this many seconds.
LOSSLESS = f"history=400 subscriber-wait={PATIENCE}000 linger={PATIENCE}000"
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
TYPES = [None, "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]


def environment(**changes):
    """For a program that is not Python."""
    return dict(os.environ, LD_PRELOAD=os.environ.get("NZ_ROS_PRELOAD", ""), **changes)


@contextlib.contextmanager
def running(words, **options):
    options.setdefault("env", environment())
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def launched(line, **options):
    return running(["gst-launch-1.0", *shlex.split(line)], **options)


def finish(process):
    output = process.communicate(timeout=PATIENCE)[0]
    # A depth frame may well be full.
    warnings = output.count("WARNING") - output.count("nearly every pixel was kept")
    assert process.returncode == 0 and warnings == 0, output


def spin_until(node, is_done, process=None):
    deadline = time.monotonic() + PATIENCE
    while not is_done():
        assert time.monotonic() < deadline
        assert not (process and process.poll()), process.stdout.read()
        rclpy.spin_once(node, timeout_sec=0.05)


def listen(node, topic, qos=None):
    """A list that grows while the node spins."""
    clouds = []
    node.create_subscription(PointCloud2, topic, clouds.append, qos or QoSProfile(depth=400))
    return clouds


def diagnostics(node):
    """A list of (level, message, counters) that grows likewise."""
    reports = []

    def note(array):
        (status,) = array.status
        counters = {each.key: int(each.value) for each in status.values}
        reports.append((status.level, status.message, counters))

    node.create_subscription(DiagnosticArray, "/diagnostics", note, 100)
    return reports


def receive(node, line, count, topic="/points", **options):
    """Exactly `count` messages of a pipeline that ends with nzrossink."""
    clouds = listen(node, topic)
    with launched(f"{line} {LOSSLESS}", **options) as process:
        spin_until(node, lambda: len(clouds) >= count, process)
        finish(process)
    rclpy.spin_once(node, timeout_sec=0)
    assert len(clouds) == count
    return clouds


def image_of(pixels, encoding, padding=0):
    rows = np.frombuffer(pixels.tobytes(), "u1").reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    image = Image(height=len(rows), width=pixels.shape[1], step=rows.shape[1], encoding=encoding)
    image.is_bigendian, image.data = int(pixels.dtype.byteorder == ">"), rows.tobytes()
    image.header.frame_id = "eye_optical"
    return image


def info_of(width, height, fx, fy, cx, cy):
    matrix = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1], float)
    return CameraInfo(width=width, height=height, k=matrix, distortion_model="plumb_bob")


def items_of(cloud):
    """By the message's own description."""
    layout = {field.name: (TYPES[field.datatype], field.offset) for field in cloud.fields}
    assert [field.count for field in cloud.fields] == [1] * len(layout)
    assert (cloud.height, cloud.is_bigendian) == (1, False)
    assert len(cloud.data) == cloud.row_step == cloud.width * cloud.point_step
    assert np.dtype(layout).itemsize == cloud.point_step
    return np.frombuffer(bytes(cloud.data), np.dtype(layout))


def xyz_of(cloud):
    items = items_of(cloud)
    return np.stack([items[axis] for axis in "xyz"], 1)


def nanoseconds(stamp):
    return stamp.sec * 10**9 + stamp.nanosec


def pinhole(depth, fx, fy, cx, cy, scale):
    rows, columns = np.nonzero(depth)
    z = depth[rows, columns] * scale
    return np.stack([(columns - cx) * z / fx, (rows - cy) * z / fy, z], 1)


def assert_within_10_microns(got, wanted):
    assert got.shape == wanted.shape
    assert (np.linalg.norm(got - wanted, axis=1) < 1e-5).all()
