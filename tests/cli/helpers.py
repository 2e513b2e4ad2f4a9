"""Runs the nonzero command that CTest names in NZ_COMMAND."""

import os
import platform
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BACKEND = os.environ.get("NZ_TEST_BACKEND", "cpu")
SIMULATED = os.environ.get("NZ_TEST_DRIVER") in ("gpusim", "stand-in")
PROGRAM = os.environ.get("NZ_COMMAND", str(REPOSITORY / "build" / "bin" / "nonzero"))
EMULATOR = [word for word in os.environ.get("NZ_EMULATOR", "").split("|") if word]
COMMANDS_WITH_BACKENDS = {"replay", "compact", "plan", "pairsum", "lattice"}
LIBAVFORMAT = tuple(map(int, os.environ.get("NZ_LIBAVFORMAT", "0").split(".")))
HANG_SECONDS = 600
# pedestrians.avi's codec defines no exact decoding. Its counts are by FFmpeg's x86 code before 8.
DECODES_AS_COUNTED = platform.machine() == "x86_64" and not EMULATOR and LIBAVFORMAT < (62,)
PEDESTRIANS_TOLERANCE = 0 if DECODES_AS_COUNTED else 100


def command_line(*words):
    """The words to execute. They get the back end under test, unless they name one."""
    words = [str(word) for word in words]
    names_one = any(word.startswith("--backend") for word in words)
    if words and words[0] in COMMANDS_WITH_BACKENDS and not names_one:
        words.insert(1, "--backend=" + BACKEND)
    return [*EMULATOR, PROGRAM, *words]


def run(*words, status=0, **options):
    """Runs nonzero and checks its status. Options go to subprocess.run; output comes as text."""
    options.setdefault("stdout", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        command_line(*words), stderr=subprocess.PIPE, timeout=HANG_SECONDS, check=False, **options
    )
    result.stdout = (result.stdout or b"").decode(errors="replace")
    result.stderr = result.stderr.decode(errors="replace")
    assert status in (result.returncode, None), result.stderr
    return result


def refusal(*words, status=1, **options):
    """Runs a command that must fail with exactly one line, and returns that line."""
    lines = run(*words, status=status, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    assert lines[0].startswith("nonzero: ")
    return lines[0]


def rows(csv_text):
    """The lines after the header, as tuples of numbers."""
    return [tuple(float(cell) for cell in line.split(",")) for line in csv_text.splitlines()[1:]]


def summary(stderr):
    """The lines of replay's summary, by their labels."""
    return {line[:11].strip(): line[11:] for line in stderr.splitlines()}


def summary_count(stderr, label):
    return int(summary(stderr)[label].split()[0].replace(",", ""))
