"""The measurements on the CPU. Each gives a table, and adds to the targets."""

from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np
from frames import Ring, decode, layout_of, sparse
from methods import (
    CPU_TIME,
    HISTORY,
    NOTHING,
    WALL_TIME,
    Build,
    Method,
    Numpy,
    OnOwnFrames,
    Settings,
    check_answers,
    race,
)
from peers import Peers
from report import Target, Timings, median, micros, percent, ratio, spread, table, times

DENSITIES = (0, 0.001, 0.01, 0.1, 0.5, 1)
TARGET_DENSITIES = (0.001, 0.01, 0.1, 0.5)
MOST_OVER_READ = {0.001: 1.25, 0.01: 1.6}
MOST_WITH_AVX512 = {0.01: 1.2, 0.1: 1.5, 0.5: 3.0}
PEERS = ("OpenCV", "Highway", "NumPy")
PEER_COLUMNS = ["nonzero µs", "Read µs", *(f"{peer} µs" for peer in PEERS), "÷ read"]
PEER_COLUMNS += [f"{peer} ÷" for peer in PEERS]


class Video(NamedTuple):
    path: Path
    settings: Settings


class Variant(NamedTuple):
    name: str
    format: str
    frames: np.ndarray
    settings: Settings
    most_over_pass: Optional[float] = None
    most_over_gray: Optional[float] = None
    width: int = 0  # if the rows are padded


