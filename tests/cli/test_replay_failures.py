"""Bad input gives one line, and costs no file."""

import os
import random
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import EMULATOR, HANG_SECONDS, command_line, refusal, run, summary_count
from image_files import pgm, png
from media import clip, encode, ffmpeg, save, sparse_frames
from waiting import feed, running


def refusal_that_keeps_the_outputs(*words, **options):
    earlier = [Path(save(name, b"earlier")) for name in ("out.csv", "out.png")]
    before = sorted(os.listdir("."))
    line = refusal("replay", *words, "-o", "out.csv", "--plot", "out.png", **options)
    assert [path.read_bytes() for path in earlier] == [b"earlier"] * 2
    assert sorted(os.listdir(".")) == before
    return line


def failure_that_keeps_the_outputs(*words, **options):
    """Any frames before the failure go beside the earlier files."""
    earlier = Path(save("out.csv", b"earlier"))
    line = run("replay", *words, "-o", earlier, status=1, **options).stderr.splitlines()[-1]
    assert earlier.read_bytes() == b"earlier"
    assert os.path.exists("out.partial.csv") == line.endswith("kept in out.partial.csv")
    if os.path.exists("out.partial.csv"):
        os.remove("out.partial.csv")
    return line


def test_missing():
    assert "gone.mp4: No such file" in refusal_that_keeps_the_outputs("gone.mp4")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"x", "not a video"),
        (b"Some words, and nothing else.\n" * 9, "not a video"),
        # GStreamer 1.28 guesses that this is AV1.
        (bytes(random.Random(1).sample(range(256), 256)) * 9, "not a video"),
        (png(sparse_frames(1)[0])[:-30], "truncated"),
    ],
    ids=["empty", "byte", "text", "noise", "png"],
)
def test_not_a_video(data, cause):
    line = refusal_that_keeps_the_outputs(save("bad.mp4", data))
    assert "bad.mp4" in line
    assert cause in line
    assert cause in refusal_that_keeps_the_outputs("-", input=data)


def test_sound_alone():
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", "a.mkv")
    assert "no video track" in refusal_that_keeps_the_outputs("a.mkv")


@pytest.mark.parametrize("options", [[], ["+sound"]])
def test_missing_decoder(options):
    data = (
        Path(clip("a.mkv", *options)).read_bytes().replace(b"V_MPEG4/ISO/AVC", b"V_UNHEARD/OF/IT")
    )
    line = refusal_that_keeps_the_outputs(save("a.mkv", data))
    assert "needs a decoder" in line
    assert "install" not in line


@pytest.mark.parametrize(
    "recipe",
    [
        "a.mp4",
        "a.mp4 -movflags faststart",
        "a.mp4 -g 4 -movflags frag_keyframe+empty_moov",
        "a.mkv",
        "a.mkv -live 1",
        "a.avi",
        "a.ts",
        "a.flv",
        "a.y4m",
        "a.ogv",
        "a.mpg",
        "a.vob",
        "a.m2ts",
        "a.gif -pix_fmt rgb8",
    ],
)
def test_truncated_video(recipe):
    name = clip(*recipe.split())
    assert summary_count(run("replay", name).stderr, "frames") == 20
    data = Path(name).read_bytes()
    for percent in 53, 75, 94:
        cut = data[: len(data) * percent // 100 | 1]
        assert name + " is truncated" in failure_that_keeps_the_outputs(save(name, cut), "--min=99")
        assert "is truncated" in failure_that_keeps_the_outputs("-", "--min=99", input=cut)


def test_frames_reads_up_to_a_cut():
    data = Path(clip("a.mkv", "-c:v", "ffv1")).read_bytes()
    save("a.mkv", data[: len(data) // 2])
    assert summary_count(run("replay", "a.mkv", "--frames", 3).stderr, "frames") == 3
    assert "is truncated" in failure_that_keeps_the_outputs("a.mkv", "--frames", 19, "--min", 99)


def blank_the_middle(name):
    data = bytearray(Path(name).read_bytes())
    fifth = len(data) // 5
    data[2 * fifth : 3 * fifth] = bytes(fifth)
    return save(name, bytes(data))


def test_damaged_matroska():
    name = blank_the_middle(encode("a.mkv", sparse_frames(20, 64, 64)))
    assert "a.mkv is damaged at byte" in refusal_that_keeps_the_outputs(name)
    assert summary_count(run("replay", name, "--frames", 3).stderr, "frames") == 3


@pytest.mark.parametrize("recipe", ["a.mp4 -g 1", "a.avi -c:v msmpeg4 -g 1"])
def test_frames_that_a_decoder_drops_are_reported(recipe):
    name = blank_the_middle(clip(*recipe.split()))
    errors = run("replay", name, "--min", 225).stderr
    assert summary_count(errors, "frames") < 20
    assert "damage" in errors


@pytest.mark.parametrize(
    "options",
    ["-force_key_frames expr:eq(n,18) -movflags faststart", "-g 8 -bf 2 -movflags frag_keyframe"],
)
def test_an_mp4_keeps_its_last_frames(options):
    data = Path(clip("a.mp4", *options.split())).read_bytes()
    for result in run("replay", "a.mp4", "--min=225"), run("replay", "-", "--min=225", input=data):
        assert summary_count(result.stderr, "frames") == 20
        assert "nonzero: " not in result.stderr


def test_a_trimmed_file_is_not_damaged():
    ffmpeg("-ss", 0.32, "-i", clip("whole.mp4"), "-c", "copy", "a.mp4")
    assert "nonzero: " not in run("replay", "a.mp4", "--min", 225).stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"W2 H2 C421\nFRAME\n", "unknown pixel format"),
        (b"W0 H2\nFRAME\n", "0x2 is invalid"),
        (b"W65535 H65535\nFRAME\n", "65535x65535 is invalid"),
        (b"W1 H1 Cmono\n", "no frame"),
        (b"W1 H1 Cmono", "truncated"),
        (b"W1 H1 Cmono\nFRAME\n1FRA", "truncated"),
        (b"W1 H1 Cmono\nFRAME\n12FRAME\n3", "damaged after 1 frames"),
        (b"W1 H1 " + b"X" * 2000, "damaged"),
    ],
    ids=range(8),
)
def test_bad_y4m(data, cause):
    assert cause in failure_that_keeps_the_outputs(save("a.y4m", b"YUV4MPEG2 " + data))
    assert cause in failure_that_keeps_the_outputs("-", input=b"YUV4MPEG2 " + data)


