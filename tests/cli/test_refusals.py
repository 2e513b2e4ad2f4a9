"""A refused run changes nothing, and a run that ends early loses nothing."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import command_line, refusal, rows, run, summary_count
from image_files import pgm
from media import encode, need_elements, points_of, save, sparse_frames
from record_spec import encode as record
from record_spec import frames_in

ROTATE = "-o cam.nz --file-mib 1 --keep-mib 3"
DOTS = pgm([1, 0, 1, 0, 1, 0, 1])


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().glob("**/*")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"convert cam-00000001.nz {ROTATE}", "delete the input"),
        (f"convert link.nz {ROTATE}", "delete the input"),
        (f"convert cut.nz {ROTATE} --strict", "cut short"),
        ("convert cut.nz -o old.nz --strict", "cut short"),
        ("convert cut.nz -o new.nz --strict", "cut short"),
        (f"convert frames/1.pgm {ROTATE}", "no whole record"),
        (f"convert cut.nz {ROTATE} --blobs", "coord"),
        ("convert cut.nz -o taken.nz --file-mib 1 --keep-mib 1", "Is a directory"),
        ("replay frames -o old.nz --preview frames/a.png", "frame of the input folder"),
        ("replay frames -o old.nz --plot ./frames/../frames/a.png", "frame of the input folder"),
        ("replay frames --preview into.png", "frame of the input folder"),
        ("replay frames -o frames/a.tif --format csv", "frame of the input folder"),
        ("inspect frames --preview frames/a.png", "frame of the input folder"),
        ("replay frames -o old.nz --plot old.png --preview ./old.png", "are both"),
        ("replay frames -o old.png --format csv --plot old.png", "are both"),
        ("replay frames -o old.nz --plot old.png --preview gone/a.png", "No such file"),
        ("replay frames -o old.nz --plot old.png --hue 3:9", "colour"),
        ("replay frames -o old.nz --plot old.png --memory-limit 1", "memory-limit"),
        ("replay frames -o old.nz --decoder gstreamer", "needs a video"),
        ("compact old.csv -o old.nz --mask frames/1.pgm", "shape"),
        ("pairsum old.csv --scale 1 --offset 1 --power 1 -o old.csv", "input"),
    ],
)
def test_a_refused_run_changes_nothing(line, cause):
    half = record(np.ones(2**19, "u1"), width=1024, height=1024, flags=4)
    for number in range(1, 6):
        save(f"cam-0000000{number}.nz", half * 2)
    save("cut.nz", (half * 9)[:-1])
    save("taken-00000001.nz", half)
    for name in "old.nz", "old.png", "old.csv":
        save(name, b"1,2\n3,4\n")
    os.mkdir("frames")
    os.mkdir("taken-00000002.nz")
    save("frames/1.pgm", DOTS)
    os.symlink("cam-00000005.nz", "link.nz")
    os.symlink("frames/b.png", "into.png")
    before = snapshot()
    result = run(*line.split(), status=None)
    assert result.returncode in (1, 2)
    assert cause in result.stderr
    assert snapshot() == before


def test_what_is_no_frame_may_lie_in_the_input_folder():
    save("1.pgm", DOTS)
    run("replay", ".", "-o", "points.csv")
    assert summary_count(run("replay", ".").stderr, "frames") == 1
    assert "--preview ../preview.png" in run("inspect", ".").stdout


@pytest.mark.parametrize("flag", ["--plot", "--preview"])
@pytest.mark.parametrize("output", ["a.csv", "a.nz"])
def test_a_picture_on_a_full_disk_costs_no_other_output(flag, output):
    os.symlink("/dev/full", "full.png")
    other = "--plot" if flag == "--preview" else "--preview"
    words = ["replay", "-", "-o", output, flag, "full.png", other, "other.png"]
    assert "full.png: No space left" in run(*words, input=DOTS * 3, status=1).stderr
    assert Path("other.png").read_bytes().startswith(b"\x89PNG")
    text = (
        run("convert", output, "-o", "-").stdout if output == "a.nz" else Path(output).read_text()
    )
    assert len(rows(text)) == 12


@pytest.mark.parametrize(("name", "width"), [("a.mp4", 9000), ("a.png", 40000)])
def test_a_frame_too_wide_to_preview_is_still_listed(name, width):
    need_elements("avenc_mpeg4", "mp4mux")
    stream = pgm(np.eye(2, width)) * 3
    said = run("replay", "-", "-o", "a.nz", "--preview", name, input=stream, status=1).stderr
    assert f"{width}x2" in said.splitlines()[-1]
    assert frames_in("a.nz") == [0, 1, 2]
    assert os.listdir(".") == ["a.nz"]


def noise(frames):
    return b"".join(map(pgm, np.random.RandomState(1).randint(0, 250, (frames, 240, 320))))


def test_a_video_preview_that_outgrows_its_disk_names_the_cause():
    need_elements("avenc_mpeg4", "matroskamux")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    words = ["replay", "-", "--min=255", "-o", "a.nz", "--preview=a.mkv"]
    said = run(*words, input=noise(20), preexec_fn=limit_files, status=1).stderr
    assert "a.mkv" in said.splitlines()[-1]
    assert "too large" in said.splitlines()[-1]
    assert frames_in("a.nz") == list(range(20))


def test_a_video_preview_takes_constant_memory():
    need_elements("avenc_mpeg4", "matroskamux")
    if os.environ.get("NZ_SANITIZE"):
        pytest.skip("a sanitizer holds on to freed memory")

    def peak_and_size(repeats):
        words = command_line("replay", "-", "--min=255", "--preview=a.mkv")
        child = subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        said = child.communicate(noise(10) * repeats)[1].decode()
        assert child.returncode == 0
        return float(said.split("peaked at ")[1].split()[0]), os.path.getsize("a.mkv") / 2**20

    (short_peak, short_size), (long_peak, long_size) = peak_and_size(2), peak_and_size(30)
    assert long_size - short_size > 12
    assert long_peak - short_peak < 6


@pytest.mark.parametrize("decoder", ["ffmpeg", "gstreamer"])
@pytest.mark.parametrize("earlier", [False, True])
def test_a_cut_recording_keeps_its_whole_frames(decoder, earlier):
    if decoder == "gstreamer":
        need_elements("matroskademux", "avdec_ffv1")
    frames = sparse_frames(20, 64, 64)
    data = Path(encode("a.mkv", frames)).read_bytes()
    save("a.mkv", data[: len(data) * 2 // 3])
    if earlier:
        save("a.csv", b"earlier")
    said = run("replay", "a.mkv", "--decoder", decoder, "-o", "a.csv", status=1).stderr
    whole, kept = summary_count(said, "frames"), "a.partial.csv" if earlier else "a.csv"
    assert 8 < whole < 20
    assert "truncated" in said.splitlines()[-1]
    assert said.endswith(f"{whole} frames are kept in {kept}\n")
    assert rows(Path(kept).read_text()) == points_of(frames[:whole])
    assert not earlier or Path("a.csv").read_bytes() == b"earlier"


def test_a_pipe_that_goes_wrong_keeps_what_it_gave():
    said = run("replay", "-", "-o", "a.npz", input=DOTS * 2 + b"P5 x y z " * 9, status=1).stderr
    assert said.endswith("2 frames are kept in a.npz\n")
    assert np.load("a.npz")["count"].tolist() == [4, 4]


@pytest.mark.parametrize(
    ("recorded", "converted", "loss"),
    [
        ("--capacity=1", "", "by 6 in all"),
        ("--blobs --max-blobs=3", "", "by 2 in all"),
        ("", "--blobs --max-blobs=3", "by 2 in all"),
        ("--capacity=1 --blobs", "", "by an unknown number"),
        ("--capacity=1", "--blobs", "by an unknown number"),
    ],
)
def test_convert_tells_of_truncation(recorded, converted, loss):
    run("replay", "-", *recorded.split(), "-o", "a.nz", input=DOTS * 2)
    words = ["convert", "a.nz", *converted.split(), "-o", "b.nz"]
    assert "frame 0 is truncated" in refusal(*words, "--strict")
    assert not os.path.exists("b.nz")
    assert f"truncated: 2 of the frames, {loss}" in run(*words).stderr
    assert f"truncated:  2 of the frames, {loss}" in run("info", "b.nz").stdout
    if "unknown" not in loss:
        assert run("convert", "b.nz", "--format=jsonl", "-o", "-").stdout.count('"total":4') == 2