def variants(width: int, height: int) -> Iterator[Variant]:
    gray = sparse(width, height, 0.001, False, "u1")
    yield Variant("Threshold", "GRAY8", np.maximum(gray, 1), {"min": "2"}, most_over_gray=1.1)
    odd = np.ascontiguousarray(gray[:, :, :-1])
    yield Variant("Odd width", "GRAY8", odd, {}, most_over_gray=1.2)
    padded = np.pad(gray, ((0, 0), (0, 0), (0, 128)), "constant", constant_values=255)
    yield Variant("Rows padded by 128 bytes", "GRAY8", padded, {}, None, 1.2, width)
    for name, dtype in (("GRAY16_LE", "<u2"), ("GRAY16_BE", ">u2"), ("int32", "i4")):
        yield Variant(name, name, gray.astype(dtype), {}, 1.5)
    yield Variant("float32", "float32", gray.astype("f4"), {}, 1.5)
    chroma = np.full_like(gray, 128)
    yield Variant("YUY2", "YUY2", np.stack([gray, chroma], -1), {}, 1.5)
    yield Variant("UYVY", "UYVY", np.stack([chroma, gray], -1), {}, 1.5)
    moving = sparse(width, height, 0.0005, False, "u1")
    yield Variant("Frame difference", "GRAY8", moving, {"reference": "previous"}, 1.5)
    deep = moving.astype("<u2")
    yield Variant("Frame difference, 16-bit", "GRAY16_LE", deep, {"reference": "previous"}, 1.5)
    yield Variant("`shift`, 16-bit", "GRAY16_LE", gray.astype("<u2") << 4, {"shift": "4"})
    rgb = np.stack([gray // 2, gray, gray // 4], -1)
    yield Variant("RGB", "RGB", rgb, {})
    yield Variant("RGBx", "RGBx", np.stack([gray // 2, gray, gray // 4, chroma], -1), {})
    yield Variant("RGB, luma", "RGB", rgb, {"channel": "luma"})
    yield Variant("RGB, `min` and `hue`", "RGB", rgb, {"min": "1", "hue": "40:80"})
    yield Variant("RGB, `hue` of every pixel", "RGB", np.maximum(rgb, 1), {"hue": "40:80"})
    yield Variant("40 pixels wide", "GRAY8", gray.reshape(len(gray), -1, 40), {})


def peer_cells(timings: Timings) -> List[str]:
    ratios = [("nonzero", "read"), *((peer, "nonzero") for peer in PEERS)]
    return [
        spread(timings["nonzero"]),
        *(median(timings.get(name)) for name in ("read", *PEERS)),
        *(times(ratio(timings, *pair)) for pair in ratios),
    ]


class CpuBench:
    """`size` is the frame that the targets are stated for. Each case takes about `seconds`."""

    def __init__(self, build: Build, ring: Ring, size: Tuple[int, int], seconds: float) -> None:
        self.build, self.ring, self.size, self.seconds = build, ring, size, seconds
        self.peers = Peers(build)
        self.targets: List[Target] = []
        self.by_density: Dict[float, Timings] = {}

    def measure(
        self,
        methods: Dict[str, Method],
        frames: np.ndarray,
        reference: Method,
        weight: float = 1,
        clock: int = CPU_TIME,
    ) -> Timings:
        try:
            check_answers(methods, reference, frames)
            self.ring.fill(frames)
            return race(methods, self.ring, weight * self.seconds, clock)
        finally:
            for method in (reference, *methods.values()):
                method.close()

    def _beside_peers(
        self, name: str, frames: np.ndarray, weight: float = 1, with_element: bool = False
    ) -> Timings:
        layout = layout_of(name, frames)
        methods = {"nonzero": self.build.library(layout, {}), "read": self.build.plain(layout)}
        if with_element:
            methods["element"] = self.build.element(layout, checksum=False)
            methods["checksum"] = self.build.element(layout, checksum=True)
        methods.update(self.peers.listers(layout, frames[0]))
        return self.measure(methods, frames, Numpy(), weight)

    def _add_main_targets(self, label: str, name: str, targets: Dict[float, float]) -> None:
        for density, most in targets.items():
            timings, what = self.by_density[density], f"{label} ÷ read, {percent(density)}"
            peer = min((peer for peer in PEERS if peer in timings), key=timings.__getitem__)
            reads, lead = ratio(timings, name, "read"), ratio(timings, peer, name)
            self.targets.append(Target(what, most, True, reads, peer, lead))

    def _add_peer_targets(self) -> None:
        for density in TARGET_DENSITIES:
            for peer in ("OpenCV", "Highway"):
                figure = ratio(self.by_density[density], peer, "nonzero")
                self.targets.append(
                    Target(f"{peer} ÷ nonzero, {percent(density)}", 1, False, figure)
                )

    def headline(self) -> str:
        rows = []
        for density in DENSITIES:
            frames = sparse(*self.size, density, False, "u1")
            timings = self._beside_peers("GRAY8", frames, 4, self.build.has_gstreamer)
            self.by_density[density] = timings
            through = [median(timings.get(name)) for name in ("element", "checksum")]
            rows.append([percent(density), *peer_cells(timings), *through])
        self._add_main_targets("nonzero", "nonzero", MOST_OVER_READ)
        self._add_main_targets("`nzcompact`", "element", MOST_OVER_READ)
        if "avx512_vbmi2" in Path("/proc/cpuinfo").read_text():
            self._add_main_targets("nonzero with AVX-512", "nonzero", MOST_WITH_AVX512)
        self._add_peer_targets()
        return table(
            "{}x{} GRAY8".format(*self.size),
            "Measured, on one thread, with random pixels. The last two columns are the same job "
            "through `nzcompact`, without and with the record's checksum.",
            ["Kept", *PEER_COLUMNS, "`nzcompact` µs", "With checksum µs"],
            rows,
        )

    def sizes(self, sizes: Sequence[Tuple[int, int]], densities: Sequence[float]) -> str:
        rows = []
        for width, height in sizes:
            name, dtype = ("int32", "i4") if height == 1 else ("GRAY8", "u1")
            label = f"{width / 1e6:g} million int32" if height == 1 else f"{width}x{height}"
            for density in densities:
                for clustered in (False, True) if 0 < density < 1 else (False,):
                    frames = sparse(width, height, density, clustered, dtype)
                    kept = percent(density) + (" clustered" if clustered else "")
                    rows.append([label, kept, *peer_cells(self._beside_peers(name, frames, 0.5))])
        note = "Measured, on one thread. Frames are GRAY8 with `xy`; arrays have `index`."
        return table("Sizes and densities", note, ["Input", "Kept", *PEER_COLUMNS], rows)

    def _time_variant(self, variant: Variant) -> Timings:
        layout = layout_of(variant.format, variant.frames)
        layout = layout._replace(width=variant.width or layout.width)
        beside = HISTORY if variant.settings.get("reference") == "previous" else NOTHING
        methods = {
            "nonzero": self.build.library(layout, variant.settings),
            "pass": self.build.plain(layout, variant.width, beside),
        }
        reference = self.build.library(layout, {**variant.settings, "simd": "none"})
        if variant.most_over_gray:
            gray = sparse(*self.size, 0.001, False, "u1")
            usual = self.build.library(layout_of("GRAY8", gray), {})
            methods["gray"] = OnOwnFrames(usual, gray, self.ring.least_bytes)
        return self.measure(methods, variant.frames, reference, 2 if "gray" in methods else 1)

    def rules(self) -> str:
        rows = []
        for variant in variants(*self.size):
            timings = self._time_variant(variant)
            over_pass = ratio(timings, "nonzero", "pass")
            cells = [spread(timings["nonzero"]), micros(timings["pass"].median), times(over_pass)]
            rows.append([variant.name, *cells])
            if variant.most_over_pass:
                what = f"{variant.name} ÷ plain pass"
                self.targets.append(Target(what, variant.most_over_pass, True, over_pass))
            if variant.most_over_gray:
                what, figure = f"{variant.name} ÷ plain GRAY8", ratio(timings, "nonzero", "gray")
                self.targets.append(Target(what, variant.most_over_gray, True, figure))
        return table(
            "Formats and rules",
            "Measured, on one thread, at {}x{} with 0.1% kept. The plain pass reads the frame; for "
            "a frame difference it also reads and rewrites the history.".format(*self.size),
            ["Job", "nonzero µs", "Plain pass µs", "÷ pass"],
            rows,
        )

    def threads(self, sizes: Sequence[Tuple[int, int]]) -> str:
        rows, gains = [], []
        for width, height in sizes:
            for density in TARGET_DENSITIES:
                frames = sparse(width, height, density, False, "u1")
                layout = layout_of("GRAY8", frames)
                counts = ("1", "2", "auto")
                methods = {n: self.build.library(layout, {"threads": n}) for n in counts}
                timings = self.measure(methods, frames, Numpy(), clock=WALL_TIME)
                two, auto = (timings["1"].median / timings[n].median for n in counts[1:])
                cells = [spread(timings[n]) for n in counts] + [times(two), times(auto)]
                rows.append([f"{width}x{height}", percent(density), *cells])
                gains.append(auto)
                if width >= self.size[0] and density >= 0.1:
                    what = f"Gain from two threads, {width}x{height}, {percent(density)}"
                    self.targets.append(Target(what, 1.6, False, two))
        what = "Least gain from `threads=auto` at any size: 1, less 5% for noise"
        self.targets.append(Target(what, 0.95, False, min(gains)))
        header = ["Frame", "Kept", "One µs", "Two µs", "`auto` µs", "Gain, two", "Gain, `auto`"]
        return table("Threads", "Measured by the wall clock, on random GRAY8.", header, rows)

    def _kept_pixels(self, video: Video) -> Tuple[str, np.ndarray]:
        """The video with zeros where its rule keeps nothing, since the peers know no other rule."""
        name, frames = decode(video.path, 32)
        kept = np.zeros_like(frames)
        rule = self.build.library(layout_of(name, frames), video.settings)
        for frame, result in zip(frames, kept):
            rule.time([frame])
            indices, values = rule.answer()
            result.ravel()[indices] = np.maximum(values, 1)
        rule.close()
        return name, kept

    def real_frames(self, videos: Sequence[Video]) -> str:
        rows = []
        for video in videos:
            name, frames = self._kept_pixels(video)
            label = f"`{video.path.name}`, {frames.shape[2]}x{frames.shape[1]} {name}"
            kept = percent(np.count_nonzero(frames) / frames.size)
            rows.append([label, kept, *peer_cells(self._beside_peers(name, frames))])
        note = "Measured, on one thread: each video's first frames, zeroed where its rule fails."
        return table("Real frames", note, ["Video", "Kept", *PEER_COLUMNS], rows)
