"""The two examples for ROS 2 do what they say."""

import subprocess
import sys

import numpy as np
import pytest
import rclpy
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from ros_support import (
    PATIENCE,
    ROOT,
    assert_within_10_microns,
    finish,
    items_of,
    launched,
    listen,
    nanoseconds,
    pinhole,
    running,
    spin_until,
    xyz_of,
)
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import Image, PointCloud2

EXAMPLES = ROOT / "docs" / "examples"


@pytest.mark.parametrize(("encoding", "dtype"), [("mono8", "u1"), ("16UC1", ">u2")])
def test_the_node_turns_images_into_points_and_follows_its_parameters(node, encoding, dtype):
    padded = np.random.RandomState(0).randint(0, 256, (12, 20)).astype(dtype)
    frame = padded[:, :17]
    image = Image(height=12, width=17, step=padded.strides[0], encoding=encoding, is_bigendian=1)
    image.data, image.header.frame_id, image.header.stamp.sec = padded.tobytes(), "eye", 42
    camera = node.create_publisher(Image, "/camera/image", qos_profile_sensor_data)
    node.create_timer(0.05, lambda: camera.publish(image))
    clouds = listen(node, "/points", qos_profile_sensor_data)
    client = AsyncParameterClient(node, "bright_points")

    def expect(least):
        rows, columns = np.nonzero(frame >= least)
        spin_until(node, lambda: clouds and clouds[-1].width == len(rows), process)
        wanted = [(x, y, 0, frame[y, x]) for x, y in zip(columns, rows)]
        assert items_of(clouds[-1]).tolist() == wanted
        assert clouds[-1].header == image.header

    def set_min(value):
        assert client.wait_for_services(PATIENCE)
        answer = client.set_parameters([Parameter("min", value=value)])
        rclpy.spin_until_future_complete(node, answer, timeout_sec=PATIENCE)
        return answer.result().results[0]

    words = [sys.executable, EXAMPLES / "ros_node.py", "--ros-args", "-r", "image:=camera/image"]
    with running([*words, "-p", "min:=200"], env=None) as process:
        expect(200)
        assert set_min(100).successful
        expect(100)
        assert "above max" in set_min(70000).reason
        assert set_min(300).successful
        expect(300)


@pytest.mark.parametrize("stage", ["", "! nzblobs"])
def test_a_recording_becomes_a_bag(stage, tmp_path):
    depth = np.zeros((3, 48, 64), "<u2")
    depth[0, 5, 7], depth[2, 30, 40], depth[2, 40, 9] = 1000, 2000, 3000
    depth.tofile("depth.raw")
    with launched(
        "filesrc location=depth.raw ! rawvideoparse format=gray16-le width=64 height=48 "
        f"framerate=10/1 ! nzcompact {stage} ! filesink location=run.nz"
    ) as process:
        finish(process)
    (tmp_path / "camera.conf").write_text("intrinsics = 50,51,32,24\ndepth-scale = 0.001\n")
    words = [sys.executable, EXAMPLES / "ros_bag.py", "run.nz", "bag", "camera.conf"]
    subprocess.run(words, check=True, timeout=PATIENCE)

    with Reader(tmp_path / "bag") as bag:
        stored = list(bag.messages())
    assert len(stored) == len(depth)
    for index, (connection, time_ns, data) in enumerate(stored):
        cloud = deserialize_message(bytes(data), PointCloud2)
        assert connection.topic == "/points"
        assert time_ns == nanoseconds(cloud.header.stamp) == index * 10**8
        assert_within_10_microns(xyz_of(cloud), pinhole(depth[index], 50, 51, 32, 24, 0.001))
