#!/usr/bin/env python3
"""Times a depth frame's way to metres beside NumPy, and checks that all agree."""

import argparse
import sys
from pathlib import Path

import numpy as np
import report
from analysis import BEGIN, PAGE, ROOT, describe_machine
from chains import cv2
from methods import seconds_of

FX, FY, CX, CY, SCALE = 525.0, 525.0, 319.5, 239.5, 0.0002
NOTE = """\
A real {width}x{height} depth frame from the TUM RGB-D benchmark, to an (N, 3) float32 array on one
thread; the median CPU time from Python. Plain NumPy calls `nonzero` and applies the pinhole model.
Tuned NumPy keeps a ray for each pixel, and writes into arrays that it keeps. nonzero runs
`Compactor.compact` and `Geometry.convert` with `out`."""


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


def ours(depth, most):
    import nonzero

    rule = {"min": 1, "max": most, "coords": "xy"}
    compactor = nonzero.Compactor.like(depth, backend="cpu", threads=1, **rule)
    geometry = nonzero.Geometry(intrinsics=(FX, FY, CX, CY), depth_scale=SCALE)
    room = np.empty((depth.size, 3), "float32")
    return lambda: geometry.convert(compactor.compact(depth), out=room)


def measure(depth, most, rounds):
    """The points kept, and the microseconds of each method."""
    methods = [make(depth, most) for make in (plain_numpy, tuned_numpy, ours)]
    answers = [method() for method in methods]
    if any(np.abs(answer - answers[0]).max() > 1e-5 for answer in answers):
        sys.exit("geometry.py: the methods gave different answers")
    return len(answers[0]), [1e6 * each for each in seconds_of(methods, rounds, 5)]


def results(depth, rounds):
    rows = []
    for most in (65535, 10000):
        count, (plain, tuned, own) = measure(depth, most, rounds)
        times = [report.micros(each) for each in (plain, tuned, own)]
        gains = [f"{peer / own:.1f}" for peer in (plain, tuned)]
        rows.append([f"{count:,}", *times, ", ".join(gains)])
    header = ["Points", "Plain NumPy, µs", "Tuned NumPy, µs", "nonzero, µs", "Times faster"]
    note = NOTE.format(height=depth.shape[0], width=depth.shape[1])
    return report.table("Speed", note, header, rows)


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
        depth = cv2.imread(str(arguments.frame), cv2.IMREAD_UNCHANGED) if cv2 else None
    if depth is None or depth.ndim != 2 or depth.dtype != "uint16":
        parser.error(f"{arguments.frame} is not a 16-bit grey image")
    text = results(depth, arguments.rounds)
    sys.stdout.buffer.write(text.encode())
    if arguments.update_docs:
        begin = BEGIN.format("geometry").replace("analysis.py", "geometry.py")
        report.replace_results(PAGE, describe_machine() + text, begin)


if __name__ == "__main__":
    main()
