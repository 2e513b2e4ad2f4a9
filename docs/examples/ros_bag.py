#!/usr/bin/env python3
"""Exports a recording of points or blobs as a ROS 2 bag. It needs rosbags, and no ROS.

python3 ros_bag.py run.nz run_bag [camera.conf]
"""

import argparse

import nonzero
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recording")
parser.add_argument("bag", help="a folder that does not exist yet")
parser.add_argument("preset", nargs="?", help="geometry settings; without them, points are pixels")
arguments = parser.parse_args()

store = get_typestore(Stores.ROS2_HUMBLE)
Time, Header = store.types["builtin_interfaces/msg/Time"], store.types["std_msgs/msg/Header"]
Cloud, Field = store.types["sensor_msgs/msg/PointCloud2"], store.types["sensor_msgs/msg/PointField"]
fields = [Field(axis, 4 * place, Field.FLOAT32, 1) for place, axis in enumerate("xyz")]
geometry = nonzero.Geometry(preset_file=arguments.preset)

with open(arguments.recording, "rb") as recording, Writer(arguments.bag, version=8) as bag:
    topic = bag.add_connection("/points", Cloud.__msgtype__, typestore=store)
    for record in nonzero.read(recording):
        xyz = geometry.convert(record.blobs if record.points is None else record.points)
        # Still images have no time, and are put a second apart.
        time_ns = record.frame * 10**9 if record.time_ns is None else record.time_ns
        cloud = Cloud(
            header=Header(Time(*divmod(time_ns, 10**9)), "camera"),
            height=1,
            width=len(xyz),
            fields=fields,
            is_bigendian=False,
            point_step=12,
            row_step=xyz.nbytes,
            data=xyz.reshape(-1).view("uint8"),
            is_dense=bool((xyz == xyz).all()),
        )
        bag.write(topic, time_ns, store.serialize_cdr(cloud, Cloud.__msgtype__))
