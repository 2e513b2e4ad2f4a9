"""Connected groups of points, and the centre of each row."""

from typing import Any, Optional, Tuple, Union

import numpy as np

from . import _structs as c
from ._compactor import compact
from ._device import DeviceArray, as_array
from ._layout import Layout
from ._library import Handle, lib, whole
from ._memory import HostArray, address_of
from ._results import Blobs, Points
from ._settings import Settings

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


def blobs(
    points: Any,
    *,
    connectivity: int = 8,
    min_area: int = 1,
    max_area: Optional[int] = None,
    max_blobs: Optional[int] = None,
    memory_limit: Union[int, str, None] = None,
) -> Blobs:
    """The connected groups of some Points, or of a 2-D array's non-zero samples.

    With `max_blobs`, only the first are kept, and the result says that it is truncated.
    """
    source = _Source(points)
    count = source.count()
    connectivity = whole("connectivity", connectivity, 0, _UINT32_MAX)
    min_area = whole("min_area", min_area, 0, _UINT32_MAX)
    max_area = _UINT32_MAX if max_area is None else whole("max_area", max_area, 0, _UINT32_MAX)
    most = count // max(min_area, 1)
    if max_blobs is not None:
        most = min(most, whole("max_blobs", max_blobs, 0, _UINT32_MAX))
    if not source.width * source.height:
        return Blobs(c.Points(width=source.width, height=source.height))

    settings = Settings({"capacity": count, "memory_limit": memory_limit})
    width = whole("the width", source.width, 0, _UINT32_MAX)
    height = whole("the height", source.height, 0, _UINT32_MAX)
    create, destroy = lib.nz_blobs_create, lib.nz_blobs_destroy
    finder = Handle.create(create, destroy, width, height, most, settings.handle)
    lib.nz_blobs_set_connectivity(finder, connectivity)
    lib.nz_blobs_set_area(finder, min_area, max_area)
    found = c.Points()
    find = lib.nz_blobs_find if source.is_list else lib.nz_blobs_find_in_image
    find(finder, source.view, found)
    return Blobs(found)


def row_centroids(points: Any) -> Tuple[HostArray, HostArray]:
    """For each row of some Points or of a 2-D array: the value-weighted x (or NaN), and the sum."""
    source = _Source(points)
    centroids, sums = np.full(source.height, np.nan), np.zeros(source.height)
    if source.width * source.height:
        find = lib.nz_row_centroids if source.is_list else lib.nz_row_centroids_in_image
        find(source.view, address_of(centroids), address_of(sums))
    return centroids, sums
