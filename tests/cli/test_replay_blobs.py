"""nonzero replay --blobs."""

from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, rows, run
from image_files import pgm

FRAME = np.array([[10, 30, 0, 0, 0], [0, 0, 40, 0, 7], [0, 0, 0, 0, 0]], "u1")


def save_pgm(path, frame):
    Path(path).write_bytes(pgm(frame))


def blobs(*options, source="a.pgm"):
    text = run("replay", source, "--blobs", "-o", "-", *options).stdout
    assert text.startswith("frame,x,y,area")
    return [row[:4] for row in rows(text)]


@pytest.fixture(autouse=True)
def _frame(_own_folder):
    save_pgm("a.pgm", FRAME)


def test_a_preset_holds_blob_settings_and_flags_win():
    Path("blobs.conf").write_bytes(b"connectivity = 4\nmin-area = 2\n")
    assert blobs("--preset-file=blobs.conf") == [(0, 0.75, 0, 2)]
    assert blobs("--preset-file=blobs.conf", "--connectivity=8") == [(0, 1.375, 0.5, 3)]
    assert len(rows(run("replay", "a.pgm", "--preset-file=blobs.conf", "-o", "-").stdout)) == 4


def test_centroids_connectivity_and_areas():
    assert blobs() == [(0, 1.375, 0.5, 3), (0, 4, 1, 1)]
    assert blobs("--connectivity=4") == [(0, 0.75, 0, 2), (0, 2, 1, 1), (0, 4, 1, 1)]
    assert blobs("--min-area=2") == [(0, 1.375, 0.5, 3)]
    assert blobs("--max-area=2", "--coords=index") == [(0, 4, 1, 1)]
    assert blobs("--min=200") == []


def test_frames_of_several_sizes():
    Path("frames").mkdir()
    save_pgm("frames/1.pgm", FRAME)
    save_pgm("frames/2.pgm", FRAME.T)
    assert blobs("--min-area=3", source="frames") == [(0, 1.375, 0.5, 3), (1, 0.5, 1.375, 3)]


def test_a_recording_converts_to_the_same_rows_and_losses_are_told():
    summary = run("replay", "a.pgm", "--blobs", "--max-blobs=1", "-o", "a.nz").stderr
    assert "1 more did not fit" in summary
    assert [row[:4] for row in rows(run("convert", "a.nz", "-o", "-").stdout)] == blobs()[:1]


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--min-area=2"], "needs --blobs"),
        (["--blobs", "--connectivity=6"], "4 or 8"),
        (["--blobs", "--min-area=3", "--max-area=2"], "above max-area"),
        (["--blobs", "--coords=none"], "--coords"),
    ],
)
def test_wrong_usage(options, cause):
    assert cause in refusal("replay", "a.pgm", *options, status=2)
