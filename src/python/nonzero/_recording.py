"""Reading .nz recordings, a record at a time."""

import ctypes
import os
import warnings
from typing import Any, Callable, Iterator, Optional, Union

import numpy as np

from . import _structs as c
from ._library import last_error, lib
from ._memory import address_of
from ._results import Blobs, Points, copy_points

_READ_BYTES = 256 * 1024


class DamageWarning(UserWarning):
    """`size` bytes from `offset` held no whole record. `at_end` if none came after them."""

    offset = 0
    size = 0
    at_end = False


class Record:
    """One frame's `points` or `blobs`; the other is None, as is a time that was not known."""

    def __init__(self, record: c.Record) -> None:
        def time(nanoseconds: int) -> Optional[int]:
            return None if nanoseconds == c.TIME_NONE else nanoseconds

        self.frame: int = record.frame
        self.time_ns: Optional[int] = time(record.time_ns)
        self.duration_ns: Optional[int] = time(record.duration_ns)
        self.capture_ns: Optional[int] = time(record.capture_ns)
        has_blobs = record.kind == c.RECORD_BLOBS
        self.points: Optional[Points] = None if has_blobs else copy_points(record.points)
        self.blobs: Optional[Blobs] = Blobs(record.points) if has_blobs else None

    def __repr__(self) -> str:
        items = self.blobs if self.points is None else self.points
        return f"<nonzero.Record of frame {self.frame}: {items}>"


class _Window:
    """The bytes of a stream from `offset` on, read only as they are needed."""

    def __init__(self, file: Any) -> None:
        # read1() returns what a pipe or a socket has, where read() would wait for more.
        self._read = getattr(file, "read1", file.read)
        self.held = bytearray()
        self.offset = 0

    def fill(self, size: int) -> bool:
        while len(self.held) < size:
            more = self._read(_READ_BYTES)
            if not isinstance(more, (bytes, bytearray)):
                raise TypeError("the file must give bytes; open it with 'rb', and let it block")
            if not more:
                return False
            self.held += more
        return True

    def drop(self, size: int) -> None:
        del self.held[:size]
        self.offset += size

    def address(self) -> int:
        """Valid until the next fill or drop."""
        return ctypes.addressof(ctypes.c_char.from_buffer(self.held))

    def next_header(self, reach: int) -> int:
        """Where the next sound header starts, or one that `reach` cuts short; or else `reach`."""
        return 1 + int(lib.nz_record_find(self.address() + 1, min(reach, len(self.held)) - 1))


class _Splitter:
    """Follows "Finding the next record" in docs/record-format.md."""

    def __init__(self, file: Any, name: str, max_record_bytes: int) -> None:
        self._window, self._name, self._max_record_bytes = _Window(file), name, max_record_bytes
        self._suspect_end = 0  # the farthest that a record which failed claimed to reach

    def __iter__(self) -> Iterator[Union[Record, DamageWarning]]:
        window, gap_offset, reason = self._window, 0, ""
        while window.fill(1):
            offset = window.offset
            found = self._take_record()
            if isinstance(found, Record):
                if reason:
                    yield self._damage(gap_offset, offset, reason, at_end=False)
                    reason = ""
                yield found
            else:
                if not reason:
                    gap_offset, reason = offset, found
                window.drop(window.next_header(len(window.held)))
        if reason:
            yield self._damage(gap_offset, window.offset, reason, at_end=True)

    def _damage(self, start: int, end: int, reason: str, at_end: bool) -> DamageWarning:
        what = "the end is cut short or damaged" if at_end else "damage"
        damage = DamageWarning(
            f"{self._name}: {what}: skipped {end - start} bytes at byte {start} ({reason})"
        )
        damage.offset, damage.size, damage.at_end = start, end - start, at_end
        return damage

    def _take_record(self) -> Union[Record, str]:
        """The record that starts here, or why none does."""
        window, record = self._window, c.Record()
        window.fill(c.RECORD_HEADER_BYTES)
        if lib.nz_record_peek(window.address(), len(window.held), record) != c.OK:
            return last_error()
        size, subject = record.size, f"the record of frame {record.frame}"
        if size > self._max_record_bytes:
            return f"{subject} claims {size} bytes; max_record_bytes is {self._max_record_bytes}"
        if not window.fill(size):
            return f"{subject} ends after {len(window.held)} of its {size} bytes"
        is_suspect = record.flags & c.RECORD_NO_CHECKSUM or window.offset < self._suspect_end
        if is_suspect and self._is_interrupted(size):
            return f"{subject} is cut short by the next one"

        aligned = np.frombuffer(window.held, "uint8", size).copy()
        if lib.nz_record_read(address_of(aligned), size, record) != c.OK:
            self._suspect_end = max(self._suspect_end, window.offset + size)
            return last_error()
        window.drop(size)
        return Record(record)

    def _is_interrupted(self, size: int) -> bool:
        window, reach = self._window, size + c.RECORD_HEADER_BYTES - 1
        if window.next_header(reach) >= size:
            return False
        window.fill(reach)  # What looks like the start of a header may not be one.
        start = window.next_header(reach)
        return start < size and start + c.RECORD_HEADER_BYTES <= len(window.held)


def read(
    file: Any,
    *,
    on_damage: Optional[Callable[[DamageWarning], object]] = None,
    max_record_bytes: int = 1 << 30,
) -> Iterator[Record]:
    """Each whole record of a path or a binary file, holding no more than one at a time.

    Damage and a cut end are skipped, with a DamageWarning. `on_damage` takes those instead; it may
    raise the one that it is given.
    """
    is_path = isinstance(file, (str, bytes, os.PathLike))
    stream = open(file, "rb") if is_path else file  # noqa: SIM115
    name = os.fsdecode(file) if is_path else str(getattr(file, "name", "the recording"))
    try:
        for piece in _Splitter(stream, name, max_record_bytes):
            if isinstance(piece, Record):
                yield piece
            elif on_damage is not None:
                on_damage(piece)
            else:
                warnings.warn(piece, stacklevel=2)
    finally:
        if is_path:
            stream.close()
