"""The node, between a driver and a subscriber that are both this process."""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path

import nonzero
import numpy as np
import pytest
import rclpy
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from ros_support import (
    ERROR,
    PATIENCE,
    ROOT,
    WARN,
    assert_within_10_microns,
    diagnostics,
    image_of,
    info_of,
    items_of,
    listen,
    pinhole,
    running,
    spin_until,
    xyz_of,
)
from sensor_msgs.msg import CameraInfo, Image

NODE = [sys.executable, ROOT / "plugins/ros/node", "--ros-args"]


class Rig:
    def __init__(self, node, process, topic, qos):
        self.node, self.process, self.clouds = node, process, listen(node, "/points")
        self.images = node.create_publisher(Image, topic, qos)
        self.client = AsyncParameterClient(node, "nonzero")
        self.wait(lambda: self.images.get_subscription_count() and node.count_publishers("/points"))

    def wait(self, is_done):
        spin_until(self.node, is_done, self.process)

    def answer(self, image):
        """The image is sent again until it is answered, since discovery may be half done."""
        image.header.stamp.sec += 1
        timer = self.node.create_timer(0.2, lambda: self.images.publish(image))
        self.wait(lambda: self.clouds and self.clouds[-1].header == image.header)
        self.node.destroy_timer(timer)
        return self.clouds[-1]

    def set(self, name, value):
        assert self.client.wait_for_services(PATIENCE)
        answer = self.client.set_parameters([Parameter(name, value=value)])
        rclpy.spin_until_future_complete(self.node, answer, timeout_sec=PATIENCE)
        return answer.result().results[0]


@contextlib.contextmanager
def started(node, *parameters, topic="/eye/image_raw", qos=10):
    words = [word for parameter in parameters for word in ("-p", parameter)]
    with running([*NODE, "-r", f"image:={topic}", *words], env=None) as process:
        yield Rig(node, process, topic, qos)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=PATIENCE)[0]
        assert process.returncode == 0 and "Traceback" not in output, output


def test_a_real_depth_frame_comes_back_as_metres_60_times(node):
    cv2 = pytest.importorskip("cv2")
    path = Path(os.environ["NZ_SHARED"], "data", "depth_16bit.png")
    if not path.exists():
        pytest.skip("there is no shared data")
    depth = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    infos, image = (
        node.create_publisher(CameraInfo, "/eye/camera_info", 10),
        image_of(depth, "16UC1"),
    )
    with started(node) as rig:
        rig.wait(infos.get_subscription_count)
        infos.publish(info_of(640, 480, 525, 525, 319.5, 239.5))
        rig.answer(image)
        for second in range(100, 160):
            image.header.stamp.sec = second
            rig.images.publish(image)
            time.sleep(1 / 30)
            # On a busy machine, stay within the depth of the QoS.
            rig.wait(lambda sent=second: sent < 104 or rig.clouds[-1].header.stamp.sec >= sent - 4)
        rig.wait(lambda: rig.clouds[-1].header == image.header)
    assert [cloud.header.stamp.sec for cloud in rig.clouds[-60:]] == list(range(100, 160))
    assert all(cloud.data == rig.clouds[0].data and cloud.is_dense for cloud in rig.clouds)
    assert_within_10_microns(xyz_of(rig.clouds[0]), pinhole(depth, 525, 525, 319.5, 239.5, 0.001))


def test_coloured_balls_from_a_best_effort_driver_keep_their_classes_and_ids(node):
    classes = "classes:='red=170:10/100:255/100:255,blue=110:130/100:255/100:255'"
    rows, columns = np.ogrid[:60, :100]
    image = image_of(np.zeros((60, 100, 3), "u1"), "bgr8")
    with started(node, classes, "ids:=true", qos=qos_profile_sensor_data) as rig:
        assert rig.answer(image).width == 0
        for step in range(12):
            frame = np.full((60, 100, 3), 90, "u1")
            frame[np.hypot(columns - 20 - 3 * step, rows - 20) < 6] = 0, 0, 255
            frame[np.hypot(columns - 70 + 3 * step, rows - 40) < 6] = 255, 0, 0
            image.data = frame.tobytes()
            balls = items_of(rig.answer(image))[["class", "id", "x", "pixel_y"]].tolist()
            assert step < 2 or balls == [(1, 1, 20 + 3 * step, 20), (2, 2, 70 - 3 * step, 40)]


