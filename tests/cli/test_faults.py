"""The command, on a stand-in driver that is old, broken or about to fail."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import refusal, rows, run, summary, summary_count
from image_files import fits_unit
from media import ffmpeg, need_elements

FRAMES = 12
PREFERS_CUDA = ["--backend=auto", "--memory=managed"]  # even for frames in ordinary memory


@pytest.fixture(autouse=True)
def _clip(_own_folder):
    """Frame n is 16 by 8 pixels, and has n + 1 at x = n."""
    frames = (b"P5 16 8 255\n" + bytes(n) + bytes([n + 1]) + bytes(127 - n) for n in range(FRAMES))
    Path("clip.pgm").write_bytes(b"".join(frames))


def first_rows(count):
    return [(n, n, 0, n + 1) for n in range(count)]


@pytest.mark.parametrize("device", ["nano", "discrete"])
@pytest.mark.parametrize("call", ["cuLaunchKernel:6", "cuStreamSynchronize:10"])
@pytest.mark.parametrize(
    "code, cause", [(2, "out of memory"), (700, "illegal address"), (702, "timed out")]
)
def test_a_failure_in_mid_stream_is_named_and_earlier_lists_are_kept(device, call, code, cause):
    driver = dict(os.environ, NZ_STAND_IN_DEVICE=device, NZ_STAND_IN_FAIL=f"{call}:{code}")
    message = refusal("replay", "clip.pgm", "-o", "out.nz", env=driver)
    assert cause in message
    kept = re.search(r"the lists so far are in (\S+)", message).group(1)
    found = rows(run("convert", kept, "-o", "-").stdout)
    assert found == first_rows(5 if call.startswith("cuLaunch") else 4)


@pytest.mark.parametrize(
    "device, cause",
    [("old", "CUDA 9.0"), ("broken", "CUDA_ERROR_UNKNOWN"), ("absent", "NO_DEVICE")],
)
def test_auto_takes_the_cpu_and_says_why_but_cuda_refuses(device, cause):
    driver = dict(os.environ, NZ_STAND_IN_DEVICE=device)
    result = run("replay", "clip.pgm", *PREFERS_CUDA, "-o", "-", env=driver)
    assert rows(result.stdout) == first_rows(FRAMES)
    assert cause in result.stderr
    assert cause in refusal("replay", "clip.pgm", "-o", "-", env=driver)


def test_auto_takes_the_cpu_when_the_driver_cannot_be_loaded(tmp_path):
    Path("libcuda.so.1").write_bytes(b"")
    search = f"{tmp_path}:{os.environ['LD_LIBRARY_PATH']}"
    driver = dict(os.environ, LD_LIBRARY_PATH=search)
    result = run("replay", "clip.pgm", "--backend=auto", "-o", "-", env=driver)
    assert rows(result.stdout) == first_rows(FRAMES)
    assert "no NVIDIA driver" in result.stderr


def test_auto_leaves_cuda_alone_for_frames_in_ordinary_memory_and_says_why():
    driver = dict(os.environ, NZ_STAND_IN_FAIL="cuInit:1+:700")
    result = run("replay", "clip.pgm", "--backend=auto", "-o", "-", env=driver)
    assert rows(result.stdout) == first_rows(FRAMES)
    said = summary(result.stderr)
    assert said["not CUDA"].endswith("the CPU is estimated to be faster")
    assert "fallbacks" not in said and "nonzero:" not in result.stderr


def test_plan_says_where_auto_takes_which_back_end():
    words = ["plan", "--width=64", "--height=48", "--backend=auto"]
    for more, backend in ([], "cuda"), (["--frame-slots=0"], "cpu"):
        result = run(*words, *more)
        assert f"on {backend}," in result.stdout and "estimated to be faster" in result.stderr
    assert run(*words[:-1], "--frame-slots=0").stderr == ""


def test_auto_outlives_the_gpu():
    os.mkdir("floats")
    for frame in range(3):
        Path(f"floats/{frame}.fits").write_bytes(fits_unit(np.float32([[0, frame + 1]])))
    driver = dict(os.environ, NZ_STAND_IN_FAIL="cuLaunchKernel:2+:700")
    result = run("replay", "floats", *PREFERS_CUDA, "-o", "-", env=driver)
    assert rows(result.stdout) == [(0, 1, 0, 1), (1, 1, 0, 2), (2, 1, 0, 3)]
    assert result.stderr.count("going on with the CPU") == 1
    assert summary_count(result.stderr, "fallbacks") == 1


@pytest.mark.parametrize("device", ["nano", "discrete"])
def test_a_pipeline_writes_into_the_plan_and_outlives_the_gpu(device):
    need_elements("matroskademux", "avdec_ffv1")
    ffmpeg("-f", "image2pipe", "-c:v", "pgm", "-i", "clip.pgm", "-c:v", "ffv1", "clip.mkv")
    words = ["replay", "clip.mkv", "--decoder=gstreamer", "--backend=auto", "-o", "-"]
    driver = dict(os.environ, NZ_STAND_IN_DEVICE=device)
    sound = run(*words, env=driver)
    assert rows(sound.stdout) == first_rows(FRAMES)
    assert summary(sound.stderr)["back end"].startswith("cuda")
    assert summary_count(sound.stderr, "copies") < FRAMES  # libav keeps some frames to itself

    failed = run(*words, env=dict(driver, NZ_STAND_IN_FAIL="cuLaunchKernel:6+:700"))
    missing = set(first_rows(FRAMES)) - set(rows(failed.stdout))
    assert len(missing) == ("losing one frame" in failed.stderr)
    assert summary_count(failed.stderr, "fallbacks") == 1


def test_a_reduction_says_why_it_took_the_cpu():
    words = ["pairsum", "-", "--scale=1", "--offset=1", "--power=2", "--backend=auto"]
    driver = dict(os.environ, NZ_STAND_IN_DEVICE="broken")
    assert "CUDA_ERROR_UNKNOWN" in run(*words, input=b"0,0\n1,1\n", env=driver).stderr
