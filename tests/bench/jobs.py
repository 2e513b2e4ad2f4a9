"""The presets for stars, particles and moving objects on real recordings, beside specialist tools.

    PYTHONPATH=build/python tests/bench/with-peers.sh jobs.py DATA

DATA holds stars_16bit.tiff, dark_particles.mov, pedestrians.avi and pedestrians_boxes.csv. It needs
NumPy, OpenCV and the ffmpeg command. A comparison with sep or trackpy is skipped without it.
The exit status is 1 if a preset misses its target. This scores what is found; run.py times it.
"""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

import cv2
import nonzero
import numpy as np
from chains import sep_sources

CONFIG = Path(__file__).resolve().parents[2] / "config"


def peer(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"  skipped: {name} is not installed")
        return None


def luma_frames(path, width, height, count):
    words = ["-v", "error", "-i", str(path), "-frames:v", str(count), "-vf", "extractplanes=y"]
    raw = subprocess.check_output(["ffmpeg", *words, "-f", "rawvideo", "-"])
    return np.frombuffer(raw, "uint8").reshape(-1, height, width)


def blob_finder(preset, like, **more):
    path = CONFIG / f"{preset}.conf"
    job = nonzero.Compactor.like(like, preset_file=path, coords="xy", backend="cpu", **more)
    return lambda frame: nonzero.blobs(job.compact(frame), preset_file=path).values


def places(found):
    return np.column_stack([found["x"], found["y"]])


def nearest(wanted, found):
    """For each wanted place, the distance to the nearest found."""
    gaps = np.linalg.norm(wanted[:, None] - found[None], axis=2)
    return gaps.min(axis=1, initial=np.inf)


def hot_pixels(frame):
    """Where one pixel is far above the sky and its neighbours, on average, are not above it."""
    above = frame.astype("float32") - cv2.medianBlur(frame, 5)
    noise = 1.4826 * np.median(abs(above))
    ring = np.float32([[1, 1, 1], [1, 0, 1], [1, 1, 1]])
    around = cv2.filter2D(above, -1, ring / 8)
    return np.argwhere((above > 8 * noise) & (around < noise))[:, ::-1]


def stars(data):
    sep = peer("sep")
    if not sep:
        return True

    deep = cv2.imread(str(data / "stars_16bit.tiff"), cv2.IMREAD_UNCHANGED)
    is_met, hot = True, hot_pixels(deep)
    for name, frame in (
        ("16-bit", deep),
        ("8-bit, 1/32 of it", (deep >> 5).clip(0, 255).astype("uint8")),
    ):
        ours, theirs = places(blob_finder("star-field", frame)(frame)), places(sep_sources(frame))
        share = np.mean(nearest(theirs, ours) <= 1.5)
        hot_kept = np.sum(nearest(hot, ours) <= 1)
        print(
            f"  {name}: {share:.1%} of the {len(theirs)} sources of sep {sep.__version__} "
            f"within 1.5 px, in {len(ours)} blobs, with {hot_kept} of {len(hot)} hot pixels"
        )
        is_met &= share >= 0.9 and len(ours) <= 2 * len(theirs) and hot_kept == 0
    return is_met


def plant(frame, random):
    """Adds Gaussian dips on a jittered grid, where the frame has no particle of its own."""
    y, x = np.mgrid[: frame.shape[0], : frame.shape[1]]
    pixels = frame.astype("float64")
    detail = abs(cv2.GaussianBlur(pixels, (0, 0), 1.5) - cv2.GaussianBlur(pixels, (0, 0), 8))
    is_clear = cv2.dilate(detail, np.ones((15, 15), "uint8")) < 2
    grid = np.column_stack([x[20:-20:24, 20:-20:24].ravel(), y[20:-20:24, 20:-20:24].ravel()])
    grid = grid[is_clear[grid[:, 1], grid[:, 0]]]
    planted = grid + random.uniform(-0.5, 0.5, grid.shape)
    for (column, row), (middle_x, middle_y) in zip(grid, planted):
        near = np.s_[row - 9 : row + 10, column - 9 : column + 10]
        squares = (x[near] - middle_x) ** 2 + (y[near] - middle_y) ** 2
        pixels[near] -= random.uniform(6, 25) * np.exp(-squares / (2 * 1.8**2))
    return np.round(pixels).clip(0, 255).astype("uint8"), planted


