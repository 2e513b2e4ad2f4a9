"""The C processor, the elements, replay and Python give the same records and counters.

Each takes one seeded script of frames, changes of shape, changes of settings and restarts. On the
stand-in driver the GPU also fails in mid-stream. replay takes no changes and cannot seek, so it
runs each stretch between two of those.
"""

import itertools
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import BACKEND, HANG_SECONDS, PROGRAM, summary
from image_files import png
from record_spec import decode

FAILS = os.environ.get("NZ_TEST_DRIVER") == "stand-in"
PRELOAD = os.environ.get("NZ_PRELOAD")
GREY = [("GRAY8", 24, 16), ("GRAY16_LE", 24, 16), ("RGB", 24, 16), ("GRAY8", 32, 12)]
WARM, COLD = "150:30/40:255/40:255,31:75/40:255/40:255", "sky=70:160/0:255/0:255"
REFUSED = {"min": 1, "roi": "0,0,999,9"}  # so min must stay as it was, too

# For each job: the shapes of its frames, its first settings, and then each change. None restarts.
JOBS = {
    "points": (
        GREY,
        {"reference": "previous", "value": "signal", "min": 20, "capacity": 40},
        [{"min": 90, "max": 200}, REFUSED, None, {"reference": "previous", "roi": "2,1,20,9"}],
    ),
    "blobs": (
        GREY,
        {"reference": "average", "min": 60, "max-blobs": 4, "shapes": "true"},
        [{"min": 100, "min-area": 3}, REFUSED, None, {"connectivity": 4, "max-blobs": 5}],
    ),
    "targets": (
        [("RGB", 24, 16), ("RGB", 32, 12)],
        {"classes": WARM, "ids": "true", "id-confirm": 2, "max-blobs": 4, "order": "largest"},
        [
            {"classes": f"{COLD},{WARM}", "gap": 1},
            REFUSED,
            None,
            {"id-motion": "random", "max-step": 3, "max-blobs": 6},
        ],
    ),
}


def make_frames(random, shapes):
    """Coloured boxes that drift, among specks. Each frame is a file of pixels, and a PNG."""
    places, colours = random.randint(0, 12, (5, 2)), random.randint(0, 256, (5, 3))
    numbers = itertools.count()
    for format, width, height in itertools.cycle(shapes):
        for number in itertools.islice(numbers, random.randint(4, 8)):
            pixels = random.randint(0, 256, (height, width, 3)) * (
                random.rand(height, width, 1) < 0.03
            )
            places = (places + random.randint(0, 2, places.shape)) % (height, width)
            for (y, x), colour in zip(places, colours):
                pixels[y : y + 3, x : x + 4] = colour
            bits = 16 if format == "GRAY16_LE" else 8
            pixels = (pixels if format == "RGB" else pixels[..., 0]).astype(f"<u{bits // 8}")
            pixels.tofile(f"{number}.raw")
            Path(f"{number}.png").write_bytes(png(pixels, bits))
            yield f"frame {format} {width} {height} {number}.raw"


def step_of(change):
    if change is None:
        return "restart"
    return " ".join(["set", *(f"{name}={value}" for name, value in change.items())])


def output_of(words, environment, **options):
    return subprocess.check_output(words, env=environment, timeout=HANG_SECONDS, **options)


def through_c(adapter, kind, steps, environment):
    lines = output_of([os.environ["NZ_DRIVE"], adapter, kind, "out.nz", *steps], environment)
    counters = {name: int(count) for name, count in map(str.split, lines.decode().splitlines())}
    return decode(Path("out.nz").read_bytes()), counters


def through_python(kind, steps, environment):
    if PRELOAD:  # Python leaks by design.
        environment = dict(environment, LD_PRELOAD=PRELOAD, LSAN_OPTIONS="detect_leaks=0")
    script = str(Path(__file__).with_name("drive.py"))
    return pickle.loads(output_of([sys.executable, script, kind, *steps], environment))


def through_replay(kind, settings, frames, environment):
    pictures = b"".join(Path(step.split()[-1]).with_suffix(".png").read_bytes() for step in frames)
    Path("frames.png").write_bytes(pictures)
    flags = [f"--{name}={value}" for name, value in settings.items()] + ["--blobs"] * (
        kind == "blobs"
    )
    words = [PROGRAM, "replay", "frames.png", *flags, "-o", "replayed.nz"]
    said = summary(output_of(words, environment, stderr=subprocess.STDOUT).decode())

    def count(label, pattern=r"^(\d+)"):
        found = re.search(pattern, said.get(label, "").replace(",", ""))
        return int(found.group(1)) if found else 0

    counters = {name: count(name) for name in ("frames", "points", "truncated", "blobs")}
    counters["points-lost"] = count("truncated", r"losing (\d+)")
    counters["blobs-lost"] = count("blobs", r"(\d+) more")
    counters["gpu-fallbacks"] = count("fallbacks")
    records = decode(Path("replayed.nz").read_bytes())
    os.remove("replayed.nz")
    return records, counters


def comparable(records, times=("time_ns", "duration_ns")):
    return [
        {
            **{name: record[name] for name in ("frame", "width", "height", "total", *times)},
            "flags": record["flags"] & 3,
            **{name: (column.dtype, column.tobytes()) for name, column in record["items"].items()},
        }
        for record in records
    ]


def assert_same(found, wanted, **options):
    assert comparable(found[0], **options) == comparable(wanted[0], **options)
    # Each adapter plans the slots that it needs, so only the counts of bytes may differ.
    counts = {name: count for name, count in found[1].items() if not name.endswith("-bytes")}
    assert len(counts) >= 7 and counts == {name: wanted[1][name] for name in counts}


@pytest.mark.parametrize("job", JOBS)
def test_every_adapter_gives_what_the_processor_does(job, tmpdir, monkeypatch):
    monkeypatch.chdir(tmpdir)
    random, (shapes, first, changes) = np.random.RandomState(1), JOBS[job]
    kind = "points" if job == "points" else "blobs"
    # A named memory keeps auto on CUDA, though these frames lie in ordinary memory.
    where = {"backend": "auto", "memory": "managed"} if BACKEND == "cuda" else {"backend": "cpu"}
    changes = [dict(first, **where), *changes]
    frames = make_frames(random, shapes)
    stretches = [(change, list(itertools.islice(frames, 9))) for change in changes]
    steps = [step for change, stretch in stretches for step in (step_of(change), *stretch)]

    def failing(launches):
        fault = {"NZ_STAND_IN_FAIL": f"cuLaunchKernel:{random.randint(3, launches)}+:700"}
        return dict(os.environ, **fault) if FAILS else dict(os.environ)

    environment = failing(40)
    wanted = records, counters = through_c("processor", kind, steps, environment)
    assert len(records) == 9 * len(changes) and counters["gpu-fallbacks"] == FAILS
    assert counters[kind] > 0 and counters[kind + "-lost"] > 0
    if job == "targets":
        blobs = [record["items"] for record in records]
        assert max(each["class"].max() for each in blobs) == 3
        assert max(each["id"].max() for each in blobs) > 10 and any(
            each["vx"].any() for each in blobs
        )
    assert_same(through_c("elements", kind, steps, environment), wanted)
    assert_same(through_python(kind, steps, environment), wanted)

    settings = {}
    for change, stretch in stretches:
        settings.update({} if change in (None, REFUSED) else change)
        environment = failing(9)
        wanted = through_c("processor", kind, [step_of(settings), *stretch], environment)
        assert wanted[1]["gpu-fallbacks"] == FAILS
        assert_same(through_replay(kind, settings, stretch, environment), wanted, times=())
