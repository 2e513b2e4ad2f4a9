#!/usr/bin/env python3
"""A ROS 2 node from grey images to their bright pixels, with bounds that change while it runs.

python3 ros_node.py --ros-args -r image:=/camera/image_raw -p min:=200
ros2 param set /bright_points min 150
"""

import array

import nonzero
import numpy as np
import rclpy
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data as sensor_data
from sensor_msgs.msg import Image, PointCloud2, PointField

SAMPLES = {"mono8": "u1", "8UC1": "u1", "mono16": "u2", "16UC1": "u2", "32FC1": "f4"}
FIELDS = [
    PointField(name=name, offset=4 * place, datatype=PointField.FLOAT32, count=1)
    for place, name in enumerate(["x", "y", "z", "intensity"])
]


class BrightPoints(Node):
    def __init__(self):
        super().__init__("bright_points")
        declared = self.declare_parameters("", [("min", 128), ("max", 65535)])
        self.bounds = {bound.name: bound.value for bound in declared}
        self.layout, self.compactor = None, nonzero.Compactor((1, 1), "u1", **self.bounds)
        self.add_on_set_parameters_callback(self.on_parameters)
        self.publisher = self.create_publisher(PointCloud2, "points", sensor_data)
        self.create_subscription(Image, "image", self.on_image, sensor_data)

    def on_parameters(self, parameters):
        changes = {each.name: each.value for each in parameters if each.name in self.bounds}
        try:
            self.compactor.update(**changes)
        except (TypeError, ValueError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.bounds.update(changes)
        return SetParametersResult(successful=True)

    def on_image(self, image):
        if image.encoding not in SAMPLES:
            self.get_logger().error(f"{image.encoding} is none of {list(SAMPLES)}", once=True)
            return
        dtype = np.dtype("<>"[bool(image.is_bigendian)] + SAMPLES[image.encoding])
        shape, strides = (image.height, image.width), (image.step, dtype.itemsize)
        if self.layout != (shape, dtype):
            self.layout = shape, dtype
            self.compactor = nonzero.Compactor(shape, dtype, coords="xy", **self.bounds)
        points = self.compactor.compact(np.ndarray(shape, dtype, image.data, strides=strides))
        rows = np.column_stack([points.coords, np.zeros(len(points)), points.values]).astype("<f4")
        cloud = PointCloud2(header=image.header, fields=FIELDS, height=1, is_dense=True)
        cloud.width, cloud.point_step, cloud.row_step = len(rows), 16, rows.nbytes
        cloud.data = array.array("B", rows.tobytes())
        self.publisher.publish(cloud)


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(BrightPoints())
