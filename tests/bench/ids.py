#!/usr/bin/env python3
"""Scores and times ids on real recordings, beside norfair and trackpy on the very same blobs."""

import argparse
import ctypes
import os
import sys
import time
from contextlib import ExitStack
from ctypes import byref, c_void_p
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Sequence, Set, Tuple

import norfair
import numpy as np
import pandas
import report
import trackpy
from analysis_calls import BLOB, Library, image_of
from frames import decode
from methods import HERE, BenchError
from scipy.optimize import linear_sum_assignment

ROOT = HERE.parents[1]
PAGE = ROOT / "docs" / "internals" / "performance.md"
BEGIN = "<!-- tests/bench/ids.py writes from here -->"
POINTS, BLOBS = 1, 2
OVERLAP = 0.5
STEP = 5

Ids = List[np.ndarray]  # for each frame, each blob's id, or 0


class BlobRecord(ctypes.Structure):
    _fields_ = (
        ("stamp", c_void_p * 9),
        ("items", c_void_p),
        ("count", ctypes.c_uint32),
        ("between", ctypes.c_uint32 * 9),
        ("ids", c_void_p),
    )

    def array(self, address: int, dtype: np.dtype) -> np.ndarray:
        return np.frombuffer(ctypes.string_at(address, self.count * dtype.itemsize), dtype)


class Followed(NamedTuple):
    blobs: List[np.ndarray]
    ids: Ids
    seconds: float  # of CPU time for the ids alone, over all frames


def follow(library: Library, frames: Sequence[np.ndarray], settings: Dict[str, Any]) -> Followed:
    """Each list goes to blobs with ids and without, and the difference in time is the ids'."""
    taken = np.empty((2, len(frames), 2))
    for times in taken:
        blobs, ids = [], []
        with ExitStack() as stack:
            lister, *finders = (
                stack.enter_context(library.processor(kind, {**settings, "ids": has_ids}))
                for kind, has_ids in ((POINTS, False), (BLOBS, False), (BLOBS, True))
            )
            points, found = c_void_p(), ctypes.POINTER(BlobRecord)()
            for i, frame in enumerate(frames):
                library.call("process", lister, byref(image_of(frame)), None, byref(points))
                for which, finder in enumerate(finders):
                    start = time.thread_time()
                    library.call("process_list", finder, points, byref(found))
                    times[i, which] = time.thread_time() - start
                blobs.append(found[0].array(found[0].items, BLOB))
                ids.append(found[0].array(found[0].ids, np.dtype("4u4"))[:, 0])
    without, with_ids = taken.min(axis=0).sum(axis=0)
    return Followed(blobs, ids, with_ids - without)


def preset(name: str) -> Dict[str, Any]:
    return {"preset-file": ROOT / "config" / f"{name}.conf"}


