#!/usr/bin/env python3
"""Times a depth frame's way to metres beside NumPy, and lenses beside OpenCV. All must agree."""

import argparse
import functools
import statistics
import sys
import time
import timeit
import warnings
from pathlib import Path
from typing import List, NamedTuple, Optional, Sequence, Tuple

import numpy as np
import report
from analysis import BEGIN, PAGE, ROOT, describe_machine
from chains import cv2
from methods import BenchError

FX, FY, CX, CY, SCALE = 525.0, 525.0, 319.5, 239.5, 0.0002
NOTE = """\
A real {width}x{height} depth frame from the TUM RGB-D benchmark, to an (N, 3) float32 array on one
thread; the median CPU time from Python. Plain NumPy calls `nonzero` and applies the pinhole model.
Tuned NumPy keeps a ray for each pixel, and writes into arrays that it keeps. nonzero runs
`Compactor.compact` and `Geometry.convert` with `out`."""
MOST_TIMES, MOST_MISS = 3, 0.001
LENS_NOTE = """\
`nz_geometry_convert` alone, from 16-bit depths to metres through published calibrations, for every
pixel and for a random 2%; the median CPU time on one thread, with the list in the cache if it fits.
The target is 3 times the time without a lens, within 0.001 pixels. The miss is the furthest that
a ray lands from its pixel. OpenCV {} runs `undistortPoints` on the same sparse list, less the
pixels that have no ray, by the quickest criterion that is as accurate."""


class Camera(NamedTuple):
    name: str
    size: Tuple[int, int]
    intrinsics: Sequence[float]
    distortion: Sequence[float]
    lens: str = "pinhole"


# fmt: off
CAMERAS = (
    Camera("EuRoC, 4 terms", (752, 480), (458.654, 457.296, 367.215, 248.375),
           (-0.283408, 0.073959, 0.000194, 0.000018)),
    Camera("TUM RGB-D, 5 terms", (640, 480), (517.3, 516.5, 318.6, 255.3),
           (0.2624, -0.9531, -0.0054, 0.0026, 1.1633)),
    Camera("Azure Kinect, 8 terms", (1024, 1024), (503.85, 503.74, 513.01, 508.48),
           (4.724737, 3.209223, 0.000006, 0.000124, 0.170596, 5.05586, 4.77578, 0.886494)),
    Camera("TUM-VI, fisheye", (512, 512), (190.978, 190.973, 254.932, 256.897),
           (0.003482, 0.000715, -0.002053, 0.000203), "fisheye"),
)
# fmt: on


class LensResult(NamedTuple):
    """Times are nanoseconds a point. OpenCV's is None if it is absent or never as accurate."""

    camera: str
    points: int
    plain: float
    through_lens: float
    miss: float
    opencv: Optional[float]

    @property
    def ratio(self) -> float:
        return self.through_lens / self.plain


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


def seconds_of(methods, rounds, calls):
    """Each method's median, taken in turns."""
    timers = [timeit.Timer(method, timer=time.process_time) for method in methods]
    turns = [[timer.timeit(calls) / calls for timer in timers] for _ in range(rounds)]
    return [max(statistics.median(taken), 1e-9) for taken in zip(*turns)]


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


def miss_of(camera, rays, pixels):
    """In pixels, by the published model."""
    (fx, fy, cx, cy), k = camera.intrinsics, [*camera.distortion, 0, 0, 0, 0]
    ray = rays[:, 0].astype(float) + 1j * rays[:, 1]
    if camera.lens == "fisheye":
        angle = np.arctan(abs(ray))
        seen = np.exp(1j * np.angle(ray)) * angle * np.polyval([*k[3::-1], 1], angle**2)
    else:
        square, p = abs(ray) ** 2, k[3] + 1j * k[2]
        gain = np.polyval([k[4], k[1], k[0], 1], square) / np.polyval([*k[7:4:-1], 1], square)
        seen = ray * (gain + 2 * (ray * p.conjugate()).real) + p * square
    return np.hypot(seen.real * fx + cx - pixels[:, 0], seen.imag * fy + cy - pixels[:, 1]).max()


