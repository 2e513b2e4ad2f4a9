<?xml version="1.0"?>
<package format="3">
  <name>nonzero</name>
  <version>0.2.0</version>
  <description>Turns camera frames into ordered lists of pixels, and publishes them as point clouds</description>
  <maintainer email="maintainers@nonzero.invalid">The nonzero project</maintainer>
  <license>MIT</license>

  <buildtool_depend>cmake</buildtool_depend>
  <buildtool_depend>pkg-config</buildtool_depend>

  <depend>diagnostic_msgs</depend>
  <depend>rcl</depend>
  <depend>rcutils</depend>
  <depend>rmw</depend>
  <depend>rosgraph_msgs</depend>
  <depend>rosidl_runtime_c</depend>
  <depend>sensor_msgs</depend>

  <depend>ffmpeg-dev</depend>
  <depend>libcairo2-dev</depend>
  <depend>libgstreamer-plugins-base1.0-dev</depend>
  <depend>libgstreamer1.0-dev</depend>
  <depend>libjpeg</depend>
  <depend>libpng-dev</depend>
  <depend>libtiff-dev</depend>
  <depend>libv4l-dev</depend>
  <depend>yaml</depend>
  <depend>zlib</depend>
  <exec_depend>gstreamer1.0-plugins-base</exec_depend>
  <exec_depend>gstreamer1.0-plugins-good</exec_depend>
  <exec_depend>gstreamer1.0-tools</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>

  <export>
    <build_type>cmake</build_type>
  </export>
</package>
