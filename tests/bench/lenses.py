"""Points through a lens, beside the same without one and beside OpenCV."""

import functools
import sys
import warnings
from typing import NamedTuple, Optional, Sequence, Tuple

import numpy as np
import report
from chains import cv2
from methods import BenchError, seconds_of
from on_cpu import CpuBench

MOST_TIMES, MOST_MISS = 3, 0.001
NOTE = """\
Measured: `nz_geometry_convert` alone, from 16-bit depths to metres through published calibrations,
for every pixel and for a random 2%, on one thread, with the list in the cache if it fits.
The target is 3 times the time without a lens, within 0.001 pixels. The miss is the furthest that
a ray lands from its pixel. OpenCV runs `undistortPoints` on the same sparse list, less the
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


def through_lenses(cpu: CpuBench, rounds: int) -> str:
    sys.path.insert(0, str(cpu.build.folder / "python"))
    rows = []
    for each in (measure_lens(camera, share, rounds) for camera in CAMERAS for share in (1, 0.02)):
        peer = ("OpenCV", each.opencv / each.through_lens) if each.opencv else ()
        what = f"A lens ÷ none: {each.camera}, {each.points:,} points"
        cpu.targets.append(report.Target(what, MOST_TIMES, True, each.ratio, *peer))
        figures = map(report.times, (each.plain, each.through_lens, each.ratio, each.opencv))
        rows.append([each.camera, f"{each.points:,}", *figures, f"{each.miss:.5f}"])
    header = ["Lens", "Points", "No lens, ns", "Lens, ns", "Times", "OpenCV, ns", "Miss"]
    return report.table("Through a lens", " ".join(NOTE.split()), header, rows)