def test_parameters_change_the_result_and_losses_are_reported(node):
    frame = np.random.RandomState(0).randint(0, 256, (12, 17)).astype("u1")
    image, reports = image_of(frame, "mono8"), diagnostics(node)

    def expect(least):
        wanted = [(x, y, 0, frame[y, x]) for y, x in zip(*np.nonzero(frame >= least))]
        assert items_of(rig.answer(image)).tolist() == wanted

    with started(node, "min:=200", "max:=255.0") as rig:
        expect(200)
        assert rig.set("min", 99.5).successful
        assert "above max" in rig.set("min", 300).reason
        assert "FX,FY,CX,CY" in rig.set("intrinsics", [1, 2]).reason
        assert not rig.set("blobs", True).successful
        expect(100)
        assert rig.set("intrinsics", [2.0, 2.0, 0.0, 0.0]).successful
        assert np.array_equal(xyz_of(rig.answer(image))[0], [np.argmax(frame >= 100) / 2, 0, 1])
        assert rig.set("intrinsics", "").successful
        expect(100)

        rig.process.send_signal(signal.SIGSTOP)
        for _ in range(30):  # more than the QoS holds
            rig.images.publish(image)
        rig.process.send_signal(signal.SIGCONT)
        rig.wait(lambda: any(level == WARN and n["frames-lost"] >= 19 for level, _, n in reports))

        assert rig.set("capacity", 5).successful
        node.create_timer(0.1, lambda: rig.images.publish(image))
        rig.wait(lambda: reports and reports[-1][0] == WARN and reports[-1][2]["truncated"])
        image.encoding = "nv24"
        rig.wait(lambda: reports[-1][0] == ERROR and "'nv24' is none of" in reports[-1][1])


@pytest.mark.parametrize("topic", ["/eye/image_raw", "/eye/image_rect"])
def test_a_latched_camera_info_gives_the_lens_and_must_fit(node, topic):
    info = info_of(64, 48, 50, 51, 32, 24)
    info.distortion_model, info.d = "equidistant", [0.01, 0.02, 0.0, 0.0, 0.0]
    info.p = [40.0, 0.0, 30.0, 0.0, 0.0, 41.0, 20.0, 0.0, 0.0, 0.0, 1.0, 0.0]
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_publisher(CameraInfo, "/eye/camera_info", latched).publish(info)
    lens = {"intrinsics": (50, 51, 32, 24), "distortion": info.d[:4].tolist(), "lens": "fisheye"}
    settings = {"intrinsics": (40, 41, 30, 20)} if "rect" in topic else lens
    depth, reports = np.eye(48, 64, dtype="f4") * 1.5, diagnostics(node)
    wanted = nonzero.Geometry(depth_scale=1, **settings).convert(
        nonzero.compact(depth, coords="xy")
    )
    depth[0, 1:4] = np.nan, np.inf, -np.inf
    with started(node, topic=topic) as rig:
        assert np.array_equal(xyz_of(rig.answer(image_of(depth, "32FC1"))), wanted)
        node.create_timer(0.1, lambda: rig.images.publish(image_of(depth[1:], "32FC1")))
        rig.wait(lambda: reports and "is for 64x48, but the image is 64x47" in reports[-1][1])


def test_a_bad_parameter_stops_it_at_the_start():
    with running([*NODE, "-p", "mni:=3", "-p", "reference:=last"], env=None) as process:
        output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 2 and "mni is none of" in output and "must be one of" in output
