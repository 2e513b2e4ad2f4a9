"""Frames to time, and the ring that keeps them out of the cache."""

import json
import subprocess
from pathlib import Path
from typing import List, NamedTuple, Tuple

import numpy as np

CLUSTER_SIDE = 12
# Enough different samples that no branch predictor can learn them.
POOL_SAMPLES = 4 << 20


class Layout(NamedTuple):
    format: str
    width: int
    height: int
    stride: int


def sparse(width: int, height: int, density: float, clustered: bool, dtype: str) -> np.ndarray:
    """Frames in which `density` of the samples are not zero: single ones, or in small squares."""
    random = np.random.RandomState(1)
    if height == 1:
        count, rows, columns = 1, 1, min(width, POOL_SAMPLES)
        cell = (1, CLUSTER_SIDE**2 if clustered else 1)
    else:
        count, rows, columns = min(16, max(1, POOL_SAMPLES // (width * height))), height, width
        cell = (CLUSTER_SIDE, CLUSTER_SIDE) if clustered else (1, 1)
    keep = random.random_sample((count, -(-rows // cell[0]), -(-columns // cell[1]))) < density
    if clustered:
        keep = keep.repeat(cell[0], axis=1).repeat(cell[1], axis=2)[:, :rows, :columns]
    samples = (random.randint(1, 256, keep.shape, dtype=np.uint8) * keep).astype(dtype)
    return np.resize(samples, (count, height, width))


def decode(video: Path, most_frames: int, plane: str = "y") -> Tuple[str, np.ndarray]:
    """The format and the stored luma of a video's first frames, or a 4:2:0 one's chroma plane."""
    probe = ["ffprobe", "-v", "error", "-select_streams", "v:0", "-show_streams", "-of", "json"]
    source = ["-i", f"file:{video}"]
    stream = json.loads(subprocess.check_output(probe + source))["streams"][0]
    is_deep = stream["pix_fmt"].endswith(("le", "be"))
    name, pixel_format = ("GRAY16_LE", "gray16le") if is_deep else ("GRAY8", "gray")
    command = ["ffmpeg", "-nostdin", "-v", "error", "-noautorotate", *source]
    if stream["pix_fmt"].startswith("yuv"):
        command += ["-vf", f"extractplanes={plane}"]
    command += ["-frames:v", str(most_frames), "-pix_fmt", pixel_format, "-f", "rawvideo", "-"]
    samples = np.frombuffer(subprocess.check_output(command), "<u2" if is_deep else "u1")
    step = 1 if plane == "y" else 2
    return name, samples.reshape(-1, stream["height"] // step, stream["width"] // step)


def mirrored(frames: np.ndarray, size: Tuple[int, int]) -> np.ndarray:
    """Cut or extended by reflection to a size. Scaling would smooth noise and enlarge objects."""
    frames = frames[:, : size[1], : size[0]]
    more = [(0, 0), (0, size[1] - frames.shape[1]), (0, size[0] - frames.shape[2])]
    return np.pad(frames, more, "symmetric")


def decode_nv12(video: Path, most_frames: int, size: Tuple[int, int]) -> np.ndarray:
    """The first frames of an 8-bit 4:2:0 video at that size, with chroma rows after luma rows."""
    luma, u, v = (decode(video, most_frames, plane)[1] for plane in "yuv")
    chroma = np.stack([mirrored(plane, (size[0] // 2, size[1] // 2)) for plane in (u, v)], -1)
    return np.concatenate([mirrored(luma, size), chroma.reshape(len(luma), -1, size[0])], 1)


def decode_bgr(video: Path, most_frames: int, size: Tuple[int, int]) -> np.ndarray:
    """The first frames at that size, in FFmpeg's colours."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", f"file:{video}", "-pix_fmt", "bgr24"]
    command += ["-frames:v", str(most_frames), "-f", "rawvideo", "-"]
    height, width = decode(video, 1)[1].shape[1:]
    pixels = np.frombuffer(subprocess.check_output(command), "u1").reshape(-1, height, width, 3)
    return np.stack([mirrored(pixels[..., channel], size) for channel in range(3)], -1)


def layout_of(name: str, frames: np.ndarray) -> Layout:
    height = frames.shape[1] * 2 // 3 if name == "NV12" else frames.shape[1]
    return Layout(name, frames.shape[2], height, frames[0, 0].nbytes)


class Ring:
    """Copies of some frames. Every method draws from one place, so none finds a frame cached."""

    def __init__(self, least_bytes: int) -> None:
        self.least_bytes = least_bytes
        self._memory = np.empty(0, np.uint8)
        self._slots: List[np.ndarray] = []
        self._turn = 0

    def fill(self, frames: np.ndarray) -> None:
        size = frames[0].nbytes
        pitch = -(-size // 64) * 64
        count = max(len(frames), -(-self.least_bytes // pitch))
        if self._memory.size < count * pitch + 64:
            self._memory = np.empty(count * pitch + self.least_bytes // 4 + 64, np.uint8)
        first = -self._memory.ctypes.data % 64
        self._slots = []
        for index in range(count):
            start = first + index * pitch
            slot = self._memory[start : start + size].view(frames.dtype).reshape(frames[0].shape)
            slot[...] = frames[index % len(frames)]
            self._slots.append(slot)
        self._turn = 0

    def take(self, count: int) -> List[np.ndarray]:
        self._turn += count
        return [self._slots[i % len(self._slots)] for i in range(self._turn - count, self._turn)]
