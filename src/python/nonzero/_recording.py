"""Reading .nz recordings, a record at a time."""

import ctypes
import io
import os
from typing import Any, Callable, Iterator, Optional, Union

from . import _structs as c
from ._library import Handle, last_error, lib, warn
from ._results import Record

_READ_BYTES = 256 * 1024


class DamageWarning(UserWarning):
    """`size` bytes from `offset` held no whole record. `at_end` if none came after them."""

    offset = 0
    size = 0
    at_end = False


def _damage(gap: c.Gap, name: str) -> DamageWarning:
    what = "the end is cut short or damaged" if gap.is_tail else "damage"
    reason = gap.reason.decode().replace("max-record-bytes", "max_record_bytes")
    damage = DamageWarning(
        f"{name}: {what}: skipped {gap.size} bytes at byte {gap.offset} ({reason})"
    )
    damage.offset, damage.size, damage.at_end = gap.offset, gap.size, gap.is_tail
    return damage


def _feed(splitter: Handle, file: Any) -> int:
    """Gives the splitter the file's next bytes, and returns how many there were."""
    # read1() returns what a pipe or a socket has, where read() would wait for more.
    more = getattr(file, "read1", file.read)(_READ_BYTES)
    if not isinstance(more, (bytes, bytearray)):
        raise TypeError("the file must give bytes; open it with 'rb', and let it block")
    room = lib.nz_splitter_reserve(splitter, len(more))
    if not room:
        raise MemoryError(last_error())
    ctypes.memmove(room, bytes(more), len(more))
    lib.nz_splitter_commit(splitter, len(more))
    return len(more)


def _split(file: Any, name: str, max_record_bytes: int) -> Iterator[Union[Record, DamageWarning]]:
    limit = int(max(0, min(max_record_bytes, c.LEFT_UNKNOWN)))
    splitter = Handle.create(lib.nz_splitter_create, lib.nz_splitter_destroy, 0, limit)
    piece, left = c.Piece(), c.LEFT_UNKNOWN
    while piece.type != c.PIECE_END:
        lib.nz_splitter_next(splitter, left, piece)
        if piece.gap.size:
            yield _damage(piece.gap, name)
        if piece.type == c.PIECE_RECORD:
            yield Record(piece.record)
        elif piece.type == c.PIECE_NONE and not _feed(splitter, file):
            left = 0


def read(
    file: Any,
    *,
    on_damage: Optional[Callable[[DamageWarning], object]] = None,
    max_record_bytes: int = 1 << 30,
) -> Iterator[Record]:
    """Each whole record of a path, a binary file or some bytes, holding one at a time.

    Damage and a cut end are skipped, with a DamageWarning. `on_damage` takes those instead; it may
    raise the one that it is given.
    """
    # Every record holds a null byte, and no path does.
    is_data = isinstance(file, bytes) and (not file or b"\0" in file)
    if is_data or isinstance(file, (bytearray, memoryview)):
        file = io.BytesIO(bytes(file))
    is_path = isinstance(file, (str, bytes, os.PathLike))
    stream = open(file, "rb") if is_path else file  # noqa: SIM115
    name = os.fsdecode(file) if is_path else str(getattr(file, "name", "the recording"))
    try:
        for piece in _split(stream, name, max_record_bytes):
            if isinstance(piece, Record):
                yield piece
            else:
                (on_damage or warn)(piece)
    finally:
        if is_path:
            stream.close()
