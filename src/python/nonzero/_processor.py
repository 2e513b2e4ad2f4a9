"""A stream of frames in, a record for each out."""

import enum
import functools
from ctypes import POINTER
from typing import Any, Callable, Dict, NamedTuple, Optional, Sequence

from . import _structs as c
from ._device import DeviceArray, as_array
from ._images import Layout
from ._library import Handle, counters, lib, warn, warn_of_fallback, whole
from ._memory import DType
from ._results import Points, Record
from ._settings import LIST_STAGE, SEARCH, SHARED, TABLES, Settings, c_name
from ._tables import Table, frame_table


class Fallback(enum.Enum):
    """Why backend="auto" is not on the GPU."""

    NO_DRIVER = 1
    UNAVAILABLE = 2  # The driver, or this build, cannot run kernels.
    FAULT = 3  # The GPU failed, or was full.
    SLOWER = 4  # By estimate, for frames in ordinary memory. It is no fault.


class Backend(NamedTuple):
    name: str  # for people, such as "cpu (avx2, 2 threads)"; empty before the first frame
    uses_gpu: bool
    fallback: Optional[Fallback]
    cause: str  # of the fallback, or empty


@functools.lru_cache(16)
def _frame_layout(*description: Any) -> Layout:
    layout = Layout(*description)
    if layout.is_empty or not (layout.format or len(layout.shape) == 2):
        raise ValueError(
            f"the shape is {layout.shape}, but a frame is (H, W), with at least one pixel; "
            "for a colour picture, pass format='RGB', or 'BGR' if it came from OpenCV"
        )
    layout.c_shape.flags &= ~c.SHAPE_ARRAY
    return layout


