"""Each rule's CUDA kernels in gpusim's Nano, beside the time to touch their bytes.

Usage: on_gpu_rules.py BUILD GPUSIM [WORD...], for the rows whose names have one of the words.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np
from colours import CLASSES
from frames import decode_nv12
from methods import HERE, BenchError
from on_gpu import ESTIMATE, compile_cub, model_us, whole_frame_us
from report import ABSENT, micros, percent, table

HEIGHT, WIDTH = 1080, 1920
KEPT = 0.01
BYTES_A_MICROSECOND = 25600
PRESETS = HERE.parents[1] / "config"
PIXEL_BYTES = {"GRAY8": 1, "GRAY16_LE": 2, "NV12": 1, "YUY2": 2, "RGB": 3, "BGRx": 4}
# Bytes that a pixel's reference makes a frame read and write, for each byte of a sample.
REFERENCE_BYTES = {"image": 1, "previous": 2, "average": 2, "adaptive": 4}
HISTORIES = ("previous", "adaptive", "average")
FOR_BLOBS = ("min_area", "id_confirm", "id_motion")
VIDEO = Path(os.environ.get("NZ_SHARED", HERE.parents[2] / "shared")) / "data/pedestrians.avi"

Settings = Dict[str, Any]


class Row(NamedTuple):
    name: str
    format: str
    settings: Settings  # a table is named by the value True
    target: Optional[float] = None
    width: int = WIDTH
    padding: int = 0  # pixels after each row
    is_colourful: bool = False
    clips: bool = False  # the dots are so bright that follow-exposure must allow for clipping
    is_real: bool = False  # VIDEO's first frame, where the others have scattered dots


def preset(name: str) -> Settings:
    lines = (PRESETS / f"{name}.conf").read_text().splitlines()
    pairs = (line.split("=") for line in lines if "=" in line and not line.startswith("#"))
    settings: Settings = {key.strip().replace("-", "_"): value.strip() for key, value in pairs}
    for name in FOR_BLOBS:
        settings.pop(name, None)
    return {**settings, "reference_image": True} if "image" in settings.values() else settings


def rows() -> List[Row]:
    bright, local = {"min": 200}, {"reference": "local", "min": 100}
    previous, target = {"reference": "previous", "min": 100}, preset("reflective-target")
    listed = [
        Row("threshold", "GRAY8", bright, 105),
        Row("mask", "GRAY8", {**bright, "mask": True}, 125),
        Row("min-map", "GRAY8", {"min_map": True}, 210),
        Row("min-map and mask", "GRAY16_LE", {"min_map": True, "mask": True}, 425),
        Row("average", "GRAY8", {"reference": "average", "min": 100}, 600),
        Row("hue, dark", "NV12", target, 350),
        Row("hue, colourful", "NV12", target, 350, is_colourful=True),
        Row("red less an image", "RGB", preset("laser-line"), 410),
        Row("luma", "BGRx", {**bright, "channel": "luma"}, 410),
        Row("max", "RGB", bright, 310),
        Row("difference, width 1919", "GRAY8", previous, 310, width=1919),
        Row("difference, padded rows", "GRAY8", previous, 310, padding=3),
        Row("local", "GRAY8", local, 400),
        Row("local and sigma", "GRAY8", {**local, "sigma": 4}, 700),
        Row("local and sigma", "GRAY16_LE", {**local, "sigma": 4}),
        Row("sigma", "GRAY8", {"sigma": 4}),
        Row("strongest 1,000", "GRAY8", {**bright, "overflow": "strongest", "capacity": 1000}),
        Row("adaptive", "GRAY8", {"reference": "adaptive", "min": 100}, 510),
        Row("roi 200 wide", "GRAY8", {**bright, "roi": f"860,0,200,{HEIGHT}"}, 40),
    ]
    for reference, plain_us in ("previous", 250), ("adaptive", 444), ("average", 579):
        settings = {"reference": reference, "min": 100, "follow_exposure": True}
        listed.append(Row(f"follow-exposure, {reference}", "GRAY8", settings, 1.25 * plain_us))
        listed.append(Row(f"follow-exposure, {reference}, clipped", "GRAY8", settings, clips=True))
    for format in ("NV12", "YUY2", "BGRx") if VIDEO.exists() else ():
        goal = 400 if format == "NV12" else None
        listed.append(
            Row("8 classes, few kept", format, {"classes": CLASSES["few"]}, goal, is_real=True)
        )
        listed.append(
            Row("8 classes, half kept", format, {"classes": CLASSES["most"]}, goal, is_real=True)
        )
        listed.append(Row("hue, real", format, {**target, "hue": "30:45"}, is_real=True))
    for name in sorted(path.stem for path in PRESETS.glob("*.conf")):
        settings = preset(name)
        for format in ("GRAY8", "GRAY16_LE", "NV12", "YUY2", "BGRx"):
            needs_colour = "hue" in settings or settings.get("channel") == "red"
            is_too_shallow = int(settings.get("min", 0)) > 255 and format != "GRAY16_LE"
            if not is_too_shallow and not (needs_colour and format.startswith("GRAY")):
                listed.append(Row(f"preset {name}", format, settings, is_colourful=needs_colour))
    return listed


def title(row: Row) -> str:
    return f"{row.name}, {row.format}"


def converts_yuv(row: Row) -> bool:
    reads_colour = "classes" in row.settings or row.settings.get("channel") in ("red", "max")
    return row.format in ("NV12", "YUY2") and reads_colour


def floor_us(row: Row, points: int) -> float:
    size = 2 if row.format == "GRAY16_LE" else 1
    reference = row.settings.get("reference", "")
    each = PIXEL_BYTES[row.format] + 0.5 * (row.format == "NV12" and converts_yuv(row))
    each += size * REFERENCE_BYTES.get(reference, 0) + 4 * (reference == "average")  # remainders
    each += ("mask" in row.settings) + size * ("min_map" in row.settings)
    width = int(row.settings["roi"].split(",")[2]) if "roi" in row.settings else row.width
    return float(each * width * HEIGHT + (4 + size) * points) / BYTES_A_MICROSECOND


def target_us(row: Row, floor: float) -> Optional[float]:
    is_measured = "sigma" in row.settings or "overflow" in row.settings
    if (
        row.target
        or is_measured
        or row.is_real
        or row.clips
        or row.settings.get("reference") == "local"
    ):
        return row.target
    return floor * (3 if converts_yuv(row) else 1.25)


def pack(row: Row, planes: np.ndarray) -> np.ndarray:
    """A frame from three full planes: R, G and B, or Y, U and V, or grey and two unused."""
    first, second, third = planes
    if row.format == "NV12":
        chroma = np.stack([second[::2, ::2], third[::2, ::2]], 2).reshape(HEIGHT // 2, -1)
        return np.concatenate([first, chroma])
    if row.format == "YUY2":
        chroma = np.stack([second[:, ::2], third[:, ::2]], 2).reshape(HEIGHT, -1)
        return np.stack([first, chroma], 2)
    if row.format in ("RGB", "BGRx"):
        return np.stack(planes if row.format == "RGB" else [third, second, first, first], 2)
    padded = np.zeros((HEIGHT, row.width + row.padding), planes.dtype)
    padded[:, : row.width] = first
    return padded[:, : row.width]


def colour_scene(row: Row, random: Any, dots: np.ndarray) -> np.ndarray:
    """Random colours, up to the very edge of the rule, and green dots."""
    import nonzero

    is_yuv = row.format != "BGRx"
    planes = random.randint(0, 256 if row.is_colourful else 60, (3, *dots.shape), np.uint8)
    if is_yuv:
        planes[1:] = planes[1:] // 2 + (64 if row.is_colourful else 113)

    def sharing_chroma(pixels: np.ndarray) -> np.ndarray:
        down, across = (2 if row.format == "NV12" else 1), (2 if is_yuv else 1)
        cells = pixels.reshape(HEIGHT // down, down, -1, across).any(axis=(1, 3))
        return cells.repeat(down, 0).repeat(across, 1)

    passing = np.zeros(dots.size, bool)
    options = {**row.settings, "backend": "cpu", "coords": "index", "format": row.format}
    passing[nonzero.compact(pack(row, planes), **options).coords] = True
    planes[:, sharing_chroma(passing.reshape(dots.shape))] = 128
    planes[:, sharing_chroma(dots)] = np.array([[16], [110], [80]], np.uint8)
    planes[:, dots] = np.array([[150], [110], [80]] if is_yuv else [[79], [202], [120]], np.uint8)
    return planes


def real_scene(row: Row) -> np.ndarray:
    import nonzero

    frame = decode_nv12(VIDEO, 1, (WIDTH, HEIGHT))[0]
    if row.format == "BGRx":
        warnings.simplefilter("ignore")  # that every pixel is kept
        options = {"format": "NV12", "backend": "cpu", "min": 0}
        channels = (nonzero.compact(frame, channel=c, **options) for c in ("red", "green", "blue"))
        return np.stack([found.values.reshape(HEIGHT, WIDTH) for found in channels])
    chroma = frame[HEIGHT:].reshape(HEIGHT // 2, -1, 2).repeat(2, 0).repeat(2, 1)
    return np.stack([frame[:HEIGHT], chroma[..., 0], chroma[..., 1]])


def scene(row: Row) -> Tuple[np.ndarray, np.ndarray]:
    """The planes of a background, and of the same with scattered dots that the rule keeps."""
    random = np.random.RandomState(1)
    dots = random.random_sample((HEIGHT, row.width)) < KEPT
    if row.is_real or "hue" in row.settings:
        planes = real_scene(row) if row.is_real else colour_scene(row, random, dots)
        return planes, planes
    is_deep = row.format == "GRAY16_LE"
    is_sparse = row.settings.get("min") == "1"
    planes = random.randint(0, 1 if is_sparse else 3, (3, *dots.shape), np.uint8)
    planes = planes.astype("u2" if is_deep else "u1")
    if row.format in ("NV12", "YUY2"):
        planes[1:] += 127
    is_dip = row.settings.get("polarity") == "darker"
    lit = slice(0, 1 if row.format in ("NV12", "YUY2") else 3)
    planes[lit] += 240 if is_dip else 0
    dotted = planes.copy()
    if row.settings.get("follow_exposure"):  # a brighter frame, which is the dearer way
        planes, dotted = planes + 50, dotted + 60
    dotted[lit, dots] = 100 if is_dip else 5000 if is_deep else 240
    if row.settings.get("follow_exposure") and not row.clips:
        dotted[lit, dots] = 200
    return planes, dotted


def needs_lead(row: Row) -> bool:
    """A history needs a frame, and the screens for strong colours come with the second."""
    is_green_yuv = "hue" in row.settings and converts_yuv(row) and not row.is_real
    return row.settings.get("reference") in HISTORIES or is_green_yuv


def run_frames(row: Row, count: int) -> None:
    """What runs inside gpusim: the frames that lead to the dotted one, each checked."""
    import nonzero

    planes, dotted = scene(row)
    tables = {
        "mask": (np.arange(dotted[0].size).reshape(HEIGHT, -1) % 1000 > 0).astype("u1"),
        "min_map": planes[0] + 100,
        "reference_image": pack(row, planes),
    }
    settings = {name: tables.get(name, value) for name, value in row.settings.items()}
    frames = [pack(row, planes)] * needs_lead(row) + [pack(row, dotted)]
    like = {"shape": frames[0].shape, "dtype": frames[0].dtype, "format": row.format, **settings}
    ours = nonzero.Compactor(**like, backend="cuda", device=True)
    scalar = nonzero.Compactor(**like, backend="cpu", simd="none")
    for frame in frames[:count]:
        whole = nonzero.DeviceArray.from_host(frame.base if row.padding else frame)
        view = nonzero.DeviceArray.from_pointer(
            whole.pointer, frame.shape, frame.dtype, strides=frame.strides, owner=whole
        )
        found, expected = ours.compact(view), scalar.compact(frame)
        pairs = (found.values, expected.values), (found.coords, expected.coords)
        if not all(np.array_equal(part.to_host(), truth) for part, truth in pairs):
            raise BenchError(f"{title(row)}: the kernels and the scalar reference differ")
    print(found.total)


def model(build: Path, gpusim: Path, row: Row, count: int) -> Tuple[float, float, int]:
    """The time of so many frames, that of making class tables, and the last frame's points."""
    with tempfile.NamedTemporaryFile() as statistics:
        launcher = [gpusim / "run", "--relaxed", "--stats", statistics.name, "--", sys.executable]
        command = [str(word) for word in (*launcher, "-B", __file__, "--inside", title(row), count)]
        environment = {**os.environ, "PYTHONPATH": str(build / "python")}
        points = int(subprocess.check_output(command, env=environment))
        figures = json.loads(Path(statistics.name).read_text())
    if figures["findings"]:
        raise BenchError(f"{title(row)}: gpusim found {figures['findings']}")
    times = {name: kernel["model_time_us"] for name, kernel in figures["kernels"].items()}
    making = sum(time for name, time in times.items() if name.startswith("nz_make_"))
    return sum(times.values()) - making, making, points