def test_a_container_that_cannot_be_piped():
    noise = np.random.RandomState(0).randint(0, 256, (20, 300, 300), np.uint8)
    data = Path(encode("a.mov", noise, codec="png")).read_bytes()
    assert "only from a file" in refusal("replay", "-", input=data)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_file_cannot_have_another_opened(text):
    os.mkfifo("other.ts")  # Opening it would wait for ever.
    for name in "a.m3u8", "a.mp4":
        line = refusal_that_keeps_the_outputs(save(name, text.encode()))
        assert "is a playlist" in line or "not a video" in line


@pytest.mark.parametrize("name", ["file:a.mkv", "concat:a.mkv", "pipe:0", "a%d.bmp"])
def test_a_name_is_no_protocol_or_pattern(name):
    clip("a.mkv")
    clip("a%d.bmp", "-pix_fmt", "bgr24")
    assert name + ": No such file" in refusal("replay", name)


@pytest.mark.parametrize("header", [b"P5 60000 30000 255\n", png([[1]], size=(60000, 30000))])
def test_a_piped_image_that_is_too_large_is_refused_from_its_header(header):
    with running(command_line("replay", "-"), stderr=subprocess.PIPE) as child:
        feed(child, header + bytes(16))
        assert child.wait(HANG_SECONDS) == 1
        assert b"the limit for a piped one is 1 GiB" in child.stderr.read()


@pytest.mark.parametrize("words", [["replay", "-"], ["compact", "-", "-o", "-"]])
def test_a_pipe_that_outgrows_memory_is_no_abort(words):
    if EMULATOR or os.environ.get("NZ_SANITIZE"):
        pytest.skip("a limit on address space would stop this build from starting")

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))

    source = ["sh", "-c", "printf 'P5 30000 30000 255 '; exec cat /dev/zero"]
    with subprocess.Popen(source, stdout=subprocess.PIPE) as zeros:
        assert "no memory for" in refusal(*words, stdin=zeros.stdout, preexec_fn=limit_memory)


def test_a_folder_with_no_image_or_a_damaged_one():
    os.mkdir("frames")
    assert "frames" in refusal_that_keeps_the_outputs("frames")
    save("frames/1.png", png([[1]]))
    save("frames/2.png", png([[1]])[:40])
    save("frames/3.png", png([[1]]))
    assert "2.png" in refusal_that_keeps_the_outputs("frames")


def test_bad_tables():
    video = clip("a.mkv")
    line = refusal_that_keeps_the_outputs(video, "--mask", save("mask.pgm", pgm([[1] * 7] * 5)))
    assert all(word in line for word in ("mask", "7", "96"))
    assert "gone.npy" in refusal_that_keeps_the_outputs(video, "--min-map", "gone.npy")


def test_no_input_is_overwritten():
    image, table = save("a.png", png([[1, 2]])), save("mask.csv", b"1,1\n")
    os.symlink(image, "link.csv")
    for words in ["--plot", image], ["-o", "link.csv"], ["--mask", table, "-o", table]:
        assert "input" in refusal("replay", image, *words)
    assert Path(image).read_bytes() == png([[1, 2]])
    assert Path(table).read_bytes() == b"1,1\n"


def test_full_disk():
    save("a.pgm", pgm(np.tri(300, 400, 200)))
    os.symlink("/dev/full", "full.csv")
    assert "No space left" in refusal("replay", "a.pgm", "-o", "full.csv")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    assert "too large" in refusal_that_keeps_the_outputs("a.pgm", preexec_fn=limit_files)