def time_opencv(camera, pixels, rounds):
    fx, fy, cx, cy = camera.intrinsics
    matrix, places = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), pixels[None].astype("float32")
    module = cv2.fisheye if camera.lens == "fisheye" else cv2
    given = (places, matrix, np.array(camera.distortion), np.empty_like(places))
    by_count = [(cv2.TERM_CRITERIA_COUNT, count, 0) for count in range(1, 100)]
    by_miss = [(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 999, 0.8 * MOST_MISS)]
    routes = []
    for criteria in (by_count, by_miss):
        for each in criteria:
            route = functools.partial(module.undistortPoints, *given, criteria=each)
            if miss_of(camera, route().reshape(-1, 2), pixels) <= MOST_MISS:
                routes.append(route)
                break
    return 1e9 * min(seconds_of(routes, rounds, 1)) / len(pixels) if routes else None


def measure_lens(camera, share, rounds):
    import nonzero
    from nonzero import _structs
    from nonzero._library import lib

    depth = (np.random.RandomState(0).rand(*camera.size[::-1]) < share).astype("uint16")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that nearly every pixel is kept
        points = nonzero.compact(depth, coords="xy", backend="cpu")
    pinhole = {"intrinsics": camera.intrinsics, "depth_scale": 1}
    plain = nonzero.Geometry(**pinhole)
    bent = nonzero.Geometry(**pinhole, distortion=camera.distortion, lens=camera.lens)
    xyz, (items, _borrowed) = bent.convert(points), points._as_list()
    has_ray = ~np.isnan(xyz[:, 0])
    miss = miss_of(camera, xyz[has_ray], points.coords[has_ray])
    if not miss <= MOST_MISS:
        raise BenchError(f"a ray of {camera.name} misses its pixel by {miss:g}")

    def call(geometry, count):
        given = (_structs.RECORD_POINTS, items, 0, count, xyz.ctypes.data, 0)
        return functools.partial(lib.nz_geometry_convert, geometry._handle, *given)

    # What Python adds to a call is taken off, as it would flatter the ratio.
    calls = [call(plain, 0), call(plain, len(xyz)), call(bent, len(xyz))]
    idle, *times = seconds_of(calls, rounds, round(1 / share))
    without, through = (1e9 * max(each - idle, 1e-9) / len(xyz) for each in times)
    has_peer = share < 1 and cv2 and int(cv2.__version__.split(".")[0]) >= 5
    opencv = time_opencv(camera, points.coords[has_ray], min(rounds, 5)) if has_peer else None
    return LensResult(camera.name, len(xyz), without, through, miss, opencv)


def measure_lenses(build: Path, rounds: int = 31) -> List[LensResult]:
    """Each camera's dense and sparse list. The largest `ratio` is held to MOST_TIMES."""
    sys.path.append(str(build / "python"))
    return [measure_lens(camera, share, rounds) for camera in CAMERAS for share in (1, 0.02)]


def lens_table(measured):
    rows = [
        [
            each.camera,
            f"{each.points:,}",
            *map(report.times, (each.plain, each.through_lens, each.ratio)),
            report.Target("", MOST_TIMES, True, each.ratio).cells()[-1],
            f"{each.miss:.5f}",
            report.times(each.opencv),
        ]
        for each in measured
    ]
    header = ["Lens", "Points", "No lens, ns", "Lens, ns", "Times", "Target", "Miss", "OpenCV, ns"]
    note = LENS_NOTE.format(cv2.__version__ if cv2 else "5")
    return report.table("Through a lens", note, header, rows)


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
    text = results(depth, arguments.rounds) + "\n"
    text += lens_table(measure_lenses(arguments.build, arguments.rounds))
    sys.stdout.buffer.write(text.encode())
    if arguments.update_docs:
        begin = BEGIN.format("geometry").replace("analysis.py", "geometry.py")
        report.replace_results(PAGE, describe_machine() + text, begin)


if __name__ == "__main__":
    main()
