#!/usr/bin/env python3
"""Times nonzero beside its peers, checks that all agree, and prints the tables as Markdown."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Sequence, Tuple

import colours
import from_python
import lenses
import on_gpu
import peers
import reads
import real_jobs
import replay
import report
from frames import Ring
from methods import HERE, BenchError, Build
from on_cpu import DENSITIES, CpuBench, Video

ROOT = HERE.parents[1]
PAGE = ROOT / "docs" / "internals" / "performance.md"
PARTS_ON_PAGE = (
    "headline",
    "reads",
    "jobs",
    "classes",
    "exposure",
    "tables",
    "lenses",
    "python",
    "gpu",
    "model",
)
PARTS = (*PARTS_ON_PAGE, "rules", "real", "threads", "replay", "sizes")
RECORDINGS = {
    "pedestrians.avi": {"reference": "previous", "min": "26"},
    "dark_particles.mov": {"max": "114"},
    "xray_spots.mkv": {},
}


class Effort(NamedTuple):
    size: Tuple[int, int]
    other_sizes: Sequence[Tuple[int, int]]
    densities: Sequence[float]
    ring_bytes: int
    case_seconds: float
    rounds: int


VGA, HD, UHD = (640, 480), (1920, 1080), (3840, 2160)
ARRAYS = [(3_000_000, 1), (10_000_000, 1), (50_000_000, 1)]
FULL = Effort(HD, [VGA, (1280, 720), HD, UHD, *ARRAYS], DENSITIES, 256 << 20, 0.6, 7)
QUICK = Effort(HD, [VGA, UHD, ARRAYS[0]], (0.001, 0.1), 256 << 20, 0.3, 3)
SMOKE = Effort((160, 90), [(100, 50), (5000, 1)], (0.01,), 1 << 16, 0, 1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=ROOT / "build", help="a build with -DNZ_TESTS=ON")
    add("--only", nargs="+", choices=PARTS, metavar="PART", help=", ".join(PARTS))
    jobs = list(real_jobs.JOBS)
    add(
        "--jobs", nargs="+", choices=jobs, metavar="JOB", help="only these jobs: " + ", ".join(jobs)
    )
    video_help = "real frames: a file, then its settings as NAME=VALUE; may be repeated"
    add("--video", nargs="+", action="append", default=[], metavar="WORD", help=video_help)
    add(
        "--update-docs",
        action="store_true",
        help=f"run the main parts, and write them into {PAGE.name}",
    )
    effort = parser.add_mutually_exclusive_group().add_argument
    effort("--quick", dest="effort", action="store_const", const=QUICK, help="fewer, shorter cases")
    effort("--smoke", dest="effort", action="store_const", const=SMOKE, help="only check answers")
    parser.set_defaults(effort=FULL)
    arguments = parser.parse_args()
    if not (arguments.build / "tests" / "bench").is_dir():
        parser.error(f"{arguments.build} is not a build with -DNZ_TESTS=ON; name one with --build")
    if arguments.update_docs and (arguments.effort is SMOKE or arguments.only or arguments.jobs):
        parser.error("--update-docs chooses its own parts, and times them")
    usual = PARTS_ON_PAGE if arguments.update_docs else ["jobs"] if arguments.jobs else PARTS
    arguments.only, arguments.jobs = arguments.only or usual, arguments.jobs or jobs
    for name, *settings in arguments.video:
        if not Path(name).is_file() or not all("=" in setting for setting in settings):
            parser.error(f"--video {name}: give a file that exists, then NAME=VALUE settings")
    return arguments


def cmake_value(build: Path, name: str) -> str:
    found = re.search(f"^{name}:\\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found.group(1) if found else ""


def find_videos(given: Sequence[Sequence[str]], shared: Path) -> List[Video]:
    if given:
        return [Video(Path(v[0]).resolve(), dict(s.split("=", 1) for s in v[1:])) for v in given]
    videos = [Video(shared / "data" / name, rule) for name, rule in RECORDINGS.items()]
    return [video for video in videos if video.path.exists()]


def describe_machine(cpu: CpuBench) -> str:
    build = cpu.build
    lscpu = subprocess.check_output(["lscpu"], env={**os.environ, "LC_ALL": "C"}).decode()
    facts = dict(re.findall(r"^\s*([^:\n]+): +(.*)$", lscpu, re.MULTILINE))
    virtual = ", a virtual machine" if "Hypervisor vendor" in facts else ""
    compiler = [cmake_value(build.folder, "CMAKE_C_COMPILER"), "--version"]
    return (
        f"Machine: {facts.get('Model name', 'unknown')} ({platform.machine()}{virtual}), "
        f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[1]:.1f}. "
        f"Built by {subprocess.check_output(compiler).decode().splitlines()[0]}, "
        f"as {cmake_value(build.folder, 'CMAKE_BUILD_TYPE')}. "
        f"Peers: {cpu.peers.versions()}."
    )


def plan_parts(cpu: CpuBench, arguments: argparse.Namespace) -> Dict[str, Callable[[], str]]:
    """The parts that can run here."""
    build, effort, targets = cpu.build, arguments.effort, cpu.targets
    shared = Path(os.environ.get("NZ_SHARED") or cmake_value(build.folder, "NZ_SHARED"))
    videos = find_videos(arguments.video, shared)
    parts: Dict[str, Callable[[], str]] = {
        "headline": cpu.headline,
        "rules": cpu.rules,
        "threads": lambda: cpu.threads([effort.size] if effort is SMOKE else [VGA, HD, UHD]),
        "sizes": lambda: cpu.sizes(effort.other_sizes, effort.densities),
        "lenses": lambda: lenses.through_lenses(cpu, 4 * effort.rounds),
        "python": lambda: from_python.calls(cpu),
    }
    can_decode = shutil.which("ffmpeg") and shutil.which("ffprobe")
    if can_decode:
        parts["reads"] = lambda: reads.in_reads(cpu, shared / "data")
        parts["jobs"] = lambda: real_jobs.beside_chains(cpu, shared / "data", arguments.jobs)
        parts["classes"] = lambda: colours.classes(cpu, shared / "data")
        parts["exposure"] = lambda: colours.exposure(cpu, shared / "data")
        parts["tables"] = lambda: real_jobs.with_tables(cpu, shared / "data")
    if videos and can_decode:
        parts["real"] = lambda: cpu.real_frames(videos)
    if build.has_gstreamer:
        parts["replay"] = lambda: replay.against_decoding(
            build,
            videos or [replay.generate_video(build, 40 * effort.rounds)],
            effort.rounds,
            targets,
        )
    cuda, ptx = (cmake_value(build.folder, name) for name in ("NZ_CUDA", "NZ_PTX_DIR"))
    has_cuda = ptx or cuda != "OFF"
    if has_cuda and on_gpu.has_gpu():
        parts["gpu"] = lambda: on_gpu.on_device(
            build, effort.size, effort.ring_bytes, 100 * effort.rounds
        )
    if has_cuda and (shared / "gpusim").is_dir():
        parts["model"] = lambda: on_gpu.in_model(build, effort.size, shared / "gpusim", targets)
    return parts


def measure(cpu: CpuBench, arguments: argparse.Namespace) -> Tuple[str, str]:
    """Everything to print, and the part of it that the manual keeps."""
    parts = plan_parts(cpu, arguments)
    tables = {}
    for name in arguments.only:
        print(f"{name}...", file=sys.stderr)
        tables[name] = parts[name]() if name in parts else ""
    summary = describe_machine(cpu)
    left_out = [f"`{name}`" for name, text in tables.items() if not text]
    if left_out:
        summary += f" Parts that could not run here: {', '.join(left_out)}."
    note = "At {}x{}, unless a row names another size or a video. ".format(*cpu.size)
    note += "Rows in the Nano model are modelled; the others are measured."
    printed = [summary + "\n", report.targets_table(note, cpu.targets), *tables.values()]
    kept = [summary + "\n", *(tables.get(name, "") for name in PARTS_ON_PAGE)]
    return "\n".join(filter(None, printed)), "\n".join(filter(None, kept))


def main() -> None:
    arguments = parse_arguments()
    effort = arguments.effort
    if effort is not SMOKE:  # CTest runs that on a finished build, beside other tests
        command = ["cmake", "--build", str(arguments.build), "--target", "bench_parts"]
        subprocess.check_call(command, stdout=sys.stderr)
    peers.keep_freed_memory()
    build = Build(arguments.build)
    cpu = CpuBench(build, Ring(effort.ring_bytes), effort.size, effort.case_seconds)
    results, for_page = measure(cpu, arguments)
    sys.stdout.buffer.write(results.encode())
    picture = (PAGE.parent if arguments.update_docs else build.work) / "performance.png"
    title = "{}x{} GRAY8, one thread".format(*effort.size)
    if cpu.by_density and effort is not SMOKE:
        drawn = report.plot(cpu.by_density, title, picture)
        print(f"drew {picture}" if drawn else "the plot needs matplotlib", file=sys.stderr)
    if arguments.update_docs:
        report.replace_results(PAGE, for_page)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"run.py: {error}")