def particles(data):
    random = np.random.RandomState(0)
    trials = [
        plant(frame, random)
        for frame in luma_frames(data / "dark_particles.mov", 640, 424, 480)[::10]
    ]

    def score(name, find):
        errors = np.concatenate(
            [nearest(planted, places(find(frame))) for frame, planted in trials]
        )
        share, error = np.mean(errors <= 1.5), np.median(errors[errors <= 1.5])
        print(f"  {name}: {share:.1%} of {len(errors)} within 1.5 px, median error {error:.3f} px")
        return share >= 0.98 and error <= 0.1

    is_met = score("nonzero", blob_finder("dark-particles", trials[0][0]))
    trackpy = peer("trackpy")
    if trackpy:
        score(
            f"trackpy {trackpy.__version__}",
            lambda frame: trackpy.locate(frame, 11, invert=True, minmass=20),
        )
    return is_met


def matches(found, truth):
    """Pairs of boxes with an intersection over union of a half or more, one to one, best first."""
    corners = np.minimum(found[:, None, 2:], truth[:, 2:]) - np.maximum(
        found[:, None, :2], truth[:, :2]
    )
    shared = corners.clip(0).prod(axis=2)
    ours, theirs = ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (found, truth))
    overlaps, count = shared / (ours[:, None] + theirs - shared), 0
    while overlaps.max(initial=0) >= 0.5:
        row, column = np.unravel_index(overlaps.argmax(), overlaps.shape)
        overlaps[row] = overlaps[:, column] = 0
        count += 1
    return count


def f1_score(find_boxes, frames, truth):
    matched = boxes = 0
    for number, frame in enumerate(frames):
        found, wanted = find_boxes(frame), truth[truth[:, 0] == number, 1:]
        if len(wanted):
            matched, boxes = matched + matches(found, wanted), boxes + len(found) + len(wanted)
    return 2 * matched / boxes


def best_of_mog2(path, count, truth):
    """Its best F1 over a few least areas, with and without an opening."""
    model, video = cv2.createBackgroundSubtractorMOG2(), cv2.VideoCapture(str(path))
    plain, opened = [], []
    for _ in range(count):
        moving = (model.apply(video.read()[1]) == 255).view("uint8")  # 127 is a shadow
        plain.append(cv2.connectedComponentsWithStats(moving)[2][1:])
        moving = cv2.morphologyEx(moving, cv2.MORPH_OPEN, np.ones((3, 3), "uint8"))
        opened.append(cv2.connectedComponentsWithStats(moving)[2][1:])

    def boxes(stats):
        return np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype("float64")

    return max(
        f1_score(boxes, [stats[stats[:, 4] >= area] for stats in frames], truth)
        for frames in (plain, opened)
        for area in (200, 300, 400, 500)
    )


def true_boxes(data):
    return np.loadtxt(data / "pedestrians_boxes.csv", delimiter=",", skiprows=1)


def people_f1(data, **settings):
    truth = true_boxes(data)
    frames = luma_frames(data / "pedestrians.avi", 768, 576, int(truth[:, 0].max()) + 1)
    find = blob_finder("moving-objects", frames[0], **settings)

    def our_boxes(frame):
        found = find(frame)
        return np.column_stack(
            [found["left"], found["top"], found["right"] + 1, found["bottom"] + 1]
        ).astype("float64")

    return f1_score(our_boxes, frames, truth)


def people(data):
    ours, truth = people_f1(data), true_boxes(data)
    theirs = best_of_mog2(data / "pedestrians.avi", int(truth[:, 0].max()) + 1, truth)
    print(f"  F1 {ours:.3f}; MOG2 of OpenCV {cv2.__version__}, in colour, at best {theirs:.3f}")
    return ours >= 0.75


def main():
    jobs = {"star-field": stars, "dark-particles": particles, "moving-objects": people}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=jobs)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    missed = []
    for name in [arguments.only] if arguments.only else jobs:
        print(name)
        if not jobs[name](arguments.data):
            missed.append(name)
    sys.exit("short of the target: " + ", ".join(missed) if missed else 0)


if __name__ == "__main__":
    main()
