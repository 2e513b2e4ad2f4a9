"""Compaction, once or in a loop."""

import os
from typing import Any, Dict, Mapping, Optional

from ._device import AnyArray, DeviceArray, ShapeLike, as_array
from ._images import Stencil
from ._library import Handle, counters, lib, warn, warn_of_fallback
from ._lists import DeviceLists, HostLists, Lists
from ._plan import Job, Plan
from ._results import Points
from ._settings import LIVE, TABLES, Settings, c_name, check_names
from ._tables import array_table


class Compactor:
    """Compacts arrays of one shape and type, in memory taken here. Safe from any thread.

    `device` says that the arrays will be in CUDA memory. `format`, such as "BGR" or "NV12", says
    that they are frames. The other keywords are the library's settings, with underscores for
    hyphens.
    """

    def __init__(self, shape: ShapeLike, dtype: Any, **settings: Any) -> None:
        job = self._job = Job(shape, dtype, settings)
        self._hints = job.hints()
        self._handle = Handle.create(
            lib.nz_compactor_create,
            lib.nz_compactor_destroy,
            job.layout.c_shape,
            job.settings.handle,
        )
        if lib.nz_compactor_counter(self._handle, b"gpu-fallbacks"):
            warn_of_fallback(lib.nz_compactor_fallback(self._handle))
        self._pointer = self._handle.pointer
        self._plan = job.plan(lib.nz_compactor_plan(self._handle).contents)
        self._lists: Lists = (DeviceLists if job.layout.on_device else HostLists)(job, self._handle)
        job.tables = {
            name: table for name, table in job.tables.items() if self._borrows(name, table[1])
        }
        self._has_hinted = False
        self._table_stencils: Dict[str, Optional[Stencil]] = {}

    @classmethod
    def like(cls, array: Any, **settings: Any) -> "Compactor":
        """A compactor for arrays with the shape, type and side of this one."""
        array = as_array(array)
        return cls(array.shape, array.dtype, device=isinstance(array, DeviceArray), **settings)

    def compact(self, array: Any) -> Points:
        """The samples that pass the rule. They stay as they are for as long as they are held."""
        return self._compact(array)

    def update(self, **settings: Any) -> None:
        """Changes any of the live settings together, from the next array. None unsets one."""
        with self._handle.turn():
            changed = Settings(settings, LIVE, self._job.settings).fitted_to(self._job.layout.dtype)
            lib.nz_compactor_update(self._handle, changed.handle)
            self._job.settings = changed

    def set_table(self, name: str, table: Any) -> None:
        """Replaces the mask, min_map or reference_image that the compactor was made with."""
        check_names([name], TABLES)
        stencil = self._table_stencils.pop(name, None)  # Taken out, so that no one else moves it.
        image, array = stencil.move_to(table) if stencil else None, table
        if image is None:
            image, array = array_table(name, table, self._job.layout, self._job.stretches_mask)
            stencil = Stencil.of(table, image, array, name == "mask")
        with self._handle.turn():
            lib.nz_compactor_set_table(self._handle, c_name(name), image)
            self._table_stencils[name] = stencil
            if self._borrows(name, array):
                self._job.tables[name] = image, array

    def restart(self) -> None:
        """Forgets what the reference has learnt from frames: the next result is empty."""
        with self._handle.turn():
            lib.nz_compactor_restart(self._handle)

    @property
    def plan(self) -> Plan:
        """The memory that was taken."""
        return self._plan

    @property
    def backend(self) -> str:
        """What runs the job, such as "cpu (avx2, 2 threads)"."""
        return str(lib.nz_compactor_backend(self._handle).decode())

    @property
    def fallback(self) -> Optional[str]:
        """Why backend="auto" did not take CUDA, if it did not."""
        reason = lib.nz_compactor_fallback(self._handle)
        return str(reason.decode(errors="replace")) if reason else None

    @property
    def counters(self) -> Dict[str, int]:
        """Frames, copies, points, truncated lists, and bytes in the plan and beyond it."""
        with self._handle.turn():
            counted = counters(lib.nz_compactor_counter, self._handle, False)
            more = self._lists.counts()
        return {name: count + more.get(name, 0) for name, count in counted.items()}

    def _borrows(self, name: str, table: AnyArray) -> bool:
        """The library reads tables on the device in place, and copies the rest."""
        return isinstance(table, DeviceArray) and not (name == "mask" and self._job.stretches_mask)

    def _compact(self, source: Any, is_last: bool = False) -> Points:
        array = as_array(source)
        with self._handle.turn():
            points = self._lists.compact(array)
            hints, self._hints = self._hints, []
        if is_last:
            lib.nz_compactor_end_input(self._handle)
        hint = lib.nz_compactor_take_hint(self._pointer)
        while hint:
            hints.append(lib.nz_hint_text(hint).decode())
            hint = lib.nz_compactor_take_hint(self._pointer)
        for text in hints:
            self._has_hinted = True
            warn(text)
        return points

    def __repr__(self) -> str:
        layout = self._job.layout
        return f"<nonzero.Compactor {layout.shape} {layout.dtype} on {self.backend}>"


