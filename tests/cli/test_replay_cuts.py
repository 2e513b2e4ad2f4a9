"""A recording that a power failure cut gives its whole frames, and no others, and counts them."""

import gzip
import itertools
import os
import re
import resource
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import command_line, rows, run
from image_files import cine, fits_unit, one_directory_tiff, pgm, png, ser, tiff
from media import clip, points_of, save, sparse_frames

NOISE = ["-vf", "noise=alls=30:allf=t", "-bf", 0, "-x265-params", "log-level=0:bframes=0"]


def replay_cut(*words, **options):
    """The points, and the number of whole frames that the message gives."""
    result = run("replay", *words, "-o", "-", status=1, **options)
    said = re.search(r"truncated.*; (\d+) whole frames? comes? before the cut", result.stderr)
    assert said, result.stderr
    return rows(result.stdout), int(said.group(1))


def assert_starts(whole, found, count):
    assert found == list(itertools.takewhile(lambda point: point[0] < count, whole))


@pytest.mark.parametrize(
    "recipe",
    [
        "a.mp4 -crf 1 -movflags faststart",
        "a.mp4 -crf 1 -g 4 -movflags frag_keyframe+empty_moov",
        "a.mkv -crf 1 -live 1",
        "a.avi -c:v mjpeg -pix_fmt yuvj420p",
        "a.nut -c:v rawvideo",
        "a.ts -c:v libx265 -crf 1",
        "a.h264 -crf 1",
        "a.hevc -crf 1",
        "a.ivf -c:v libvpx -b:v 5M",
        "a.mjpeg -pix_fmt yuvj420p",
        "a.mpg -q:v 1",
        "a.y4m",
    ],
)
def test_a_cut_video(recipe):
    name = clip(*recipe.split(), *NOISE)
    whole = rows(run("replay", name, "--min=200", "-o", "-").stdout)
    data = Path(name).read_bytes()
    cut = data[: len(data) * 63 // 100]
    # A file system may have the file's new size, but only zeros for its last bytes.
    for source, content in (name, cut), ("-", cut), (name, cut + bytes(70000)):
        save(name, content)
        found, count = replay_cut(source, "--min=200", input=content if source == "-" else b"")
        assert 8 <= count <= 13
        assert_starts(whole, found, count)


@pytest.mark.parametrize(
    "write",
    [
        tiff,
        ser,
        fits_unit,
        lambda frames: ser(frames, count=0),
        lambda frames: cine(frames, 12),
        lambda frames: gzip.compress(fits_unit(frames), 0),
        lambda frames: one_directory_tiff(frames, b"ImageJ=1.54\nimages=4\n"),
        lambda frames: b"".join(png(frame, 16) for frame in frames),
        lambda frames: b"".join(map(pgm, frames)),
    ],
    ids=["tiff", "ser", "fits", "uncounted ser", "cine", "gzip", "imagej", "pngs", "pgms"],
)
def test_a_cut_stack(write):
    frames = sparse_frames(4, 120, 120, np.uint16)
    data = write(frames)
    name = save("a", data[: len(data) * 66 // 100])
    assert replay_cut(name, "--min=250") == (points_of(frames[:2], 250), 2)


def test_h265_that_is_cut_between_transport_packets():
    name = clip("a.ts", "-c:v", "libx265", "-crf", 1, *NOISE)
    whole = rows(run("replay", name, "--min=200", "-o", "-").stdout)
    data = Path(name).read_bytes()
    size = data.index(b"\x47\x41\0", len(data) // 2 // 188 * 188) // 188 * 188 + 3 * 188
    assert_starts(whole, *replay_cut(save(name, data[:size]), "--min=200"))


def test_a_tiff_whose_description_came_last():
    frames = sparse_frames(4, 120, 120, np.uint16)
    data = bytearray(one_directory_tiff(frames, b"<OME></OME>"))
    # The description and the further directories lie after the pixels.
    for pointer in data.index(struct.pack("<HHI", 270, 2, 12)) + 8, -frames.nbytes - 4:
        struct.pack_into("<I", data, pointer, len(data))
    name = save("a.ome.tif", data[: -frames[0].nbytes * 3 // 2])
    assert replay_cut(name, "--min=250") == (points_of(frames[:2], 250), 2)


@pytest.mark.parametrize("description", [b"ImageJ=1.54\nimages=4\n", b"no count"])
def test_a_tiff_whose_further_directories_came_last(description):
    frames = sparse_frames(4, 120, 120, np.uint16)
    data = bytearray(one_directory_tiff(frames, description))
    pixels, (start,) = len(data) - frames.nbytes, struct.unpack_from("<I", data, 4)
    first = data[start:pixels]
    offset = first.index(struct.pack("<HHI", 273, 4, 1)) + 8
    link = pixels - 4
    for plane in range(1, 4):
        struct.pack_into("<I", first, offset, pixels + plane * frames[0].nbytes)
        struct.pack_into("<I", data, link, len(data))
        data += first
        link = len(data) - 4
    result = run("replay", save("a.tif", data), "--min=250", "-o", "-")
    assert rows(result.stdout) == points_of(frames, 250)
    # The cut is reported, since it may also have taken a further stack.
    for lost in 20, len(first) + 20, 2 * len(first) + 20, 3 * len(first):
        assert replay_cut(save("a.tif", data[:-lost]), "--min=250") == (points_of(frames, 250), 4)
    name = save("a.tif", data[: pixels + frames.nbytes - 1])
    assert replay_cut(name, "--min=250") == (points_of(frames[:3], 250), 3)


@pytest.mark.parametrize(
    ("description", "count"),
    [
        (b'{"shape": [4, 120, 120], "truncated": true}', 4),
        (b'{"truncated": true, "shape": [4, 120, 120]}', 4),
        (b'{"lens": {"shape": [9]}, "truncated": true, "shape": [2, 2, 120, 120]}', 4),
        (b'{"sensor": {"shape": [1200, 1200]}}', 1),
    ],
)
def test_a_stack_that_tifffile_calls_truncated_is_whole(description, count):
    frames = sparse_frames(4, 120, 120, np.uint16)
    name = save("a.tif", one_directory_tiff(frames, description))
    assert rows(run("replay", name, "--min=250", "-o", "-").stdout) == points_of(
        frames[:count], 250
    )


def test_a_tiff_that_ends_in_zeros():
    frames = sparse_frames(4, 120, 120, np.uint16)
    data = tiff(frames)
    name = save("a.tif", data[: len(data) * 66 // 100].ljust(len(data), b"\0"))
    assert replay_cut(name, "--min=250") == (points_of(frames[:2], 250), 2)


def tiled_fits(frames):
    """Of 8 bits, with a gzipped tile for each row, as fpack -g writes."""
    count, height, width = frames.shape
    tiles = [gzip.compress(row.tobytes()) for row in frames.reshape(-1, width)]
    sizes = [len(tile) for tile in tiles]
    table = np.array([sizes, np.cumsum(sizes) - sizes], ">i4").T.tobytes()
    cards = (
        f"XTENSION='BINTABLE' BITPIX=8 NAXIS=2 NAXIS1=8 NAXIS2={len(tiles)} PCOUNT={sum(sizes)} "
        "GCOUNT=1 TFIELDS=1 TTYPE1='COMPRESSED_DATA' TFORM1='1PB' ZIMAGE=T ZCMPTYPE='GZIP_1' "
        f"ZBITPIX=8 ZNAXIS=3 ZNAXIS1={width} ZNAXIS2={height} ZNAXIS3={count}"
    )
    header = "".join("{:8}= {:70}".format(*card.split("=")) for card in cards.split()) + "END"
    return fits_unit(frames[:0]) + header.ljust(2880).encode() + table + b"".join(tiles)


def test_a_cut_cube_of_compressed_tiles():
    frames = sparse_frames(4, 120, 120)
    name = save("a.fz", tiled_fits(frames)[:-9])
    assert replay_cut(name, "--min=250") == (points_of(frames[:3], 250), 3)
    save(name, tiled_fits(frames)[:-99] + bytes(5000))
    result = run("replay", name, "--min=250", "-o", "a.csv", status=1)
    assert "3 whole frames" in result.stderr
    assert rows(Path("a.csv").read_text()) == points_of(frames[:3], 250)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_disk_that_fills_keeps_the_whole_frames_of_a_pipe(name):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000))

    data = b"".join(map(pgm, sparse_frames(40, 120, 120)))
    run("replay", "-", "-o", name, input=data)
    whole = Path(name).read_text()
    result = run("replay", "-", "-o", name, input=data, status=1, preexec_fn=limit_files)
    partial = name.replace(".", ".partial.")
    assert f"the lists so far are in {partial}" in result.stderr
    kept = Path(partial).read_text()
    assert Path(name).read_text() == whole
    assert whole.startswith(kept)
    assert kept.endswith("\n")
    assert len(kept) > 150000
    assert kept.splitlines()[-1].split(",")[0] != whole[len(kept) :].split(",")[0]


@pytest.mark.parametrize("is_real_disk", [False, True], ids=["limit", "disk"])
@pytest.mark.parametrize("kind", ["npz", "npy", "ply"])
def test_a_disk_that_fills_leaves_a_whole_array_or_cloud_from_a_pipe(kind, is_real_disk):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400000, 400000))

    def file_of(count):
        run("replay", "-", "--min=1", "-o", f"few.{kind}", input=b"".join(frames[:count]))
        return Path(f"few.{kind}").read_bytes()

    # The samples widen on the way, and each frame has 4,000 points.
    frames = [pgm(np.full((50, 80), n, "u1" if n < 3 else "u2")) for n in range(1, 60)]
    words = ["replay", "-", "--min=1", "-o", f"disk/a.{kind}"]
    Path("disk").mkdir()
    if is_real_disk:
        mount = ["unshare", "-rm", "sh", "-c"]
        script = "mount -t tmpfs -o size=800k disk disk"
        if subprocess.call([*mount, script]) != 0:
            pytest.skip("a small disk cannot be mounted here")
        line = [*mount, script + '; "$@" 2>&1; cp disk/* .', "sh", *command_line(*words)]
        said = subprocess.check_output(line, input=b"".join(frames)).decode()
        assert "the disk is full" in said
    else:
        said = run(*words, input=b"".join(frames), status=1, preexec_fn=limit_files).stderr
    assert f"the lists so far are in disk/a.{kind}" in said
    kept = Path("." if is_real_disk else "disk", f"a.{kind}").read_bytes()
    count = len(kept) // (4000 * {"npz": 6, "npy": 14, "ply": 20}[kind])
    assert len(kept) > 230000
    assert kept == file_of(count)


def test_a_signal_does_not_pass_for_a_full_disk():
    """In tmpfs, older kernels let Ctrl-C interrupt the taking of room."""
    trace = ["strace", "-fo", "calls", "-e", "inject=fallocate:error=EINTR:when=1+2"]
    if not shutil.which("strace") or subprocess.call([*trace, "true"]) != 0:
        pytest.skip("strace cannot make calls fail here")
    line = [*trace, *command_line("replay", "-", "--min=1", "-o", "a.npz")]
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # which cannot be traced
    subprocess.run(line, input=pgm(np.ones((50, 80), "u1")) * 3, env=environment, check=True)
    assert "(INJECTED)" in Path("calls").read_text()
    assert list(np.load("a.npz")["count"]) == [4000] * 3


@pytest.mark.parametrize("size", [0, 50])
def test_a_folder_whose_last_file_is_cut(size):
    frames = sparse_frames(3)
    for number, frame in enumerate(frames):
        save(f"frames/{number}.png", png(frame)[: size if number == 2 else None])
    result = run("replay", "frames", "-o", "-", status=1)
    assert rows(result.stdout) == points_of(frames[:2])
    assert "2 whole frames" in result.stderr


def test_frames_that_a_decoder_would_patch_are_left_out():
    name = clip("a.avi", "-c:v", "mpeg2video", "-q:v", 1, "-g", 10, *NOISE)
    whole = rows(run("replay", name, "--min=200", "-o", "-").stdout)
    data = Path(name).read_bytes()
    start = [match.start() for match in re.finditer(b"00dc", data)][5] + 900
    result = run(
        "replay",
        save(name, data[:start] + bytes(300) + data[start + 300 :]),
        "--min=200",
        "-o",
        "-",
    )
    left_out = int(re.search(r"(\d+) that the decoder would patch", result.stderr).group(1))
    first = 10 - left_out
    assert 0 < first < 10
    wanted = [(f - left_out * (f >= 10), *p) for f, *p in whole if not first <= f < 10]
    assert rows(result.stdout) == wanted


def test_frames_that_follow_a_lost_one_are_left_out():
    name = clip("a.hevc", "-g", 10, "-x265-params", "log-level=0:bframes=0")
    whole = rows(run("replay", name, "--min=200", "-o", "-").stdout)
    frames = Path(name).read_bytes().split(b"\0\0\1\2\1")  # How all but key frames start.
    result = run(
        "replay", save(name, b"\0\0\1\2\1".join(frames[:4] + frames[5:])), "--min=200", "-o", "-"
    )
    assert rows(result.stdout) == [(f - 6 * (f >= 10), *p) for f, *p in whole if not 4 <= f < 10]
    assert "damage near frame" in result.stderr