def cub_us(build: Path, gpusim: Path) -> Optional[float]:
    """To list the dots of a grey frame, if CUB can be built."""
    work = build / "tests" / "bench"
    work.mkdir(parents=True, exist_ok=True)
    cub = compile_cub(work, gpusim)
    if not cub:
        return None
    return model_us(gpusim, work / "model-rules.json", [cub, "cub-if", WIDTH, HEIGHT, KEPT])


def cells(build: Path, gpusim: Path, row: Row, cub: Optional[float]) -> Sequence[str]:
    first, making, points = model(build, gpusim, row, 1)
    time = first
    if needs_lead(row):
        both, _, points = model(build, gpusim, row, 2)
        time = both - first
    floor = floor_us(row, points)
    target = target_us(row, floor)
    kept = percent(points / (row.width * HEIGHT))
    size = 2 if row.format == "GRAY16_LE" else 1
    frame_bytes = row.width * HEIGHT * (1.5 if row.format == "NV12" else PIXEL_BYTES[row.format])
    whole = whole_frame_us(time, frame_bytes, points * (4 + size))
    peer = cub if row.format == "GRAY8" and "roi" not in row.settings else None
    optional = (micros(us) if us else ABSENT for us in (target, peer, making and first + making))
    return [title(row), kept, micros(floor), micros(time), *optional, micros(whole)]


def rules_in_model(build: Path, gpusim: Path, words: Sequence[str]) -> str:
    chosen = (row for row in rows() if not words or any(word in title(row) for word in words))
    cub = cub_us(build, gpusim)
    return table(
        "Each rule, modelled",
        f"**Modelled, not measured**: gpusim's Jetson Nano, on a {WIDTH}x{HEIGHT} frame with "
        "scattered points, or a real one for classes. All bytes is the time to touch the frame and "
        "its tables once. No peer with these rules runs in the model, so CUB only lists the same "
        "share of a frame that is already worked out. The frame after a change of classes has a "
        "target of 10,000 µs. " + ESTIMATE,
        [
            "Rule",
            "Kept",
            "All bytes µs",
            "nonzero µs",
            "Target µs",
            "CUB, listing alone, µs",
            "At a change µs",
            "Frame, estimated µs",
        ],
        [cells(build, gpusim, row, cub) for row in chosen],
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    if sys.argv[1] == "--inside":
        run_frames(next(row for row in rows() if title(row) == sys.argv[2]), int(sys.argv[3]))
    else:
        print(rules_in_model(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
