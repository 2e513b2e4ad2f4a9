"""The ROS 2 node: from `image` and `camera_info` to `points`, through a processor."""

# mypy: disable-error-code="import-not-found"
import array
import collections
import time
import warnings
from typing import Any, Deque, Dict, List, Optional, Tuple

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField

from ._geometry import Geometry
from ._library import Error
from ._messages import (
    DEPTH_SCALES,
    camera_of,
    fields_of,
    fill_cloud,
    frame_of,
    has_bounds,
    nanoseconds,
)
from ._processor import Backend, Processor
from ._results import Blobs
from ._settings import GEOMETRY, LIST_STAGE, SEARCH, SETTINGS, Settings

# Seconds for which images wait for the first camera_info, if it has a publisher and if it has none.
_PATIENCE, _DISCOVERY = 2.0, 0.5
_MOST_WAITING = 64
_FAULTS = (Error, MemoryError, OSError, TypeError, ValueError)
_LOSSES = ("truncated", "blobs-truncated", "frames-lost")


class Camera:
    """Gives each image's geometry. The parameters win over camera_info."""

    def __init__(self, parameters: Dict[str, Any]) -> None:
        settings = Settings(parameters, (*GEOMETRY, "preset_file"))
        self._given = {name: settings.value(name) for name in GEOMETRY if settings.text(name)}
        self.needs_info = not self._given.keys() & {"intrinsics", "calibration"}
        self._settings = {"intrinsics": (1, 1, 0, 0)} if self.needs_info else {}
        self._geometry = Geometry(**self._settings, **self._given)  # A bad value is refused now.
        self._case: Tuple[Any, ...] = ()  # that the geometry is for

    def geometry_for(self, image: Any, info: Any, is_rectified: bool) -> Geometry:
        case = info, image.encoding, image.width, image.height
        if self._case and info is self._case[0] and case[1:] == self._case[1:]:
            return self._geometry
        settings: Dict[str, Any] = {}
        if self.needs_info and info:
            settings, size = camera_of(info, is_rectified)
            if settings and all(size) and size != (image.width, image.height):
                raise ValueError(
                    f"camera_info is for {size[0]}x{size[1]}, but the image is "
                    f"{image.width}x{image.height}; calibrate the camera at that size"
                )
        if settings or not self.needs_info:
            settings["depth_scale"] = DEPTH_SCALES.get(image.encoding.lower())
        settings.update(self._given)
        if settings != self._settings:
            self._geometry, self._settings = Geometry(**settings), settings
        self._case = case
        return self._geometry


