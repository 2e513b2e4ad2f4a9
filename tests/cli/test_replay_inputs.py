"""The kinds of input that replay reads."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import rows, run, summary_count
from media import clip, encode, ffmpeg, pgm, png, points_of, save, sparse_frames, tiff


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


@pytest.fixture
def libav_demuxer(monkeypatch, tmp_path):
    """It leaks 24 bytes for each track. Only a slow unwind can tell its leaks from ours."""
    rules = tmp_path / "leaks.supp"
    rules.write_text("leak:libgstlibav.so\n")
    monkeypatch.setenv("LSAN_OPTIONS", f'fast_unwind_on_malloc=0:suppressions="{rules}"')


@pytest.mark.usefixtures("libav_demuxer")
def test_a_nut_file_ends():
    frames = luma_by_ffmpeg(clip("a.nut"))
    assert rows(replay("a.nut", "--min", 225).stdout) == points_of(frames, 225)


@pytest.mark.usefixtures("libav_demuxer")
def test_a_gif_ends():
    assert summary_count(run("replay", clip("a.gif", "-pix_fmt", "rgb8")).stderr, "frames") == 20


def test_mjpeg_in_a_container_has_the_luma_of_its_images():
    clip("a.avi", "-c:v", "mjpeg", "-pix_fmt", "yuvj420p")
    ffmpeg("-i", "a.avi", "-c", "copy", "a.mjpeg")
    assert rows(replay("a.avi", "--min=200").stdout) == rows(replay("a.mjpeg", "--min=200").stdout)


def test_a_conversion_is_said_aloud():
    result = run("replay", clip("a.mov", "-c:v", "qtrle", "-pix_fmt", "rgb555be"))
    assert "RGB15 frames, which are converted" in result.stderr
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


def test_a_jetsons_decoder_is_read_through_nvvidconv():
    luma = np.frombuffer(b"MOCK" + bytes(11) + b"\x07", np.uint8).reshape(4, 4)
    mocked = dict(
        os.environ,
        GST_PLUGIN_PATH=os.environ["NZ_MOCK_JETSON"],
        GST_REGISTRY=os.path.join(os.environ["NZ_MOCK_JETSON"], "registry.bin"),
    )
    result = replay(save("a.mock", luma.tobytes() + bytes(8)), env=mocked)
    assert rows(result.stdout) == points_of([luma])


@pytest.mark.parametrize("limit", [1, 5, 99])
def test_frames_stops_exactly(limit):
    frames = sparse_frames(8)
    for source in encode("a.mkv", frames), save("a.tiff", tiff(frames.astype(np.int32))):
        assert rows(replay(source, "--frames", limit).stdout) == points_of(frames[:limit])


def test_a_folder_in_natural_order():
    for number in 10, 2, 1:
        save(f"frames/shot{number}.png", png([[number]]))
    save("frames/notes.txt", b"not a frame")
    assert [(row[0], row[3]) for row in rows(replay("frames").stdout)] == [(0, 1), (1, 2), (2, 10)]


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
