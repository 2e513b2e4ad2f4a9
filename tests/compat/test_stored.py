"""What users stored opens whole for ever.

Release 0.1 wrote the recordings and the JSON lines in stored/, from the frames and presets there.
Add to that folder, and never change what it holds.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

STORED = Path(__file__).resolve().with_name("stored")
EMULATOR = [word for word in os.environ["NZ_EMULATOR"].split("|") if word]
COMMAND = os.environ["NZ_COMMAND"]


def nonzero(*words):
    subprocess.check_call([*EMULATOR, COMMAND, *map(str, words)])


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def assert_holds_all_of(path, name):
    """Today's records may have more fields."""
    then, now = records(STORED / f"{name}.jsonl"), records(path)
    assert len(then) == len(now) == 3
    for old, new in zip(then, now):
        for field, value in old.items():
            assert new[field] == (value and pytest.approx(value, rel=1e-6)), field


@pytest.mark.parametrize("name", ["colour", "line", "spots"])
def test_recordings(name, tmp_path, capfd):
    nonzero("convert", STORED / f"{name}.nz", "-o", tmp_path / "now.jsonl")
    assert "converted 3 records" in capfd.readouterr()[1]
    assert_holds_all_of(tmp_path / "now.jsonl", name)


@pytest.mark.parametrize("name", ["colour", "depth", "line", "spots"])
def test_presets(name, tmp_path):
    blobs = ["--blobs"] if name in ("line", "spots") else []
    preset = f"--preset-file={STORED / name}.conf"
    nonzero("replay", STORED / "frames.ppm", preset, *blobs, "-o", tmp_path / "now.jsonl")
    assert_holds_all_of(tmp_path / "now.jsonl", name)


@pytest.mark.skipif(
    bool(EMULATOR or os.environ["NZ_SANITIZE"]),
    reason="this machine's gst-launch-1.0 cannot load this build's plugin",
)
def test_the_recorders_configuration(tmp_path, capfd):
    subprocess.check_call([COMMAND + "-record", str(STORED / "record.conf")], cwd=str(tmp_path))
    nonzero("convert", tmp_path / "camera-00000001.nz", "-o", tmp_path / "now.jsonl")
    assert "converted 3 records" in capfd.readouterr()[1]
    assert [record["count"] for record in records(tmp_path / "now.jsonl")] == [8, 8, 8]
