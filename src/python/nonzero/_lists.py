"""Running one array through a compactor, and giving the result memory that is safe to keep."""

import weakref
from collections import Counter
from ctypes import c_float, c_uint32
from typing import Any, Callable, Dict, Optional, Tuple

from . import _structs as c
from ._device import DeviceArray
from ._images import Stencil
from ._library import Handle, lib
from ._memory import DType, HostArray, Memory, Sizes, host_view
from ._plan import COUNTS_BYTES, Job
from ._results import Points, coords_layout, copy_points


class Lists:
    def __init__(self, job: Job, compactor: Handle) -> None:
        self._job, self._compactor = job, compactor
        self._counts: Dict[str, int] = Counter()

    def compact(self, array: Any) -> Points:
        raise NotImplementedError

    def counts(self) -> Dict[str, int]:
        """What to add to the library's counters."""
        return dict(self._counts)

    def shed(self) -> None:
        """Frees the memory that the next array can do without, or take again."""

    def _count_empty(self) -> c.Items:
        self._counts["frames"] += 1
        self._counts["frames_direct"] += 1
        return self._job.header(0, 0)


class HostLists(Lists):
    """One list, from which each result is copied at its exact size."""

    def __init__(self, job: Job, compactor: Handle) -> None:
        super().__init__(job, compactor)
        self._list = Handle.create(lib.nz_list_acquire, lib.nz_list_release, compactor)
        self._pointers = compactor.pointer, self._list.pointer
        self._stencil: Optional[Stencil] = None

        # The list never moves, so its header and its whole length are viewed once.
        header = self._header = lib.nz_list_points(self._list).contents
        self._values = self._view(header.values, job.layout.sample, (job.capacity,))
        self._coords: Optional[HostArray] = None
        if header.coords_type != c.COORDS_NONE:
            whole = job.header(job.capacity, job.capacity)
            self._coords = self._view(header.coords, *coords_layout(whole))

    def _view(self, pointer: int, dtype: DType, shape: Sizes) -> HostArray:
        return host_view(Memory(pointer, dtype, shape, owner=self._list))

    def compact(self, array: HostArray) -> Points:
        job = self._job
        stencil, self._stencil = self._stencil, None  # A signal handler must not move it meanwhile.
        image = stencil.move_to(array) if stencil else None
        if image is None:
            job.layout.check(array)
            if job.layout.is_empty:
                return copy_points(self._count_empty(), job.value_type)
            image, samples = job.layout.view(array)
            stencil = Stencil.of(array, image, samples, False)
        lib.nz_compact(self._pointers[0], image, self._pointers[1])
        self._stencil = stencil
        count = self._header.count
        coords = None if self._coords is None else self._coords[:count].copy()
        return Points(self._header, self._values[:count].astype(job.value_type), coords)


class _Lease:
    """Every array in a lent slot holds this, and the slot is free again when it has gone."""

    def __init__(self, memory: DeviceArray) -> None:
        self.memory = memory


class _Slot:
    def __init__(self, size: int) -> None:
        self.memory = DeviceArray.empty(size, "uint8")
        self.lease: Callable[[], Optional[_Lease]] = lambda: None


class DeviceLists(Lists):
    """Lends `list_slots` full lists. While all are out, results are copies of their exact size."""

    def __init__(self, job: Job, compactor: Handle) -> None:
        super().__init__(job, compactor)
        self._slots = [_Slot(job.list_bytes) for _ in range(job.list_slots)]
        self._spare = None if self._slots else _Slot(job.list_bytes)  # never lent
        self._totals = DeviceArray.empty(3, "uint32")  # count, total, and the bound's bits
        self._staging: Optional[DeviceArray] = None
        self._copies: weakref.WeakSet[DeviceArray] = weakref.WeakSet()
        self._counts["arena_bytes"] = max(job.list_slots, 1) * job.list_bytes + COUNTS_BYTES

    def counts(self) -> Dict[str, int]:
        counts = super().counts()
        copied = sum(copy.nbytes for copy in self._copies)
        return dict(counts, extra_bytes=counts.get("extra_bytes", 0) + copied)

    def shed(self) -> None:
        self._spare = self._staging = None

    def compact(self, array: DeviceArray) -> Points:
        self._job.layout.check(array)
        slot = self._free_slot()
        header = self._count_empty() if self._job.layout.is_empty else self._fill(slot, array)
        lease = _Lease(slot.memory)
        slot.lease = weakref.ref(lease)

        def part(offset: int, dtype: Any, shape: Tuple[int, ...]) -> DeviceArray:
            if not header.count:
                return DeviceArray.empty(shape, dtype)
            view = DeviceArray.from_pointer(slot.memory.pointer + offset, shape, dtype, owner=lease)
            return self._copy(view) if slot is self._spare else view

        coords = None
        if header.coords_type != c.COORDS_NONE:
            coords = part(self._job.coords_offset, *coords_layout(header))
        return Points(header, part(0, self._job.value_type, (header.count,)), coords)

    def _free_slot(self) -> _Slot:
        for slot in self._slots:
            if slot.lease() is None:
                return slot
        if self._spare is None:
            self._spare = _Slot(self._job.list_bytes)
            self._counts["extra_bytes"] += self._job.list_bytes
        return self._spare

    def _copy(self, view: DeviceArray) -> DeviceArray:
        copy = view.copy()
        self._copies.add(copy)
        return copy

    def _stage(self, array: DeviceArray) -> DeviceArray:
        if self._staging is None:
            self._staging = DeviceArray.empty(array.shape, array.dtype)
            self._counts["extra_bytes"] += array.nbytes
        array._copy_to(self._staging)
        return self._staging

    def _fill(self, slot: _Slot, array: DeviceArray) -> c.Items:
        job, totals = self._job, self._totals
        image = job.layout.image(array)
        if image is None:
            array = self._stage(array)
            image = job.layout.view(array)[0]
            image.flags = c.IMAGE_COPIED
        values = slot.memory.pointer
        target = c.DevicePoints(
            values + job.coords_offset, values, totals.pointer, totals.pointer + 4, job.capacity
        )
        target.bound = totals.pointer + 8
        found = (c_uint32 * 3)()
        try:
            lib.nz_compact_on_stream(self._compactor, image, target, array._queue)
        finally:  # Even after Ctrl-C, the GPU must be done with the slot and the caller's array.
            lib.nz_device_array_read(totals._handle, found, 3, array._queue)
        self._counts["points"] += found[0]
        self._counts["points_lost"] += found[1] - found[0]
        self._counts["truncated"] += found[0] < found[1]
        return job.header(found[0], found[1], c_float.from_buffer(found, 8).value)