# Setting up outweighs a small array, and on CUDA it loads the kernels. So compact() keeps its last
# compactor for a call like it.
_kept: Dict[object, Compactor] = {}
_MOST_KEPT_ON_GPU, _MOST_KEPT_ON_CPU = 64 << 20, 2 << 20
_SMALL_PIXELS = 1 << 18  # Fewer are not worth starting workers for.
_NEVER_KEPT = frozenset((*TABLES, "preset_file", "reference"))


def _is_literal(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, (tuple, list)):
        return all(map(_is_literal, value))
    return value is None or isinstance(value, (int, float, str))


def _describe_call(array: AnyArray, settings: Mapping[str, Any]) -> object:
    """Equal for calls that one compactor can serve; None if files, arrays or frames have a say."""
    for name, value in settings.items():
        if name in _NEVER_KEPT or not _is_literal(value):
            return None
    return os.getpid(), type(array), array.shape, array.dtype, repr(sorted(settings.items()))


def _is_worth_keeping(compactor: Compactor) -> bool:
    handle = compactor._handle
    size = lib.nz_compactor_plan(handle).contents.total_bytes
    if lib.nz_compactor_uses_gpu(handle):
        return bool(size <= _MOST_KEPT_ON_GPU)
    # Workers must not outlive the call, and a GPU that failed gets another try.
    is_alone = compactor._job.settings.value("threads") == 1
    has_failed = lib.nz_compactor_counter(handle, b"gpu-fallbacks")
    return size <= _MOST_KEPT_ON_CPU and is_alone and not has_failed


def _for_one_call(array: AnyArray, settings: Dict[str, Any], may_be_kept: bool) -> Compactor:
    if "list_slots" in settings:
        raise TypeError("'list_slots' is not a setting of this call, which lends no lists")
    if isinstance(array, DeviceArray):
        settings["list_slots"] = 0
    is_small = may_be_kept and array.size < _SMALL_PIXELS * (3 if settings.get("format") else 1)
    if is_small and not settings.keys() & {"threads", "simd"} and settings.get("backend") != "cuda":
        settings["threads"] = 1
    return Compactor.like(array, **settings)


def compact(array: Any, **settings: Any) -> Points:
    """The non-zero samples, or those that pass the settings, in C order and on the array's side.

    It takes the keywords of Compactor, which is the faster way in a loop.
    """
    array = as_array(array)
    call = _describe_call(array, settings)
    kept = _kept.pop(call, None)  # Taken out, so that threads never wait for each other.
    _kept.clear()
    compactor = kept or _for_one_call(array, settings, bool(call))
    points = compactor._compact(array, is_last=True)
    # A compactor gives each hint once. Only the cost of loading kernels is worth losing a repeat.
    owes_hints = compactor._has_hinted and not lib.nz_compactor_uses_gpu(compactor._handle)
    if call and not owes_hints and (kept or _is_worth_keeping(compactor)):
        compactor._lists.shed()
        _kept[call] = compactor
    return points
