"""The kinds of input that replay reads."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import EMULATOR, refusal, rows, run, summary_count
from image_files import pgm, png, tiff
from media import clip, encode, ffmpeg, points_of, save, sparse_frames

OTHER_DECODER = "MPEG-1 defines no exact decoding, and the host's ffmpeg runs other code"


def replay(*words, **options):
    return run("replay", *words, "-o", "-", **options)


def luma_by_ffmpeg(path, dtype=np.uint8, size=(64, 96)):
    planes = ffmpeg("-i", path, "-vsync", 0, "-vf", "extractplanes=y", "-an", "-f", "rawvideo", "-")
    return np.frombuffer(planes, dtype).reshape(-1, *size)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sound.mp4", "+sound -movflags faststart"),
        ("fragments.mp4", "-movflags frag_keyframe+empty_moov"),
        ("sound.mkv", "+sound"),
        ("live.mkv", "-live 1"),
        ("sound.ts", "+sound -c:v libx264"),
        ("interlaced.mkv", "-flags +ildct+ilme"),
        ("sound.avi", "+sound"),
        ("silent.avi", "-c:v libx264"),
        ("raw.h264", ""),
        ("raw.y4m", ""),
        ("a.nut", ""),
        ("h264.mpg", "-c:v libx264"),
        pytest.param("a.mpg", "", marks=pytest.mark.skipif(bool(EMULATOR), reason=OTHER_DECODER)),
    ],
)
def test_every_frame_of_a_file_or_a_pipe_as_stored(name, options):
    frames = luma_by_ffmpeg(clip(name, *options.split()))
    assert len(frames) == 20
    assert rows(replay(name, "--min", 225).stdout) == points_of(frames, 225)
    piped = replay("-", "--min", 225, input=Path(name).read_bytes())
    assert rows(piped.stdout) == points_of(frames, 225)
    assert "nonzero: " not in piped.stderr


def test_ten_bits_stay_ten_bits():
    frames = luma_by_ffmpeg(clip("a.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv422p10le"), np.uint16)
    assert rows(replay("a.mkv", "--min", 900).stdout) == points_of(frames, 900) != []


@pytest.mark.parametrize(
    "pixel_format",
    ["gray", "gray12le", "gray16le", "yuv411p", "yuv422p", "yuv444p", "yuv420p10le", "yuv444p12le"],
)
def test_y4m_of_any_depth_and_an_odd_size(pixel_format):
    size = "97x65" if "420" not in pixel_format else "98x65"
    options = ["-pix_fmt", pixel_format, "-strict", -1, "-frames", 3, "-f", "yuv4mpegpipe", "-"]
    data = ffmpeg("-f", "lavfi", "-i", f"testsrc=s={size}", *options)
    dtype = np.uint16 if pixel_format.endswith("le") else np.uint8
    frames = luma_by_ffmpeg(save("a.y4m", data), dtype, (65, int(size[:2])))
    level = int(np.median(frames))
    assert rows(replay("a.y4m", "--min", level).stdout) == points_of(frames, level)
    assert rows(replay("-", "--min", level, input=data).stdout) == points_of(frames, level)


def test_y4m_keeps_tiny_frames_their_times_and_their_range():
    header = b"YUV4MPEG2 W1 H1 F30000:1001 C444 XCOLORRANGE=FULL\n"
    data = header + b"FRAME\n\xc8\x80\x80" + b"FRAME Ip\n\x07\x80\x80"
    run("replay", "-", "--channel", "red", "-o", "a.npz", input=data)
    with np.load("a.npz") as found:
        assert list(found["value"]) == [200, 7]
        assert list(found["time_ns"]) == [0, 33366666]


def test_a_gif_ends():
    assert summary_count(run("replay", clip("a.gif", "-pix_fmt", "rgb8")).stderr, "frames") == 20


def test_mjpeg_in_a_container_keeps_its_chroma():
    stripes = np.zeros((1, 16, 16, 3), np.uint8)
    stripes[:, :, ::2, 0] = stripes[:, :, 1::2, 2] = 255
    encode("a.avi", stripes, "-pix_fmt", "yuvj444p", "-q:v", 1, pixel_format="rgb24", codec="mjpeg")
    found = rows(replay("a.avi", "--channel=red", "--min=200").stdout)
    assert [row[1:3] for row in found] == [(x, y) for y in range(16) for x in range(0, 16, 2)]


def test_a_conversion_is_said_aloud():
    result = run("replay", clip("a.mov", "-c:v", "qtrle", "-pix_fmt", "rgb555be"))
    assert "frames, which are converted to 8 bits" in result.stderr
    assert summary_count(result.stderr, "frames") == 20


def test_a_video_that_changes_size():
    parts = [Path(clip("part.h264", size=size)).read_bytes() for size in ("64x48", "128x96")]
    found = rows(replay(save("a.h264", b"".join(parts)), "--min", 0).stdout)
    last = {row[0]: row[1:3] for row in found}
    assert list(last.values()) == [(63, 47)] * 20 + [(127, 95)] * 20


def test_the_first_of_two_tracks():
    first, second = sparse_frames(3), sparse_frames(4)
    inputs = ["-i", encode("1.mkv", first), "-i", encode("2.mkv", second)]
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-c", "copy", "a.mkv")
    result = replay("a.mkv")
    assert rows(result.stdout) == points_of(first)
    assert "several video tracks" in result.stderr
    result = replay("a.mkv", "--track", 1)
    assert rows(result.stdout) == points_of(second)
    assert "nonzero: " not in result.stderr
    assert "no video track 2" in refusal("replay", "a.mkv", "--track", 2)


@pytest.mark.parametrize("name", ["a.mkv", "a.mov", "a.nut"])
def test_uneven_times_are_kept(name):
    times = ["-vf", r"settb=1/1000,setpts=if(eq(N\,3)\,400\,N*(N*17+16))", "-vsync", 0]
    encode(name, sparse_frames(4), *times, "-enc_time_base", "1/1000", codec="png")
    run("replay", name, "-o", "a.npz")
    with np.load("a.npz") as found:
        assert list(found["time_ns"] / 1e6) == [0, 33, 100, 400]


@pytest.mark.parametrize("recipe", ["a.ts", "a.avi -c:v libx264", "a.h264", "a.m2v"])
def test_times_count_from_the_start(recipe):
    run("replay", clip(*recipe.split()), "--min=255", "-o", "a.npz")
    with np.load("a.npz") as found:
        assert list(found["time_ns"] / 1e6) == list(range(0, 800, 40))


@pytest.mark.parametrize("limit", [1, 5, 99])
def test_frames_stops_exactly(limit):
    frames = sparse_frames(8)
    for source in encode("a.mkv", frames), save("a.tiff", tiff(frames.astype(np.int32))):
        assert rows(replay(source, "--frames", limit).stdout) == points_of(frames[:limit])


def test_a_folder_in_natural_order():
    for number in 10, 2, 1:
        save(f"frames/shot{number}.png", png([[number]]))
    save("frames/notes.txt", b"not a frame")
    result = replay("frames")
    assert [(row[0], row[3]) for row in rows(result.stdout)] == [(0, 1), (1, 2), (2, 10)]
    assert "1 entry that is no picture, and is left out: notes.txt" in result.stderr


@pytest.mark.parametrize(
    ("names", "is_doubtful"),
    [
        ("9.5 9.75 10.05 10.1", False),
        ("v1.2 v1.9 v1.10", True),
        ("c1.001 c1.999 c1.1000", True),
    ],
)
def test_decimals_in_a_folders_names(names, is_doubtful):
    for value, name in enumerate(names.split(), 1):
        save(f"frames/{name}.pgm", pgm([value]))
    result = replay("frames")
    assert [row[3] for row in rows(result.stdout)] == list(range(1, len(names.split()) + 1))
    assert ("if those are decimals" in result.stderr) == is_doubtful


@pytest.mark.parametrize(
    "join", [tiff, lambda f: b"".join(map(png, f)), lambda f: b"".join(map(pgm, f))]
)
def test_piped_images(join):
    frames = sparse_frames(5, 200, 201)
    assert rows(replay("-", "--min=250", input=join(frames)).stdout) == points_of(frames, 250)


def test_piped_mjpeg_equals_the_file():
    data = Path(clip("a.mjpeg", "-pix_fmt", "yuvj420p")).read_bytes()
    piped = replay("-", "--min", 240, input=data)
    assert summary_count(piped.stderr, "frames") == 20
    assert piped.stdout == replay("a.mjpeg", "--min", 240).stdout


def test_a_file_redirected_to_standard_input():
    frames = sparse_frames(3)
    with open(encode("a.mkv", frames), "rb") as video:
        assert rows(replay("-", stdin=video).stdout) == points_of(frames)


@pytest.mark.parametrize(
    "name", ["a b", 'it\'s "so"', "a ! fakesink", "100%d %s", "#1?x=y", "file:x", "é\n\\", "\udcff"]
)
def test_names_stay_names(name):
    frames = sparse_frames(2)
    os.rename(encode("plain.mkv", frames), name + ".mkv")
    mask = save(name + ".pgm", pgm(np.ones_like(frames[0])))
    run("replay", name + ".mkv", "--mask", mask, "-o", name + ".csv", "--plot", name + ".png")
    assert rows(Path(name + ".csv").read_text()) == points_of(frames)
    assert sorted(os.listdir(".")) == [name + end for end in (".csv", ".mkv", ".pgm", ".png")]
