"""Classes of colour, and following the exposure, on real recordings."""

import importlib
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Dict, List, Tuple

import chains
import numpy as np
from frames import decode, layout_of
from methods import Call, Method, check_answers, race
from on_cpu import CpuBench
from real_jobs import PEOPLE, check_overlap, load, preset
from report import ABSENT, Target, Timings, median, percent, ratio, spread, table, times

CARS, BOXES = "cars_auto_exposure.mp4", "pedestrians_boxes.csv"
FRAMES = 8
LEAST_AREA = 12
# Each of these overlaps the next.
SEVEN = (
    "170:8/100:255/60:255,5:18/110:255/100:255,15:28/110:255/140:255,55:90/100:255/60:255,"
    "85:110/90:255/60:255,100:130/80:255/50:255,125:175/80:255/60:255"
)
CLASSES = {"few": SEVEN + ",13:31/100:255/60:255", "most": SEVEN + ",26:60/80:255/40:255"}
MOST_OVER_READ = {"NV12": (2.5, 5.5), "YUY2": (3.5, 5.5), "BGRx": (2.3, 3.5)}
LEAST_LEAD, MOST_MS_AFTER_CHANGE = 15, 10
MOST_MARKED, MOST_OVER_FIXED = 0.25, 1.25


def in_format(nv12: np.ndarray, name: str) -> np.ndarray:
    height = nv12.shape[1] * 2 // 3
    if name == "NV12":
        return nv12
    if name == "YUY2":
        return np.stack([nv12[:, :height], nv12[:, height:].repeat(2, 1)], -1)
    return np.stack([chains.cv2.cvtColor(frame, chains.cv2.COLOR_YUV2BGRA_NV12) for frame in nv12])


def time_classes(cpu: CpuBench, name: str, frames: np.ndarray, classes: str) -> Tuple[int, Timings]:
    layout, settings = layout_of(name, frames), {"classes": classes, "min-area": str(LEAST_AREA)}
    with ExitStack() as stack:

        def opened(method: Method) -> Method:
            return stack.enter_context(closing(method))

        ours = opened(cpu.build.library(layout, settings))
        methods = {
            "list": ours,
            "blobs": opened(cpu.build.library(layout, settings, finds_blobs=True)),
            "read": opened(cpu.build.plain(layout._replace(height=frames.shape[1]))),
        }
        for method in methods.values():
            method.time(list(frames) * 4)  # to fill the class table
        reference = opened(cpu.build.library(layout, {**settings, "simd": "none"}))
        check_answers({name: ours}, reference, frames[:1])
        kept = ours.count()
        if chains.cv2:
            masks = chains.class_masks(name, classes)
            theirs = np.flatnonzero(np.bitwise_or.reduce(masks(frames[0])))
            check_overlap(ours.answer()[0], theirs, f"classes on {name}")
            methods["OpenCV"] = Call(chains.blobs_of_masks(masks, LEAST_AREA))
        cpu.ring.fill(frames)
        timings = race({key: methods[key] for key in ("list", "read")}, cpu.ring, 2 * cpu.seconds)
        del methods["list"], methods["read"]
        return kept, {**timings, **race(methods, cpu.ring, cpu.seconds)}


def slowest_after_a_change(cpu: CpuBench, name: str, frames: np.ndarray) -> float:
    """In milliseconds: for each set of classes the slowest frame that follows, as a median."""
    slowest: Dict[str, List[float]] = {classes: [] for classes in CLASSES.values()}
    cpu.ring.fill(frames)
    with closing(cpu.build.library(layout_of(name, frames), {})) as ours:
        for _ in range(5):
            for classes, found in slowest.items():
                ours.update({"classes": classes})
                found.append(max(ours.time(cpu.ring.take(FRAMES))))
    return max(np.median(found) for found in slowest.values()) / 1000