def boxes_of(blobs: np.ndarray) -> np.ndarray:
    return np.stack([blobs["left"], blobs["top"], blobs["right"] + 1.0, blobs["bottom"] + 1.0], 1)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, for each pair of boxes."""
    a, b = first[:, None], second[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(-1)
    return shared / (sum((box[..., 2:] - box[..., :2]).prod(-1) for box in (a, b)) - shared)


def idf1(truth: np.ndarray, blobs: Sequence[np.ndarray], ids: Ids) -> float:
    """After Ristani and others, 2016: each person is given one id for the whole recording."""
    agreed = np.zeros((int(truth[:, 1].max()) + 1, max(int(i.max(initial=0)) for i in ids) + 1))
    for frame, (found, names) in enumerate(zip(blobs, ids)):
        people = truth[truth[:, 0] == frame]
        person, blob = np.nonzero(overlaps(people[:, 2:], boxes_of(found)) >= OVERLAP)
        agreed[people[person, 1].astype(int), names[blob]] += names[blob] > 0
    matched = agreed[linear_sum_assignment(agreed, maximize=True)].sum()
    return float(2 * matched / (len(truth) + sum(map(np.count_nonzero, ids))))


def by_norfair(blobs: Sequence[np.ndarray], distance: str, limit: float, **options: Any) -> Ids:
    """As with ours, only the blobs that were seen are scored, and not the predicted boxes."""
    tracker, ids = norfair.Tracker(distance, limit, **options), []
    for found in blobs:
        centres = np.stack([found["x"], found["y"]], 1)[:, None]
        places = boxes_of(found).reshape(-1, 2, 2) if distance == "iou" else centres
        seen = [norfair.Detection(points) for points in places]
        names = {id(target.last_detection): target.id for target in tracker.update(seen)}
        ids.append(np.array([names.get(id(detection), 0) for detection in seen], int))
    return ids


def people(library: Library, data: Path, targets: List[report.Target]) -> str:
    truth = np.loadtxt(data / "pedestrians_tracks.csv", delimiter=",", skiprows=1)
    frames = decode(data / "pedestrians.avi", int(truth[:, 0].max()) + 1)[1]
    ours = follow(library, frames, preset("moving-objects"))
    score = idf1(truth, ours.blobs, ours.ids)
    targets.append(report.Target("IDF1 on people", 0.52, False, score))
    rows = [("nonzero, defaults", f"{score:.3f}")]
    like_ours = {"initialization_delay": 2, "hit_counter_max": 10}
    for distance, limits in (("iou", (0.7, 0.9)), ("euclidean", (30, 60))):
        for name, options in (("its defaults", {}), ("our delay and memory", like_ours)):
            tried = (by_norfair(ours.blobs, distance, limit, **options) for limit in limits)
            best = max(idf1(truth, ours.blobs, ids) for ids in tried)
            rows.append((f"norfair, `{distance}`, {name}", f"{best:.3f}"))
    note = (
        f"The blobs of `moving-objects` in {len(frames)} frames of PETS 2009, against the "
        f"annotators' boxes at an overlap of {OVERLAP}. norfair {norfair.__version__} has the same "
        "blobs, and the better of two limits on the distance."
    )
    return report.table("People", note, ["Tracker", "IDF1"], rows)


def links_of(ids: Ids) -> Set[Tuple[int, int, int]]:
    """(frame, blob, the same target's blob in the next frame)"""
    links = set()
    for frame, (now, later) in enumerate(zip(ids, ids[1:])):
        names, here, there = np.intersect1d(now, later, return_indices=True)
        links.update((frame, a, b) for a, b in zip(here[names > 0], there[names > 0]))
    return links


def by_trackpy(blobs: Sequence[np.ndarray], memory: int) -> Tuple[Ids, float]:
    counts, every = [len(found) for found in blobs], np.concatenate(blobs)
    numbers = np.repeat(np.arange(len(blobs)), counts)
    table = pandas.DataFrame({"x": every["x"], "y": every["y"], "frame": numbers})
    trackpy.quiet()
    trackpy.link(table[numbers < 20], STEP, memory=memory)  # so that numba has compiled
    start = time.process_time()
    linked = trackpy.link(table, STEP, memory=memory)
    seconds = time.process_time() - start
    return np.split(linked.sort_index()["particle"].values + 1, np.cumsum(counts)[:-1]), seconds


def particles(library: Library, data: Path, targets: List[report.Target]) -> str:
    frames, rows = decode(data / "dark_particles.mov", 480)[1], []
    settings = {**preset("dark-particles"), "id-motion": "random", "max-step": STEP}
    for memory, confirm in ((0, 1), (10, 1), (10, 3)):
        ours = follow(library, frames, {**settings, "id-memory": memory, "id-confirm": confirm})
        if confirm == 1:
            ids, seconds = by_trackpy(ours.blobs, memory)
        theirs, found = links_of(ids), links_of(ours.ids)
        share, lead = 100 * len(theirs & found) / len(theirs), seconds / ours.seconds
        if confirm == 1:
            targets.append(
                report.Target(f"% of trackpy's links, memory {memory}", 99, False, share)
            )
            targets.append(report.Target(f"Times faster, memory {memory}", 20, False, lead))
        micros = [report.micros(taken / len(frames) * 1e6) for taken in (seconds, ours.seconds)]
        cells = (f"{share:.2f}%", f"{100 * len(theirs & found) / len(found):.2f}%", *micros)
        rows.append((str(memory), str(confirm), *cells, report.times(lead)))
    note = (
        f"The {sum(map(len, ours.blobs)) // len(frames)} blobs a frame of `dark-particles` in "
        f"{len(frames)} frames of trackpy's own recording, with `id-motion=random` and a step of "
        f"{STEP}. trackpy {trackpy.__version__}, with numba, links the same blobs with the same "
        "memory. A blob that waits to be confirmed has no id, and so no link."
    )
    header = ["`id-memory`", "`id-confirm`", "Its links that we have", "Ours that it has"]
    header += ["trackpy µs", "Ids µs", "Times faster"]
    return report.table("Particles", note, header, rows)


def specks(kind: str, count: int, frame: int) -> np.ndarray:
    random, image = np.random.RandomState(frame), np.zeros((2160, 3840), "u1")
    side = int(np.sqrt(2 * count))
    places = image[::2, ::2] if kind in ("open", "unequal") else image[: 2 * side : 2, ::2]
    if kind in ("crowd", "leap"):
        places = places[:, 1500 * (kind == "leap" and frame % 2) :][:, :side]
    places.flat[random.choice(places.size, count, replace=False)] = 255
    for inset in range(0, count // 16, 32) if kind == "unequal" else ():
        inset //= 8
        image[inset, inset:-1] = image[inset:-1, inset] = 255
    return image


def growth(library: Library) -> str:
    scenes = {
        "Spread out": ("open", 40),
        "In one crowd": ("crowd", 5),
        "Among blobs as large as the frame": ("unequal", "auto"),
        "A crowd that leaps across the frame": ("leap", 65535),
    }
    counts, rows = (1000, 8000, 64000), []
    for name, (kind, step) in scenes.items():
        cells = []
        for count in counts:
            frames = [specks(kind, count, frame) for frame in range(3)]
            ours = follow(library, frames, {"max-step": step, "id-confirm": 1})
            cells.append(report.micros(ours.seconds / sum(map(len, ours.blobs)) * 1e9))
        rows.append((name, *cells))
    note = "Nanoseconds a blob, for single pixels that are drawn anew in each 3840x2160 frame."
    return report.table("More blobs", note, ["Scene", *(f"{n:,}" for n in counts)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    shared = Path(os.environ.get("NZ_SHARED", ROOT.parent / "shared"))
    add = parser.add_argument
    add("--build", type=Path, default=ROOT / "build", help="a build with the library")
    add("--data", type=Path, default=shared / "data", help="the folder of the recordings")
    add("--update-docs", action="store_true", help=f"write the results into {PAGE.name}")
    arguments = parser.parse_args()
    library, targets = Library(arguments.build), []
    tables = [part(library, arguments.data, targets) for part in (people, particles)]
    results = "\n".join([*tables, growth(library)])
    print(results, report.targets_table("All are measured.", targets), sep="\n")
    if arguments.update_docs:
        report.replace_results(PAGE, results, BEGIN)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"ids.py: {error}")
