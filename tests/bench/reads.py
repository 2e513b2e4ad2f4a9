"""Rules and blobs on real frames, in plain reads of the frame, beside a target and a peer."""

from contextlib import ExitStack, closing
from functools import partial
from itertools import product
from pathlib import Path
from typing import Callable, Iterator, List, NamedTuple, Sequence, Tuple

import chains
import numpy as np
from frames import decode, decode_bgr, layout_of, mirrored
from methods import BenchError, Call, Method, Settings, check_answers, race
from on_cpu import CpuBench
from real_jobs import PEOPLE, STARS, check_overlap, preset
from report import ABSENT, Target, median, percent, ratio, spread, table, times

FRAMES = 8
LEAST_CHANGE = 26


class Case(NamedTuple):
    title: str
    format: str
    frames: np.ndarray
    settings: Settings
    most_reads: float
    peer: str
    routes: Sequence[Callable[[], chains.Chain]]  # the peer's, of which the fastest counts
    finds_blobs: bool = False


def bound_for(frames: np.ndarray, kept: float) -> int:
    """The `min` that comes nearest to keeping that share."""
    shares = np.bincount(frames.ravel(), minlength=256)[::-1].cumsum()[::-1] / frames.size
    return max(int(np.abs(shares - kept).argmin()), 1)


def blob_case(title: str, frames: np.ndarray, kept: float, most_reads: float) -> Case:
    least = bound_for(frames, kept)
    # A codec leaves far more speckle in some frames than in others.
    frames = frames[np.abs((frames >= least).mean((1, 2)) - kept).argsort()[:FRAMES]]
    routes = [lambda: chains.components(least), lambda: chains.contour_moments(least)]
    settings = {"min": str(least), "max-blobs": str(frames[0].size)}
    return Case(f"Blobs: {title}", "GRAY8", frames, settings, most_reads, "OpenCV", routes, True)


def strongest_case(luma: np.ndarray, capacity: int, most_reads: float) -> Case:
    least, scaled = bound_for(luma, 0.5), max(capacity * luma[0].size // (1920 * 1080), 1)
    settings = {"min": str(least), "overflow": "strongest", "capacity": str(scaled)}
    routes = [lambda: chains.strongest(least, scaled)]
    return Case(f"The strongest {scaled:,}", "GRAY8", luma, settings, most_reads, "OpenCV", routes)


def in_format(bgr: np.ndarray, name: str) -> np.ndarray:
    return np.ascontiguousarray(bgr[..., [2, 1, 0] if name == "RGB" else [0, 1, 2, 2]])


def cases(data: Path, size: Tuple[int, int]) -> Iterator[Case]:
    recording = decode(data / PEOPLE, 400)[1]
    scene = np.median(recording[::8], axis=0).astype("i2")
    luma, from_scene, from_last = (
        np.ascontiguousarray(mirrored(np.abs(frames).astype("u1"), size))
        for frames in (
            recording[:FRAMES],
            recording[:FRAMES] - scene,
            np.diff(recording[: 8 * FRAMES].astype("i2"), axis=0),
        )
    )
    yield strongest_case(luma, 1000, 1.3)
    yield strongest_case(luma, 20000, 1.6)
    yield blob_case("people against the scene", from_scene, 0.015, 1.6)
    yield blob_case("bright luma", luma, 0.1, 3.5)
    yield blob_case("half the luma", luma, 0.5, 8)
    yield blob_case("speckle between frames", from_last, 0.11, 11)

    settings = {"reference": "average", "adapt-rate": "1/32", "min": str(LEAST_CHANGE)}
    routes = [lambda: chains.running_average(1 / 32, LEAST_CHANGE)]
    yield Case("`reference=average`", "GRAY8", luma, settings, 3, "OpenCV", routes)

    bgr = decode_bgr(data / PEOPLE, FRAMES, size)
    for name, channel in product(("RGB", "BGRx"), ("max", "luma")):
        settings = {"reference": "previous", "channel": channel, "min": str(LEAST_CHANGE)}
        routes = [partial(chains.difference, name, channel, LEAST_CHANGE)]
        title = f"A difference of {channel}, {name}"
        yield Case(title, name, in_format(bgr, name), settings, 2.5, "OpenCV", routes)

    sky = np.ascontiguousarray(mirrored((decode(data / STARS, 1)[1] >> 8).astype("u1"), size))
    for name, frames in (("GRAY8", sky), ("BGRx", sky[..., None].repeat(4, -1))):
        title, routes = f"`star-field`, {name}", [lambda: chains.sep_sources]
        yield Case(title, name, frames, preset("star-field"), 5, "sep", routes, True)


def check_peer(case: Case, ours: Method, theirs: Call) -> None:
    """sep has another algorithm, and is scored apart."""
    if not case.finds_blobs:
        places = chains.indices_of(theirs.result, case.frames.shape[2])
        check_overlap(ours.answer()[0], places, case.title)
    elif case.peer == "OpenCV" and ours.count() != theirs.count():
        raise BenchError(f"{case.title}: {ours.count()} blobs, but OpenCV has {theirs.count()}")


def time_case(cpu: CpuBench, case: Case) -> List[str]:
    layout = layout_of(case.format, case.frames)
    with ExitStack() as stack:

        def opened(finds_blobs: bool = False, **more: str) -> Method:
            method = cpu.build.library(layout, {**case.settings, **more}, finds_blobs=finds_blobs)
            return stack.enter_context(closing(method))

        lister, ours = opened(), opened(case.finds_blobs)
        check_answers({case.title: lister}, opened(simd="none"), case.frames)
        kept = percent(lister.total() / (layout.width * layout.height))
        has_peer = chains.sep if case.peer == "sep" else chains.cv2
        peers = [Call(route()) for route in case.routes] if has_peer else []
        for method in (ours, *peers):
            method.time(list(case.frames))
        if peers:
            check_peer(case, ours, peers[0])

        # There and back, since a cut would look like motion.
        cpu.ring.fill(np.concatenate([case.frames[::-1], case.frames]))
        plain = stack.enter_context(closing(cpu.build.plain(layout)))
        timings = race({"nonzero": ours, "read": plain}, cpu.ring, 2 * cpu.seconds)
    if peers:
        timings["peer"] = min(race(dict(enumerate(peers)), cpu.ring, cpu.seconds).values())
    reads, lead = ratio(timings, "nonzero", "read"), ratio(timings, "peer", "nonzero")
    peer = case.peer if peers else ABSENT
    cpu.targets.append(Target(f"{case.title} ÷ read", case.most_reads, True, reads, peer, lead))
    own = [kept, spread(timings["nonzero"]), times(reads), f"{case.most_reads:g}"]
    return [case.title, *own, peer, median(timings.get("peer")), times(lead)]


def in_reads(cpu: CpuBench, data: Path) -> str:
    if not (data / PEOPLE).exists() or not (data / STARS).exists():
        return ""
    note = (
        "Measured, on one thread, on real frames mirrored out to {}x{}, in GRAY8 unless stated. "
        "The people and the speckle are differences of frames that were worked out beforehand."
    )
    header = ["Job", "In range", "nonzero µs", "÷ read", "Target", "Peer", "Peer µs", "Peer ÷"]
    rows = [time_case(cpu, case) for case in cases(data, cpu.size)]
    return table("Rules and blobs", note.format(*cpu.size), header, rows)
