"""`nonzero replay` to a recording, against decoding the same video and doing nothing with it."""

import statistics
import subprocess
import time
from typing import List, Sequence

from methods import BenchError, Build
from on_cpu import Video
from report import Target, table, times


def run_seconds(command: Sequence[str], video: Video) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        raise BenchError(f"{command[0]} failed on {video.path}: {result.stdout.decode()}")
    return time.perf_counter() - start


def generate_video(build: Build, frames: int) -> Video:
    path = build.work / "generated.avi"
    pipeline = f"videotestsrc pattern=ball num-buffers={frames} ! video/x-raw,format=I420,"
    pipeline += "width=1280,height=720 ! jpegenc ! avimux ! filesink location=generated.avi"
    subprocess.check_call(["gst-launch-1.0", "-q", *pipeline.split()], cwd=str(build.work))
    return Video(path, {"min": "128"})


def against_decoding(
    build: Build, videos: Sequence[Video], rounds: int, targets: List[Target]
) -> str:
    recording = build.work / "replay.nz"
    rows = []
    for video in videos:
        flags = [f"--{name}={value}" for name, value in video.settings.items()]
        replay = [str(build.folder / "bin" / "nonzero"), "replay", str(video.path), *flags]
        replay += ["--backend=cpu", "-o", str(recording)]
        decode = ["ffmpeg", "-v", "error", "-nostdin", "-i", f"file:{video.path}"]
        decode += ["-an", "-f", "null", "-"]
        pairs = []
        for _ in range(rounds):
            pairs.append((run_seconds(decode, video), run_seconds(replay, video)))
            recording.unlink()
        alone, ours = map(statistics.median, zip(*pairs))
        label = f"`{' '.join([video.path.name, *flags])}`"
        rows.append([label, f"{1000 * alone:.0f}", f"{1000 * ours:.0f}", times(alone / ours)])
        what = f"Speed of `replay` ÷ decoding, `{video.path.name}`"
        targets.append(Target(what, 0.9, False, alone / ours))
    note = f"Measured: whole processes, start-up included; the median of {rounds} runs. "
    note += "Decoding is `ffmpeg -i VIDEO -f null -`."
    return table("Replay", note, ["Video", "Decoding ms", "`replay` ms", "Speed ratio"], rows)
