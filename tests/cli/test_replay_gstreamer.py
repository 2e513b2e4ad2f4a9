"""--decoder gstreamer, and living in one process with a Jetson's decoders."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import EMULATOR, PROGRAM, refusal, rows, run, summary_count
from image_files import tiff
from media import clip, encode, ffmpeg, need_elements, points_of, save, sparse_frames

LUMA = np.frombuffer(b"MOCK" + bytes(11) + b"\x07", np.uint8).reshape(4, 4)
GSTREAMER = "--decoder=gstreamer"


@pytest.fixture
def jetson(monkeypatch):
    """The mock decoder's clip, and tables that load libjpeg and libtiff."""
    folder = os.environ["NZ_MOCK_JETSON"]
    monkeypatch.setenv("GST_PLUGIN_PATH", folder)
    monkeypatch.setenv("GST_REGISTRY", os.path.join(folder, "registry.bin"))
    ffmpeg("-f", "lavfi", "-i", "color=white:s=4x4", "-frames", 1, "mask.jpg")
    save("least.tif", tiff([np.ones((4, 4), np.uint8)]))
    return save("a.mock", LUMA.tobytes() + bytes(8))


def test_a_hardware_decoder_is_not_used_unless_asked(jetson):
    assert "not a video" in refusal("replay", jetson)


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_a_jetsons_decoder_keeps_its_libjpeg_and_stays_out_of_the_output(jetson, output):
    tables = ["--mask=mask.jpg", "--min-map=least.tif"]
    result = run("replay", jetson, GSTREAMER, *tables, "--format=csv", "-o", output)
    assert result.stdout.startswith("frame,x,y,value\n")
    assert rows(result.stdout) == points_of([LUMA])
    assert "Opening in BLOCKING MODE" in result.stderr


def test_nor_does_the_static_plugin_take_its_libjpeg(jetson):
    pipeline = f"filesrc location={jetson} ! video/x-mock ! mockdecoder ! nvvidconv ! nzcompact "
    pipeline += "backend=cpu mask=mask.jpg min-map=least.tif ! filesink location=a.nz"
    subprocess.check_call([*EMULATOR, os.environ["NZ_STATIC_LAUNCH"], *pipeline.split()])
    assert rows(run("convert", "a.nz", "-o", "-").stdout) == points_of([LUMA])


def motion_jpeg(name):
    need_elements("jpegdec", "avidemux", "matroskademux")
    return clip(name, "-c:v", "mjpeg", "-pix_fmt", "yuvj420p")


def test_motion_jpeg_has_the_luma_of_its_images():
    ffmpeg("-i", motion_jpeg("a.avi"), "-c", "copy", "a.mjpeg")
    words = ["--min=200", GSTREAMER, "-o", "-"]
    wanted = run("replay", "a.mjpeg", *words).stdout
    assert run("replay", "a.avi", *words).stdout == wanted
    assert run("replay", "-", *words, input=Path("a.avi").read_bytes()).stdout == wanted


def test_a_cut_file_fails_but_for_the_frames_before_the_cut():
    data = Path(motion_jpeg("a.mkv")).read_bytes()
    save("a.mkv", data[: len(data) // 2])
    assert "is truncated" in run("replay", "a.mkv", GSTREAMER, status=1).stderr
    assert summary_count(run("replay", "a.mkv", GSTREAMER, "--frames=3").stderr, "frames") == 3


def test_track():
    inputs = ["-i", motion_jpeg("1.mkv"), "-i", "1.mkv", "-map", 0, "-map", 1]
    ffmpeg(*inputs, "-c:v", "mjpeg", "-s:v:1", "32x16", "a.mkv")
    first = run("replay", "a.mkv", GSTREAMER).stderr
    assert "20 of 96x64" in first
    assert first.count("--track") == 1
    assert "20 of 32x16" in run("replay", "a.mkv", GSTREAMER, "--track=1").stderr


@pytest.mark.parametrize("name", ["a.avi", "a.y4m"])
def test_raw_frames_are_never_sheared(name):
    frames = sparse_frames(2)
    encode(name, frames, codec="rawvideo" if name == "a.avi" else "wrapped_avframe")
    assert rows(run("replay", name, GSTREAMER, "-o", "-").stdout) == points_of(frames)


def test_a_pixel_format_that_gstreamer_may_lack_is_no_crash():
    name = clip("a.mkv", "-pix_fmt", "gray12le", "-c:v", "ffv1")
    words = [*EMULATOR, PROGRAM, "replay", name, GSTREAMER]
    result = subprocess.run(words, stderr=subprocess.PIPE, check=False)
    assert result.returncode in (0, 1)
    assert (b"leave out --decoder" if result.returncode else b"frames     20") in result.stderr


def test_an_unknown_decoder():
    assert "ffmpeg or gstreamer" in refusal("replay", "a.mkv", "--decoder=nvdec", status=2)