def classes(cpu: CpuBench, data: Path) -> str:
    if not (data / PEOPLE).exists():
        return ""
    nv12, rows = load(data / PEOPLE, True, cpu.size)[1][:FRAMES], []
    for name in MOST_OVER_READ if chains.cv2 else ("NV12", "YUY2"):
        frames = in_format(nv12, name)
        slowest = slowest_after_a_change(cpu, name, frames)
        what = f"Slowest frame after a change of classes, {name}, ms"
        cpu.targets.append(Target(what, MOST_MS_AFTER_CHANGE, True, slowest))
        for text, most in zip(CLASSES.values(), MOST_OVER_READ[name]):
            count, timings = time_classes(cpu, name, frames, text)
            kept = percent(count / (cpu.size[0] * cpu.size[1]))
            over, lead = ratio(timings, "list", "read"), ratio(timings, "OpenCV", "blobs")
            cpu.targets.append(Target(f"8 classes ÷ read, {name}, {kept}", most, True, over))
            if name == "NV12":
                what = f"OpenCV ÷ nonzero, 8 classes to blobs, {name}, {kept}"
                cpu.targets.append(Target(what, LEAST_LEAD, False, lead))
            to_list = [spread(timings["list"]), median(timings["read"]), times(over)]
            to_blobs = [median(timings["blobs"]), median(timings.get("OpenCV")), times(lead)]
            rows.append([name, kept, *to_list, *to_blobs, f"{slowest:.1f}"])
    note = (
        "Measured, on one thread, on real frames mirrored out to {}x{}, with 8 classes that "
        "overlap. The last column is the slowest frame after a live change of classes."
    )
    header = ["Format", "Kept", "List µs", "Read µs", "÷ read", "Blobs µs", "OpenCV µs", "OpenCV ÷"]
    return table("Classes", note.format(*cpu.size), [*header, "Change ms"], rows)


def score_people(cpu: CpuBench, data: Path, follows: str) -> float:
    sys.path.insert(0, str(cpu.build.folder / "python"))
    return importlib.import_module("jobs").people_f1(data, follow_exposure=follows == "true")


def exposure(cpu: CpuBench, data: Path) -> str:
    if not (data / CARS).exists():
        return ""
    name, frames = decode(data / CARS, 1000)
    layout, shares, players = layout_of(name, frames), {}, {}
    with ExitStack() as stack:
        for follows in ("false", "true"):
            settings = {**preset("moving-objects"), "follow-exposure": follows}
            with closing(cpu.build.library(layout, settings)) as marker:
                counts = [marker.count() for frame in frames if marker.time([frame])]
            shares[follows] = np.array(counts) / frames[0].size
            finder = cpu.build.library(layout, settings, finds_blobs=True)
            players[follows] = stack.enter_context(closing(finder))
        # In step, but half the clip apart, so that neither finds the other's frames cached.
        spent: Dict[str, List[float]] = {follows: [] for follows in players}
        for _ in range(1 + int(5 * cpu.seconds)):
            for start in range(0, len(frames), FRAMES):
                for turn, (follows, player) in enumerate(players.items()):
                    numbers = np.arange(start, start + FRAMES) + turn * len(frames) // 2
                    spent[follows] += player.time([frames[n % len(frames)] for n in numbers])
    can_score = chains.cv2 and (data / BOXES).exists()
    scores = {follows: score_people(cpu, data, follows) for follows in spent if can_score}
    cost = float(np.median(spent["true"]) / np.median(spent["false"]))
    gain = scores["true"] - scores["false"] if scores else None
    cpu.targets += [
        Target("`follow-exposure`: most of a frame marked", MOST_MARKED, True, max(shares["true"])),
        Target("`follow-exposure`: time ÷ that without", MOST_OVER_FIXED, True, cost),
        Target("`follow-exposure`: gain in F1 on people", 0, False, gain),
    ]
    rows = [
        [
            follows,
            percent(max(marked)),
            str(np.sum(marked > MOST_MARKED)),
            f"{np.median(spent[follows]):.1f}",
            f"{scores[follows]:.3f}" if scores else ABSENT,
        ]
        for follows, marked in shares.items()
    ]
    note = (
        f"Measured, on one thread: `moving-objects` from frame to blobs, on {len(frames)} frames "
        f"of a road at {layout.width}x{layout.height} whose exposure swings as cars pass."
    )
    header = ["`follow-exposure`", "Most marked", "Frames over 25%", "µs", "F1 on people"]
    return table("Exposure", note, header, rows)
