"""The files in tests/compat, each line of which was true of a release and must stay true.

With NZ_RECORD_INTERFACE=1, what is new is added to them. Nothing is ever taken out.
"""

import os
from pathlib import Path


def assert_kept(name, now):
    record = Path(__file__).resolve().parent / "compat" / name
    kept = set(record.read_text().splitlines())
    if os.environ.get("NZ_RECORD_INTERFACE"):
        record.write_text("".join(line + "\n" for line in sorted(kept | now)))
    assert kept
    assert sorted(kept - now) == []
