"""The node's CPU time for a frame, beside a subscriber that publishes an equal, ready cloud.

Run it as ctest runs test_node.py: through loopback-only.sh, with the same environment.
"""

import functools
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
from rclpy.serialization import serialize_message
from ros_support import ROOT, image_of, info_of, listen, running, spin_until
from sensor_msgs.msg import CameraInfo, Image

ROUNDS, FRAMES = 7, 20
IDLE = """
import rclpy, sys
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, PointCloud2
rclpy.init()
node = rclpy.create_node("idle")
cloud = deserialize_message(open(sys.argv[1], "rb").read(), PointCloud2)
points = node.create_publisher(PointCloud2, "idle_points", 10)
def answer(image):
    cloud.header = image.header
    points.publish(cloud)
node.create_subscription(Image, "idle_image", answer, 10)
rclpy.spin(node)
"""


def cpu_ms(process):
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e6


def ms_a_frame(node, image, process, images, clouds):
    start = cpu_ms(process)
    for _ in range(FRAMES):
        image.header.stamp.sec += 1
        images.publish(image)
        spin_until(node, lambda: clouds and clouds[-1].header == image.header, process)
        del clouds[:-1]
        time.sleep(0.02)
    return (cpu_ms(process) - start) / FRAMES


def compare(node, image, folder, *parameters):
    ours = node.create_publisher(Image, "image", 10), listen(node, "points")
    idle = node.create_publisher(Image, "idle_image", 10), listen(node, "idle_points")
    infos = node.create_publisher(CameraInfo, "camera_info", 10)
    info = info_of(640, 480, 525, 525, 319.5, 239.5)
    node.create_timer(1 / 30, lambda: infos.publish(info))
    greeting = node.create_timer(0.5, lambda: [each.publish(image) for each, _ in (ours, idle)])
    words = [sys.executable, ROOT / "plugins/ros/node", "--ros-args", *parameters]
    with running(words, env=None) as our_process:
        spin_until(node, lambda: ours[1], our_process)
        (folder / "cloud").write_bytes(serialize_message(ours[1][-1]))
        with running([sys.executable, "-c", IDLE, folder / "cloud"], env=None) as idle_process:
            spin_until(node, lambda: idle[1], idle_process)
            greeting.cancel()
            timed = functools.partial(ms_a_frame, node, image)
            rounds = [
                (timed(our_process, *ours), timed(idle_process, *idle)) for _ in range(ROUNDS)
            ]
    mine, theirs = map(statistics.median, zip(*rounds))
    return f"{ours[1][-1].width} items: {mine:.2f} ms against {theirs:.2f}, {mine - theirs:+.2f}"


if __name__ == "__main__":
    spots = np.zeros((480, 640), "u1")
    spots[100:130, 100:130] = spots[300:330, 400:430] = 200
    depth = np.random.RandomState(0).randint(500, 4000, (480, 640)).astype("u2")
    depth[:, :122] = 0
    for name, *case in [
        ("points", image_of(spots, "mono8")),
        ("blobs with ids", image_of(spots, "mono8"), "-p", "ids:=true"),
        ("dense depth", image_of(depth, "16UC1")),
    ]:
        rclpy.init()
        with tempfile.TemporaryDirectory() as scratch:
            print(
                name,
                compare(rclpy.create_node("bench"), case[0], Path(scratch), *case[1:]),
                flush=True,
            )
        rclpy.shutdown()
