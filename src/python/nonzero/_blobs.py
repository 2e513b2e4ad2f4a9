"""Connected groups of points, and the centre of each row."""

from typing import Any, Dict, Optional, Sequence, Tuple, Union

import numpy as np

from . import _structs as c
from ._compactor import compact
from ._device import DeviceArray, as_array
from ._images import Layout
from ._library import Handle, lib, whole
from ._memory import HostArray, Sizes, address_of, as_shape, product
from ._plan import Plan, ask_plan
from ._results import Blobs, Points
from ._settings import BLOB_ROWS, Settings

_UINT32_MAX = 2**32 - 1


class _Source:
    """A list, or a plain image, on the host. Of an image on the device, only the list comes."""

    def __init__(self, source: Any) -> None:
        if not isinstance(source, Points):
            source = as_array(source)
            if source.ndim != 2:
                raise ValueError(
                    f"the shape is {source.shape}, but an image is (H, W); "
                    "compact other arrays, and pass the points"
                )
            if isinstance(source, DeviceArray) or source.size == 0:
                source = compact(source, coords="index")
        self.view: Union[c.Points, c.Image]
        if isinstance(source, Points):
            self.view, self._borrowed = source._as_list()
            self.height, self.width = source.height, source.width
        else:
            layout = Layout(source.shape, source.dtype, False)
            self.view, self._borrowed = layout.host_image(source)
            self.height, self.width = source.shape
        self._source = source
        self.is_list = isinstance(source, Points)

    def count(self) -> int:
        return len(self._source) if self.is_list else int(np.count_nonzero(self._source))


def _describe_finder(shape: Sizes, count: int, keywords: Dict[str, Any]) -> Tuple[int, int, Handle]:
    """The arguments that nz_plan_blobs() and nz_blobs_create() share."""
    for name, row in BLOB_ROWS.items():
        if row.type == c.SETTING_INTEGER and keywords.get(name) is not None:
            keywords[name] = whole(name, keywords[name], 0, _UINT32_MAX)
    settings = Settings(keywords, [*BLOB_ROWS, "memory_limit", "preset_file"])
    settings.set("capacity", count)
    height, width = (whole("a side", side, 0, _UINT32_MAX) for side in shape)
    most = count // max(settings.integer("min_area", 1), 1)
    default = BLOB_ROWS["max_blobs"].default_text.decode()
    if keywords.get("max_blobs") is not None or settings.text("max_blobs") != default:
        most = min(most, settings.integer("max_blobs", most))
    settings.set("max_blobs", most)
    return width, height, settings.handle


def plan_blobs(shape: Sequence[int], count: Optional[int] = None, **settings: Any) -> Plan:
    """Itemises what blobs() would take for `count` points, or all, of an (H, W) frame."""
    sides = as_shape(shape)
    if len(sides) != 2:
        raise ValueError(f"the shape is {sides}, but an image is (H, W)")
    count = product(sides) if count is None else whole("count", count, 0, product(sides))
    return ask_plan(lib.nz_plan_blobs, *_describe_finder(sides, count, settings))


def blobs(points: Any, *, labels: bool = False, **settings: Any) -> Blobs:
    """The connected groups of some Points, or of a 2-D array's non-zero samples.

    It takes the blob settings, such as `connectivity` and `min_area`, and `memory_limit` and
    `preset_file`. Every blob is kept unless `max_blobs` is given; then only the first are, and the
    result says that it is truncated. With `labels`, it also says which blob each point is in.
    """
    source = _Source(points)
    count = source.count()
    described = _describe_finder((source.height, source.width), count, settings)
    finder = Handle.create(lib.nz_blobs_create, lib.nz_blobs_destroy, *described)
    found = c.BlobList()
    if source.width * source.height == 0:
        nothing = c.Points(width=source.width, height=source.height)
        nothing.sample_type, nothing.coords_type = c.SAMPLE_TYPES.index("uint8"), c.COORDS_XY
        lib.nz_blobs_find(finder, nothing, found)
    else:
        find = lib.nz_blobs_find if source.is_list else lib.nz_blobs_find_in_image
        find(finder, source.view, found)
    if not labels:
        return Blobs(found)
    indices = np.empty(count, "int32")
    lib.nz_blobs_label(finder, address_of(indices), count)
    return Blobs(found, indices)


def row_centroids(points: Any) -> Tuple[HostArray, HostArray]:
    """For each row of some Points or of a 2-D array: the value-weighted x (or NaN), and the sum."""
    source = _Source(points)
    centroids, sums = np.full(source.height, np.nan), np.zeros(source.height)
    if source.width * source.height:
        find = lib.nz_row_centroids if source.is_list else lib.nz_row_centroids_in_image
        find(source.view, address_of(centroids), address_of(sums))
    return centroids, sums
