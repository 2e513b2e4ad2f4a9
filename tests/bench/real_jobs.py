"""Whole jobs on real recordings: beside a peer's chain of calls, or a plain pass over the bytes."""

import sys
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Sequence, Tuple

import chains
import numpy as np
from frames import Ring, decode, decode_nv12, layout_of, mirrored
from methods import (
    HERE,
    TABLE,
    BenchError,
    Call,
    Method,
    OnOwnFrames,
    Settings,
    check_answers,
    race,
)
from on_cpu import CpuBench
from report import ABSENT, Target, median, percent, ratio, spread, table, times

PEOPLE, STARS = "pedestrians.avi", "stars_16bit.png"
FRAMES = 32
MOST_OVER_PASS = 1.3
# OpenCV rounds YUV and averages a little differently, which moves pixels at the edge of a range.
LEAST_OVERLAP = 0.95


class Job(NamedTuple):
    title: str
    recording: str
    settings: Settings
    peer: str
    chain: Callable[[], chains.Chain]
    least_lead: float
    is_colour: bool = False
    finds_blobs: bool = False


def preset(name: str) -> Settings:
    return {"preset-file": str(HERE.parents[1] / "config" / f"{name}.conf")}


JOBS = {
    "reflective-target": Job(
        "`reflective-target`, NV12 in daylight",
        PEOPLE,
        preset("reflective-target"),
        "OpenCV",
        lambda: chains.hsv_range((60, 100, 100), (90, 255, 255)),
        10,
        is_colour=True,
    ),
    "hue": Job(
        "Blue by `hue` and `saturation`, the same frames",
        PEOPLE,
        {"hue": "100:130", "saturation": "100:255"},
        "OpenCV",
        lambda: chains.hsv_range((100, 100, 0), (130, 255, 255)),
        10,
        is_colour=True,
    ),
    "star-field": Job(
        "`star-field`, 16-bit",
        STARS,
        preset("star-field"),
        "sep",
        lambda: chains.sep_sources,
        25,
        finds_blobs=True,
    ),
    "moving-objects": Job(
        "`moving-objects`, GRAY8",
        PEOPLE,
        preset("moving-objects"),
        "MOG2",
        lambda: chains.mog2_objects(400),
        15,
        finds_blobs=True,
    ),
}


@lru_cache(maxsize=1)
def load(path: Path, is_colour: bool, size: Tuple[int, int]) -> Tuple[str, np.ndarray]:
    if is_colour:
        frames = decode_nv12(path, FRAMES, size)
        # OpenCV raises luma below black before it converts, and nonzero does not.
        frames[:, : size[1]].clip(16, None, frames[:, : size[1]])
        return "NV12", frames
    name, frames = decode(path, FRAMES)
    return name, mirrored(frames, size)


def check_overlap(ours: np.ndarray, theirs: np.ndarray, what: str) -> None:
    shared, either = len(np.intersect1d(ours, theirs)), len(np.union1d(ours, theirs))
    if shared < LEAST_OVERLAP * either:
        raise BenchError(f"{what}: nonzero and its peer share only {shared} of {either} points")


def time_job(cpu: CpuBench, data: Path, job: Job) -> List[str]:
    name, frames = load(data / job.recording, job.is_colour, cpu.size)
    layout = layout_of(name, frames)
    with ExitStack() as stack:

        def opened(finds_blobs: bool = False, **more: str) -> Method:
            method = cpu.build.library(layout, {**job.settings, **more}, finds_blobs=finds_blobs)
            return stack.enter_context(closing(method))

        check_answers({job.title: opened()}, opened(simd="none"), frames)
        ours = opened(job.finds_blobs)
        methods = {"nonzero": ours}
        theirs = Call(job.chain()) if (chains.sep if job.peer == "sep" else chains.cv2) else None
        if theirs:
            methods["peer"] = theirs
        for method in methods.values():
            method.time(list(frames))  # to learn the background
        if theirs and not job.finds_blobs:
            check_overlap(
                ours.answer()[0], chains.indices_of(theirs.result, layout.width), job.title
            )
        found = f"{ours.count():,} {'blobs' if job.finds_blobs else 'points'}"
        found_by_peer = f"{theirs.count():,}" if theirs else ABSENT

        # Each sees every frame in order, there and back, since a cut would look like motion.
        loop = np.concatenate([frames[::-1], frames])
        slots = -(-cpu.ring.least_bytes // loop.nbytes)
        players = {key: OnOwnFrames(it, loop, slots * loop.nbytes) for key, it in methods.items()}
        ticks = Ring(0)
        ticks.fill(frames[:1])
        timings = race(players, ticks, 4 * cpu.seconds)
    lead = ratio(timings, "peer", "nonzero")
    cpu.targets.append(Target(f"{job.peer} ÷ nonzero: {job.title}", job.least_lead, False, lead))
    cells = [spread(timings["nonzero"]), job.peer, found_by_peer, median(timings.get("peer"))]
    return [job.title, found, *cells, times(lead)]


def beside_chains(cpu: CpuBench, data: Path, names: Sequence[str]) -> str:
    rows = []
    for name in names:
        if (data / JOBS[name].recording).exists():
            rows.append(time_job(cpu, data, JOBS[name]))
        else:
            print(f"leaving out {name}: {data} has no {JOBS[name].recording}", file=sys.stderr)
    note = "Measured, on one thread, on real frames mirrored out to {}x{}. ".format(*cpu.size)
    note += "The counts are for the last frame."
    header = ["Job", "Found", "nonzero µs", "Peer", "Peer found", "Peer µs", "Peer ÷"]
    return table("Whole jobs", note, header, rows) if rows else ""


def with_tables(cpu: CpuBench, data: Path) -> str:
    if not (data / PEOPLE).exists():
        return ""
    name, frames = load(data / PEOPLE, False, cpu.size)
    layout = layout_of(name, frames)
    y, x = np.ogrid[-1 : 1 : layout.height * 1j, -1 : 1 : layout.width * 1j]
    bright = int(np.percentile(frames[0], 99))
    cases: Dict[str, Tuple[np.ndarray, Settings]] = {
        "mask": (255 * (np.hypot(x, y) < 1), {"min": str(bright)}),
        "min-map": (np.minimum(np.median(frames[::4], axis=0) + 26, 255), {}),
    }
    rows = []
    for setting, (values, more) in cases.items():
        settings, image = {setting: "", **more}, values.astype("u1")
        ours = cpu.build.library(layout, settings, image)
        ours.time([frames[-1]])
        kept = percent(ours.count() / image.size)
        methods = {"nonzero": ours, "pass": cpu.build.plain(layout, beside=TABLE)}
        reference = cpu.build.library(layout, {**settings, "simd": "none"}, image)
        timings = cpu.measure(methods, frames, reference, 2)
        over = ratio(timings, "nonzero", "pass")
        cpu.targets.append(Target(f"`{setting}` ÷ plain pass", MOST_OVER_PASS, True, over))
        rows.append(
            [f"`{setting}`", kept, spread(timings["nonzero"]), median(timings["pass"]), times(over)]
        )
    note = (
        "Measured, on one thread, on real GRAY8 frames mirrored out to {}x{}. The mask is an "
        "ellipse, and the map lies above the background. The plain pass reads the frame and a "
        "table of its size."
    )
    header = ["Table", "Kept", "nonzero µs", "Plain pass µs", "÷ pass"]
    return table("Masks and maps", note.format(*cpu.size), header, rows)