class Adapter:
    def __init__(self, node: Any) -> None:
        self._node, self._log = node, node.get_logger()
        self._image_topic = node.resolve_topic_name("image")
        folder, _, image_name = self._image_topic.rpartition("/")
        self._info_topic = node.resolve_topic_name("camera_info")
        if self._info_topic == node.resolve_topic_name("camera_info", only_expand=True):
            self._info_topic = folder + "/camera_info"  # where drivers put it

        given = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
        self._has_blobs = self._declare(
            "blobs", given.get("ids") is True, "Publish blobs, not points"
        )
        self._is_rectified = self._declare(
            "rectified", "_rect" in image_name, "Use camera_info's P, and no distortion"
        )
        self._history = self._declare("history", 10, "The depth of the QoS, in and out")
        self._names = (*LIST_STAGE, *SEARCH, *GEOMETRY)
        for name in self._names:
            usual = (SETTINGS[name].default_text or b"unset").decode()
            self._declare(name, None, f"{SETTINGS[name].help.decode()}. The default is {usual}")
        for name in given.keys() - {*self._names, "blobs", "rectified", "history"}:
            if name not in ("use_sim_time", "start_type_description_service"):
                self._log.warning(f"the parameter {name} is none of this node's, and does nothing")

        self._processor = Processor(blobs=self._has_blobs)
        self._camera_parameters: Dict[str, Any] = {}
        self._change({name: given[name] for name in self._names if name in given})
        node.add_on_set_parameters_callback(self._on_parameters)

        self._images: Any = None  # These two are subscriptions, once there are publishers.
        self._infos: Any = None
        self._info: Any = None
        self._waiting: Deque[Any] = collections.deque()
        self._first_image_time: Optional[float] = None
        self._last_sent: Tuple[Any, Any] = (None, None)  # a publisher, and its image's number
        self._counts = {"published": 0, "frames-lost": 0, "frames-refused": 0}
        self._reported: Dict[str, int] = {}
        self._backend: Optional[Backend] = None  # as last logged
        self._fault = self._units = ""
        self._cloud = PointCloud2(height=1)
        self._item_type: Any = None
        self._points = node.create_publisher(PointCloud2, "points", self._history)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._starting = node.create_timer(0.1, self._look_around)
        node.create_timer(1.0, self._report)
        self._log.info(f"looking for {self._image_topic} and {self._info_topic}")

    def _declare(self, name: str, usual: Any, help: str) -> Any:
        """A setting is unset until it is given, in any type. The node's own never change."""
        if self._node.has_parameter(name):
            self._node.undeclare_parameter(name)
        is_setting = usual is None
        rules = ParameterDescriptor(
            description=help, dynamic_typing=is_setting, read_only=not is_setting
        )
        return self._node.declare_parameter(name, usual, rules).value

    def _change(self, values: Dict[str, Any]) -> None:
        for name, value in values.items():
            values[name] = (
                list(value) if isinstance(value, array.array) else None if value == "" else value
            )
        parameters = {**self._camera_parameters, **values}
        parameters = {name: parameters.get(name) for name in (*GEOMETRY, "preset_file")}
        camera = Camera(parameters)
        self._processor.update(**{name: values[name] for name in values if name not in GEOMETRY})
        self._camera, self._camera_parameters = camera, parameters
        self._is_bounded = has_bounds(self._processor)

    def _on_parameters(self, parameters: List[Any]) -> Any:
        try:
            self._change({each.name: each.value for each in parameters if each.name in self._names})
        except _FAULTS as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _follow(self, subscription: Any, kind: Any, topic: str, callback: Any, depth: int) -> Any:
        """No one QoS serves: best effort loses large images, and reliable cannot hear it."""
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(topic)]
        qos = QoSProfile(depth=depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if not offers or (subscription and subscription.qos_profile == qos):
            return subscription
        if subscription:
            self._node.destroy_subscription(subscription)
        group = MutuallyExclusiveCallbackGroup()
        subscription = self._node.create_subscription(
            kind, topic, callback, qos, callback_group=group
        )
        if kind is CameraInfo:  # Waking for each one would cost more than a frame does.
            group.beginning_execution(subscription)
        return subscription

    def _look_around(self) -> None:
        self._infos = self._follow(self._infos, CameraInfo, self._info_topic, lambda _: None, 1)
        is_numbered = hasattr(Subscription, "CallbackType")  # Humble does not number messages.
        on_image = self._on_numbered if is_numbered else self._on_image
        self._images = self._follow(self._images, Image, self._image_topic, on_image, self._history)
        self._release()

    def _on_numbered(self, image: Any, delivery: Dict[str, Any]) -> None:
        sender, number = delivery.get("publisher_gid"), delivery.get("publication_sequence_number")
        if number and self._last_sent[1] and sender == self._last_sent[0]:
            self._counts["frames-lost"] += max(number - self._last_sent[1] - 1, 0)
        self._last_sent = sender, number
        self._on_image(image)

    def _on_image(self, image: Any) -> None:
        self._first_image_time = self._first_image_time or time.monotonic()
        self._waiting.append(image)
        if len(self._waiting) > _MOST_WAITING:
            self._waiting.popleft()
            self._counts["frames-lost"] += 1
        self._release()

    def _release(self) -> None:
        """The first images wait for camera_info, so that a stream does not start in pixels."""
        if self._infos and self._camera.needs_info:
            with self._infos.handle:
                self._info = (self._infos.handle.take_message(CameraInfo, False) or [self._info])[0]
        if self._first_image_time and self._camera.needs_info and not self._info:
            patience = _PATIENCE if self._infos else _DISCOVERY
            if time.monotonic() < self._first_image_time + patience:
                return
        while self._waiting:
            try:
                self._publish(self._waiting.popleft())
            except _FAULTS as error:
                self._counts["frames-refused"] += 1
                self._fault = str(error)
                self._log.error(self._fault, throttle_duration_sec=10)

    def _publish(self, image: Any) -> None:
        frame, format = frame_of(image, self._is_bounded)
        geometry = self._camera.geometry_for(image, self._info, self._is_rectified)
        number, time_ns = sum(self._counts.values()), nanoseconds(image.header.stamp)
        record = self._processor._lend(frame, format, number, time_ns)
        blobs = Blobs(record) if self._has_blobs else None
        cloud = self._cloud
        item_type, cloud.is_dense = fill_cloud(cloud.data, geometry, record.items, blobs)
        if item_type is not self._item_type:
            self._item_type, cloud.fields = item_type, fields_of(item_type, PointField)
        cloud.header, cloud.point_step, cloud.row_step = (
            image.header,
            item_type.itemsize,
            len(cloud.data),
        )
        cloud.width = cloud.row_step // cloud.point_step
        self._points.publish(cloud)
        self._counts["published"] += 1
        if geometry.units != self._units:
            self._units = geometry.units
            self._node.destroy_timer(self._starting)
            self._log.info(f"publishing in {self._units}")

    def _report(self) -> None:
        self._look_around()
        backend = self._processor.backend
        if backend.name and backend != self._backend:
            self._backend = backend
            self._log.info(f"running on {backend.name}{backend.cause and ': '}{backend.cause}")
        counters = {**self._processor.counters, **self._counts}
        counts = {name.replace("_", "-"): count for name, count in counters.items()}
        risen = {name for name in counts if counts[name] > self._reported.get(name, 0)}
        level, message = DiagnosticStatus.OK, "OK"
        if "frames-refused" in risen:
            level, message = DiagnosticStatus.ERROR, self._fault
        elif risen.intersection(_LOSSES):
            level, message = DiagnosticStatus.WARN, "lists are being truncated or lost"
        elif not self._first_image_time:
            level, message = DiagnosticStatus.WARN, f"no image has come on {self._image_topic}"
        status = DiagnosticStatus(
            level=level, message=message, hardware_id=self._cloud.header.frame_id
        )
        status.name = self._node.get_fully_qualified_name()
        status.values = [KeyValue(key=name, value=str(count)) for name, count in counts.items()]
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(report)
        self._reported = counts


def main() -> int:
    rclpy.init()
    node = rclpy.create_node("nonzero", automatically_declare_parameters_from_overrides=True)
    warnings.showwarning = lambda message, *_: node.get_logger().warning(str(message))
    try:
        Adapter(node)
    except (*_FAULTS, rclpy.exceptions.ParameterException) as error:
        node.get_logger().fatal(str(error))
        return 2
    try:
        rclpy.spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except RuntimeError:
        if rclpy.ok():  # A signal closes the context under whichever call is running.
            raise
    return 0
