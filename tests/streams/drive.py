"""drive.c's job for nonzero.Processor. The records and counters are pickled on standard output."""

import contextlib
import pickle
import sys
import warnings

import nonzero
import numpy as np

FRAME_NS = 40_000_000


def described(record):
    """In the terms of record_spec.decode()."""
    items = record.points if record.blobs is None else record.blobs
    if record.blobs is None:
        columns = {"x": items.x, "y": items.y, "value": items.values}
    else:
        columns = {name: items[name] for name in items.values.dtype.names}
    header = {name: getattr(record, name) for name in ("frame", "time_ns", "duration_ns")}
    header.update({name: getattr(items, name) for name in ("width", "height", "total")})
    flags = items.truncated | items.signals << 1
    return dict(header, flags=flags, items=columns)


def main(kind, *steps):
    processor, records = nonzero.Processor(blobs=kind == "blobs"), []
    for verb, *words in map(str.split, steps):
        if verb == "set":
            pairs = (word.split("=", 1) for word in words)
            with contextlib.suppress(ValueError):  # Some are meant to be refused.
                processor.update(**{name.replace("-", "_"): value for name, value in pairs})
        elif verb == "restart":
            processor.restart()
        else:
            format, width, height, path = words
            pixels = np.fromfile(path, "uint16" if format == "GRAY16_LE" else "uint8")
            frame = pixels.reshape(int(height), int(width), -1).squeeze()
            times = {"time_ns": len(records) * FRAME_NS, "duration_ns": FRAME_NS}
            records.append(described(processor.process(frame, format=format, **times)))
    counters = {name.replace("_", "-"): count for name, count in processor.counters.items()}
    pickle.dump((records, counters), sys.stdout.buffer)


warnings.simplefilter("ignore")
main(*sys.argv[1:])