class Processor:
    """Turns frames of any shape into records of points, or of their `blobs`. Safe from any thread.

    `format`, such as "BGR" or "NV12", is that of the frames and of a table in colour. The other
    keywords are the library's settings, with underscores for hyphens.
    """

    def __init__(
        self, *, blobs: bool = False, format: Optional[str] = None, **settings: Any
    ) -> None:
        self._kind = c.RECORD_BLOBS if blobs else c.RECORD_POINTS
        self._format = format
        self._handle = Handle.create(
            lib.nz_processor_create, lib.nz_processor_destroy, None, self._kind
        )
        self._is_closed = False
        self._next_frame = 0
        self._tables: Dict[str, Optional[Table]] = {}  # which the library borrows
        self._dtype: Optional[DType] = None  # to which the bounds are fitted
        self._keywords = {"format": bool(format)}  # and whether each has a value
        self._settings = Settings({})
        if settings:
            self.update(**settings)

    def process(
        self,
        source: Any,
        *,
        format: Optional[str] = None,
        frame: Optional[int] = None,
        time_ns: Optional[int] = None,
        duration_ns: Optional[int] = None,
        capture_ns: Optional[int] = None,
    ) -> Record:
        """The record of a frame, on the host. `frame` is its number, by default the next.

        Given Points, or a Record of them with its stamp, it runs only the stages after the list.
        """
        stamp = frame, time_ns, duration_ns, capture_ns
        with self._handle.turn():
            if self._is_closed:
                raise ValueError("the processor is closed")
            if isinstance(source, (Points, Record)):
                record = self._process_list(source, format, stamp)
            else:
                lent = self._process_frame(source, format or self._format, stamp)
                record = Record(lent, self._dtype)
        self._warn()
        return record

    def update(self, **settings: Any) -> None:
        """Changes any settings together, from the next frame, or raises and changes none."""
        for name in settings:
            if name in SEARCH and self._kind != c.RECORD_BLOBS:
                raise TypeError(f"'{name}' is a setting for blobs; pass blobs=True to Processor")
        with self._handle.turn():
            changed = Settings(settings, (*LIST_STAGE, *SEARCH), self._settings)
            sources, tables = changed.take_table_sources(), {}
            for name in TABLES:
                has_new_file = changed.text(name) != self._settings.text(name)  # from a preset
                if name in settings or (has_new_file and not self._keywords.get(name)):
                    tables[name] = frame_table(name, sources[name], self._format)
                    changed.set_table(name, tables[name])
            changed.check_effect(settings)
            self._adopt(changed, self._dtype)
            self._tables.update(tables)
            self._keywords.update({name: value is not None for name, value in settings.items()})
            for name, table in tables.items():
                if table and isinstance(table[1], DeviceArray):  # It may lie where the last did.
                    lib.nz_processor_set_table(self._handle, c_name(name), table[0])

    def restart(self) -> None:
        """Forgets earlier frames, as after a seek."""
        with self._handle.turn():
            lib.nz_processor_restart(self._handle)

    def close(self) -> None:
        """Ends the stream, and frees its memory. The records and the counters stay."""
        with self._handle.turn():
            self._is_closed = True
            lib.nz_processor_end_input(self._handle)
            lib.nz_processor_prepare(self._handle, None)
        self._warn()

    @property
    def settings(self) -> Dict[str, Any]:
        """Every setting's value in force. A table is its array."""
        names = (*LIST_STAGE, *SEARCH) if self._kind == c.RECORD_BLOBS else LIST_STAGE
        with self._handle.turn():
            arrays = {name: table[1] for name, table in self._tables.items() if table}
            return {**{name: self._settings.value(name) for name in names}, **arrays}

    @property
    def counters(self) -> Dict[str, int]:
        """The library's counters, over the whole stream."""
        with self._handle.turn():
            return counters(lib.nz_processor_counter, self._handle, self._kind == c.RECORD_BLOBS)

    @property
    def backend(self) -> Backend:
        """What ran the latest frame."""
        report = c.BackendReport()
        with self._handle.turn():
            lib.nz_processor_backend(self._handle, report)
        fallback = Fallback(report.fallback) if report.fallback else None
        cause = report.cause.decode(errors="replace")
        return Backend(report.name.decode(), report.uses_gpu, fallback, cause)

    def _adopt(self, settings: Settings, dtype: Optional[DType]) -> None:
        fitted = settings.fitted_to(dtype)
        lib.nz_processor_update(self._handle, fitted.handle)
        self._settings, self._dtype = settings, dtype

    def _stamp(self, given: Sequence[Optional[int]], recorded: object = None) -> c.Stamp:
        stamp = c.Stamp(self._next_frame, *[c.TIME_NONE] * 3)
        for name, value in zip(("frame", "time_ns", "duration_ns", "capture_ns"), given):
            value = getattr(recorded, name, None) if value is None else value
            if value is not None:
                limits = (0, 2**64 - 1) if name == "frame" else (c.TIME_NONE + 1, 2**63 - 1)
                setattr(stamp, name, whole(name, value, *limits))
        return stamp

    def _lend(self, source: Any, format: Any, frame: Optional[int], time_ns: int) -> c.Record:
        """process() with no copy, for one thread. The record lasts until the next frame."""
        record = self._process_frame(source, format, (frame, time_ns, None, None))
        self._warn()
        return record

    def _process_frame(self, source: Any, format: Any, stamp: Sequence[Any]) -> c.Record:
        array = as_array(source)
        on_device = isinstance(array, DeviceArray)
        layout = _frame_layout(array.shape, array.dtype, on_device, format)
        if layout.dtype is not self._dtype:
            self._adopt(self._settings, layout.dtype)
        image, _borrowed = layout.view(array)
        return self._run(lib.nz_process, image, self._stamp(stamp))

    def _run(self, stages: Callable[..., Any], *arguments: Any) -> c.Record:
        record = POINTER(c.Record)()
        stages(self._handle, *arguments, record)
        self._next_frame = record.contents.stamp.frame + 1
        return record.contents

    def _process_list(self, source: Any, format: Any, stamp: Sequence[Any]) -> Record:
        points = source if isinstance(source, Points) else source.points
        if points is None or self._kind != c.RECORD_BLOBS:
            raise ValueError("a list must hold points, and its processor needs blobs=True")
        for name, has_value in (*self._keywords.items(), ("format", format)):
            if has_value and name not in SEARCH + SHARED:
                raise ValueError(f"{name} acts on frames, but this is a list; leave it out")
        items, _borrowed = points._as_list()
        flags = getattr(source, "restart", False) * c.RECORD_RESTART
        given = c.Record(c.RECORD_POINTS, flags, stamp=self._stamp(stamp, source), items=items)
        return Record(self._run(lib.nz_process_list, given))

    def _warn(self) -> None:
        for hint in iter(lambda: lib.nz_processor_take_hint(self._handle), c.HINT_NONE):
            if hint == c.HINT_LEFT_GPU:
                warn_of_fallback(self.backend.cause.encode())
            else:
                warn(lib.nz_hint_text(hint).decode())

    def __enter__(self) -> "Processor":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
