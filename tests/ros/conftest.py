import socket

import pytest
import rclpy


@pytest.fixture(autouse=True)
def in_private_network_and_folder(tmp_path, monkeypatch):
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "run these tests through loopback-only.sh"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))


@pytest.fixture
def node():
    rclpy.init()
    made = rclpy.create_node("tester")
    yield made
    made.destroy_node()
    rclpy.shutdown()
