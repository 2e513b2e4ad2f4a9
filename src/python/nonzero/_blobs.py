"""Connected groups of points, and the centre of each row, in one call."""

from typing import Any, Dict, Optional, Sequence, Tuple, cast

import numpy as np

from ._compactor import compact
from ._device import DeviceArray, as_array
from ._images import Layout
from ._library import lib, warn, whole
from ._memory import HostArray, address_of, as_shape, product
from ._plan import Plan, ask_plan
from ._processor import Processor
from ._results import Blobs, Points
from ._settings import LIST_STAGE, SEARCH, Settings, check_names

_FOR_SEARCH = (*SEARCH, "memory_limit", "preset_file")
_FOR_LIST = (*LIST_STAGE, "format")


def _picture(source: Any, format: Optional[str] = None) -> Any:
    array = as_array(source)
    if array.ndim != 2 and not format:
        raise ValueError(
            f"the shape is {array.shape}, but an image is (H, W); give a colour picture's format, "
            "or compact the array and pass the points"
        )
    return array


def _plain_rule(array: HostArray) -> Dict[str, Any]:
    """It wakes no GPU, and its list is small and alike enough for compact() to keep."""
    room = 1 << int(np.count_nonzero(array)).bit_length()
    return {"backend": "cpu", "threads": 1, "capacity": min(room, array.size)}


def _sized(keywords: Dict[str, Any], count: int) -> Settings:
    """Settings with room for `count` points and, without max_blobs or ids, all their blobs."""
    settings = Settings(keywords, _FOR_SEARCH)
    settings.check_effect(keywords)
    most = count // max(settings.integer("min_area", 1), 1)
    if lib.nz_settings_is_set(settings.handle, b"max-blobs") or settings.value("ids"):
        most = min(most, settings.integer("max_blobs", most))
    settings.set("capacity", count)
    settings.set("max_blobs", most)
    return settings


def plan_blobs(shape: Sequence[int], count: Optional[int] = None, **settings: Any) -> Plan:
    """Itemises what blobs() would take to search `count` points, or all, of an (H, W) frame."""
    sides = as_shape(shape)
    if len(sides) != 2:
        raise ValueError(f"the shape is {sides}, but an image is (H, W)")
    height, width = (whole("a side", side, 0, 2**32 - 1) for side in sides)
    count = product(sides) if count is None else whole("count", count, 0, product(sides))
    return ask_plan(lib.nz_plan_blobs, width, height, _sized(settings, count).handle)


def blobs(points: Any, *, labels: bool = False, **settings: Any) -> Blobs:
    """The connected groups of some Points, or of what compact() would keep of a picture.

    Every blob is kept unless `max_blobs` or `ids` is given. With `labels`, the result also says
    which blob each point is in.
    """
    if not isinstance(points, Points):
        check_names(settings, _FOR_LIST + SEARCH)
        rule = {name: value for name, value in settings.items() if name in _FOR_LIST}
        array = _picture(points, rule.get("format"))
        if not rule.keys() - {"memory_limit"}:
            rule = {} if isinstance(array, DeviceArray) else _plain_rule(array)
        points = compact(array, **{"coords": "index", **rule})
        settings = {name: value for name, value in settings.items() if name in _FOR_SEARCH}
    processor = Processor(blobs=True)
    processor._adopt(_sized(settings, len(points)), None)
    found = cast(Blobs, processor.process(points).blobs)
    if "ids" in settings and processor.settings["ids"] and not found["id"].all():
        warn("one call sees one frame, so its blobs have no ids yet; use a Processor for a stream")
    if labels:
        found.labels = np.empty(len(points), "int32")
        lib.nz_processor_label(processor._handle, address_of(found.labels), len(points))
    return found


def row_centroids(points: Any) -> Tuple[HostArray, HostArray]:
    """For each row of some Points or of a 2-D array: the value-weighted x (or NaN), and the sum."""
    source: Any = points if isinstance(points, Points) else _picture(points)
    if isinstance(source, Points):
        source._warn_if_truncated()
    elif isinstance(source, DeviceArray):  # Only its list comes to the host.
        source = compact(source, coords="index")
    height, width = (source.height, source.width) if isinstance(source, Points) else source.shape
    centroids, sums = np.full(height, np.nan), np.zeros(height)
    if width * height:
        is_list = isinstance(source, Points)
        view, _borrowed = (
            source._as_list() if is_list else Layout(source.shape, source.dtype, False).view(source)
        )
        find = lib.nz_row_centroids if is_list else lib.nz_row_centroids_in_image
        find(view, address_of(centroids), address_of(sums))
    return centroids, sums
