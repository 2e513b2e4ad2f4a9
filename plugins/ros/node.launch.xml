<launch>
  <arg name="image" description="The driver's topic. Its camera_info is found beside it"/>
  <arg name="camera_info" default="camera_info"/>
  <arg name="points" default="points"/>
  <arg name="preset_file" default="" description="A file of settings, or a shipped preset"/>
  <arg name="blobs" default="false"/>

  <node pkg="nonzero" exec="node" output="screen">
    <remap from="image" to="$(var image)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
    <remap from="points" to="$(var points)"/>
    <param name="preset_file" value="$(var preset_file)" type="str"/>
    <param name="blobs" value="$(var blobs)"/>
  </node>
</launch>
