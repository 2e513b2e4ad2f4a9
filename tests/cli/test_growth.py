"""How work and memory grow with the input. Work is counted in instructions, which repeat."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import EMULATOR, HANG_SECONDS, command_line, run

pytestmark = pytest.mark.skipif(
    bool(EMULATOR or os.environ.get("NZ_SANITIZE")), reason="it would measure the checker"
)


def replay(scale):
    pixels = np.zeros(256 * 256, np.uint8)
    pixels[::37] = 200
    Path("clip.pgm").write_bytes((b"P5 256 256 255\n" + pixels.tobytes()) * 20 * scale)
    return "replay", "clip.pgm", "--threads=1", "-o", "out.csv"


def convert(scale):
    run(*replay(scale)[:-1], "out.nz")
    return "convert", "out.nz", "-o", "out.jsonl"


def compact(scale):
    np.savetxt("array.csv", np.arange(50000 * scale).reshape(-1, 10) % 3, "%d", ",")
    return "compact", "array.csv", "--threads=1", "-o", "out.npy"


def instructions(words):
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]
    subprocess.run([*counter, *command_line(*words)], check=True, timeout=HANG_SECONDS)
    return int(re.search(r"^summary: (\d+)", Path("counts").read_text(), re.MULTILINE).group(1))


@pytest.mark.skipif(not shutil.which("valgrind"), reason="it needs valgrind")
@pytest.mark.parametrize("job", [replay, convert, compact])
def test_ten_times_the_input_takes_at_most_ten_times_the_work(job):
    run(*job(1))  # GStreamer's first run also builds its registry.
    usual, tenfold = instructions(job(1)), instructions(job(10))
    assert usual < tenfold <= 10 * usual


def peak_kib_at_each_tenth(frames):
    """Feeds one process, and reads its peak memory as it goes."""
    words = command_line("replay", "-", "-o", "out.csv")
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        peaks = []
        for _ in range(10):
            process.stdin.write((b"P5 8 2 255\n\1" + bytes(15)) * (frames // 10))
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks.append(int(re.search(r"VmHWM:\s*(\d+)", status).group(1)))
        summary = process.communicate(timeout=HANG_SECONDS)[1].decode()
    assert process.returncode == 0, summary
    assert f" {frames:,} of 8x2" in summary
    return peaks


def test_a_million_frames_pass_in_flat_memory():
    peaks = peak_kib_at_each_tenth(1000000)
    assert peaks[-1] - peaks[1] < 512, peaks
