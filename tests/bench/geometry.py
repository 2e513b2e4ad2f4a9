#!/usr/bin/env python3
"""Times a depth frame's way to points in metres beside NumPy, and checks that all agree."""

import argparse
import statistics
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import report
from analysis import BEGIN, PAGE, ROOT, describe_machine

FX, FY, CX, CY, SCALE = 525.0, 525.0, 319.5, 239.5, 0.0002
LENS = (0.2624, -0.9531, -0.0054, 0.0026, 1.1633)
NOTE = """\
A real {width}x{height} depth frame from the TUM RGB-D benchmark, to an (N, 3) float32 array on one
thread; the median CPU time from Python. Plain NumPy calls `nonzero` and applies the pinhole model.
Tuned NumPy keeps a ray for each pixel, and writes into arrays that it keeps. nonzero runs
`Compactor.compact` and `Geometry.convert` with `out`. Its time with a `distortion` is for that data
set's own lens, which the NumPy versions leave out."""


def plain_numpy(depth, most):
    def run():
        rows, columns = np.nonzero((depth > 0) & (depth <= most))
        z = depth[rows, columns] * np.float32(SCALE)
        x = (columns.astype("float32") - CX) * z / FX
        y = (rows.astype("float32") - CY) * z / FY
        return np.stack([x, y, z], 1)

    return run


def tuned_numpy(depth, most):
    rows, columns = np.indices(depth.shape).reshape(2, -1)
    rays = [((columns - CX) / FX).astype("float32"), ((rows - CY) / FY).astype("float32")]
    room, flat = np.empty((depth.size, 3), "float32"), depth.ravel()

    def run():
        kept = (flat > 0) & (flat <= most)
        z = flat[kept] * np.float32(SCALE)
        xyz = room[: len(z)]
        for axis, ray in enumerate(rays):
            np.multiply(ray[kept], z, out=xyz[:, axis])
        xyz[:, 2] = z
        return xyz

    return run


def ours(depth, most, lens=None):
    import nonzero

    rule = {"min": 1, "max": most, "coords": "xy"}
    compactor = nonzero.Compactor.like(depth, backend="cpu", threads=1, **rule)
    geometry = nonzero.Geometry(intrinsics=(FX, FY, CX, CY), depth_scale=SCALE, distortion=lens)
    room = np.empty((depth.size, 3), "float32")
    return lambda: geometry.convert(compactor.compact(depth), out=room)


def measure(depth, most, rounds):
    """The points kept, and the microseconds of each method."""
    methods = [make(depth, most) for make in (plain_numpy, tuned_numpy, ours)]
    answers = [method() for method in methods]
    if any(np.abs(answer - answers[0]).max() > 1e-5 for answer in answers):
        sys.exit("geometry.py: the methods gave different answers")
    methods.append(ours(depth, most, LENS))
    timers = [timeit.Timer(method, timer=time.process_time) for method in methods]
    turns = [[timer.timeit(5) / 5 for timer in timers] for _ in range(rounds)]
    return len(answers[0]), [max(1e6 * statistics.median(taken), 1e-3) for taken in zip(*turns)]


def results(depth, rounds):
    rows = []
    for most in (65535, 10000):
        count, (plain, tuned, own, distorted) = measure(depth, most, rounds)
        times = [report.micros(each) for each in (plain, tuned, own)]
        gains = [f"{peer / own:.1f}" for peer in (plain, tuned)]
        rows.append([f"{count:,}", *times, ", ".join(gains), report.micros(distorted)])
    header = ["Points", "Plain NumPy, µs", "Tuned NumPy, µs", "nonzero, µs", "Times faster"]
    note = NOTE.format(height=depth.shape[0], width=depth.shape[1])
    return report.table("Speed", note, [*header, "With distortion, µs"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("frame", type=Path, help="the depth frame, as .npy or, with OpenCV, .png")
    add("--build", type=Path, default=ROOT / "build", help="a build with the Python package")
    add("--rounds", type=int, default=31)
    add("--update-docs", action="store_true", help=f"write the results into {PAGE.name}")
    arguments = parser.parse_args()
    if not arguments.frame.is_file():
        parser.error(f"there is no file {arguments.frame}")
    sys.path.append(str(arguments.build / "python"))
    if arguments.frame.suffix == ".npy":
        depth = np.load(str(arguments.frame))
    else:
        import cv2

        depth = cv2.imread(str(arguments.frame), cv2.IMREAD_UNCHANGED)
    if depth is None or depth.ndim != 2 or depth.dtype != "uint16":
        parser.error(f"{arguments.frame} is not a 16-bit grey image")
    text = results(depth, arguments.rounds)
    sys.stdout.buffer.write(text.encode())
    if arguments.update_docs:
        begin = BEGIN.format("geometry").replace("analysis.py", "geometry.py")
        report.replace_results(PAGE, describe_machine() + text, begin)


if __name__ == "__main__":
    main()
