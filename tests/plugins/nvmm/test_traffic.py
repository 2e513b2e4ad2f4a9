"""What a frame costs around the kernel, by gpusim's counts for a Nano."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SHARED = Path(os.environ["NZ_SHARED"])
FULL_HD = "video/x-raw,width=1920,height=1080"
LUMA_BYTES = 1920 * 1080
WAITS = ("cuStreamSynchronize", "cuCtxSynchronize", "cuMemcpyDtoH")


def totals(folder, frames, source):
    """The ball keeps about 0.06% of a frame."""
    statistics = folder / f"{frames}.json"
    line = f"videotestsrc pattern=ball num-buffers={frames} ! {FULL_HD},{source} min=100 ! fakesink"
    simulators = [SHARED / "gpusim" / "run", "--relaxed", "--stats", statistics, "--"]
    simulators += [SHARED / "nvmmsim" / "run", "--"] if "nvmm" in source else []
    subprocess.check_call([*map(str, simulators), "gst-launch-1.0", "-q", *line.split()])
    counts = json.loads(statistics.read_text())
    assert counts["findings"] == {} and counts["total"]["launches"] == frames
    return (
        counts["attached_bytes"] + counts["memcpy_bytes"]["total"],
        sum(counts["api_calls"].get(call, 0) for call in WAITS),
        counts["registrations"]["count"] + counts["allocations"]["count"],
        counts["api_calls"]["cuEventSynchronize"],
    )


@pytest.mark.parametrize(
    ("source", "least", "most", "waits"),
    [
        ("format=GRAY8 ! nzcompact", LUMA_BYTES, LUMA_BYTES + 300_000, 2),
        ("format=NV12 ! nvmmupload layout=pitch ! nzcompact", 0, 0, 1),
        ("format=NV12 ! nvmmupload layout=block ! nzcompact", LUMA_BYTES, LUMA_BYTES, 1),
    ],
)
def test_a_sparse_frame_hands_over_little_more_than_itself(tmp_path, source, least, most, waits):
    fewer, more = (totals(tmp_path, frames, source) for frames in (5, 6))
    assert least <= more[0] - fewer[0] <= most
    assert more[1] - fewer[1] == waits
    assert more[2] == fewer[2]
    assert more[3] - fewer[3] == 1  # the first wait sleeps on an event
