"""Small files of the kinds that other tools misread. Each gives its right points, or says why."""

import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
from helpers import LIBAVFORMAT, refusal, rows, run
from image_files import fits_unit, pgm, png, tiff
from media import clip, encode, ffmpeg, points_of, save, sparse_frames

AWKWARD = Path(__file__).parent / "awkward"
BEFORE_FFMPEG_4_1 = LIBAVFORMAT < (58, 20)


def replay(*words, **options):
    """The points, and the lines beside the summary."""
    result = run("replay", *words, "-o", "-", **options)
    notes = [line for line in result.stderr.splitlines() if line.startswith("nonzero: ")]
    notes = [line for line in notes if "nearly every pixel" not in line]  # that is about the rule
    return rows(result.stdout), "\n".join(notes)


@pytest.mark.parametrize(
    ("words", "points", "note"),
    [
        ("plain.bmp", [(0, 5, 63, 200)], None),
        ("run_length.bmp", points_of([np.resize([100, 200], (64, 64))]), None),
        ("grey16.nut", [(0, 7, 3, 1000)], None),
        ("packed_rows.avi", [(0, 65, 49, 200), (1, 65, 49, 200)], None),
        ("depth_b16g.mov", [(0, 15, 15, 1500)], None),
        ("depth_and_colour.mkv", [(0, 15, 15, 1500)], "1 is 16x16 yuvj420p; reading the first"),
        ("tiny.fits", [(0, 1, 0, 9)], None),
        ("tiny.ser", [(0, 1, 0, 9)], None),
        ("uint32_gaps.tif --min=1 --max=1000000", [(0, 1, 0, 7), (0, 3, 0, 3)], None),
        ("uint32_gaps.tif --roi=0,0,2,1", [(0, 1, 0, 7)], None),
        ("mixed_folder", [(0, 0, 0, 1), (1, 1, 0, 200), (2, 1, 0, 200), (3, 1, 0, 200)], None),
        ("timed_folder", [(frame, 0, 0, frame + 1) for frame in range(5)], None),
        ("three_planes.stk", [(0, 0, 0, 1), (1, 1, 0, 2), (2, 2, 0, 3)], None),
        ("twelve_bits.cine --min=1000", [(0, 9, 5, 3000), (1, 10, 5, 4095)], None),
        ("bayer16.ser", [(0, 2, 1, 3000), (1, 3, 2, 4096)], None),
        ("big_endian.ser", [(0, 2, 1, 1000)], None),
        ("blank_pixels.fits --min=1", [(0, 2, 0, 7)], None),
        ("imagej_one_directory.tif", [(0, 0, 0, 5), (1, 1, 0, 6), (2, 2, 1, 7)], None),
        ("joined.tif", [(0, 0, 0, 5), (1, 1, 0, 6), (2, 2, 1, 7)], None),
        ("thumbnail_first.dng", [(0, 7, 3, 4000)], "thumbnail"),
        ("four_frames_as_rgba.tif --min=9", [], "4 planes may be frames"),
        ("rotated.mov", [(0, 3, 0, 255)], "tagged as rotated"),
        ("red_dot_palette.png --min=200", [], "none can reach --min; the command's --colours"),
        ("red_dot_palette.png --min=200 --colours", [(0, 3, 3, 255)], None),
        ("white_dot_1bit.png --min=200", [], "none can reach --min; lower it, or give --colours"),
        ("white_dot_1bit.png --min=200 --colours", [(0, 3, 3, 255)], None),
        ("two_pixels.pgm --mask=mask_alpha.png", [(0, 0, 0, 200)], None),
        ("two_pixels.pgm --mask=mask_palette.png", [(0, 0, 0, 200)], None),
        ("two_pixels.pgm --mask=mask_alpha.png --colours", [(0, 0, 0, 200)], None),
        ("two_pixels.pgm --mask=mask_palette.png --colours", [(0, 0, 0, 200)], None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_awkward_file(words, points, note):
    found, notes = replay(*words.split(), cwd=str(AWKWARD))
    assert found == points
    assert note in notes if note else notes == ""


def squares(*words, **options):
    """The left edge of each blob, all of which must be 4x4; and the notes."""
    found, notes = replay(*words, "--blobs", **options)
    assert {(b[3], b[10] - b[8], b[11] - b[9]) for b in found} == {(16, 3, 3)}
    return [blob[8] for blob in found], notes


@pytest.mark.parametrize(
    ("words", "lefts", "note", "status"),
    [
        ("webcam.jpg --min=180", [2], "", 0),
        ("one_short_frame.mjpeg --min=180", [2, 4, 6, 10, 12, 14, 16], "damaged frame", 0),
        ("late_key_frame.mkv --min=100", range(22, 42, 2), "6 frames that lack their key", 0),
        ("power_cut.mkv --min=180", range(2, 32, 2), "15 whole frames", 1),
        ("zero_tail.ts --min=180", range(2, 242, 2), "", 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cameras_write(words, lefts, note, status):
    name, bound = words.split()
    for source, data in (AWKWARD / name, b""), ("-", (AWKWARD / name).read_bytes()):
        found, notes = squares(source, bound, input=data, status=status)
        assert found == list(lefts)
        assert note in notes if note else notes == ""


@pytest.mark.parametrize(
    ("end", "note"),
    [
        (b"\xff\xd9" + b"\xff" * 99, ""),
        (b"", ""),
        (bytes(99), ""),
        (bytes(99) + b"\xff\xd9", ""),
        (b"\xff\xd9time", "no image"),
    ],
    ids=["padding", "no end", "zeros for an end", "zeros before the end", "other bytes"],
)
def test_each_way_that_a_webcam_ends_a_frame(end, note):
    frames = np.zeros((1, 48, 64), np.uint8)
    frames[0, 20:24, 8:12] = 255
    plain = Path(encode("a.jpg", frames, "-q:v", 1, codec="mjpeg")).read_bytes()
    data = (plain[:-2] + end + (AWKWARD / "webcam.jpg").read_bytes()[:-2] + end) * 2
    for source in save("a.mjpeg", data), "-":
        found, notes = squares(source, "--min=180", input=data)
        assert found == [8, 2, 8, 2]
        assert note in notes if note else notes == ""


def test_a_short_mjpeg_stream_that_starts_within_a_frame():
    frame = (AWKWARD / "webcam.jpg").read_bytes()
    assert squares(save("a.mjpeg", frame[-40:] + frame * 3), "--min=180")[0] == [2, 2, 2]


@pytest.mark.parametrize("recipe", ["a.ts -c:v libx265", "a.mkv -c:v mpeg4", "a.ts -c:v libx264"])
def test_frames_before_the_first_key_frame_are_left_out(recipe):
    name, *options = recipe.split()
    whole, _ = replay(
        clip(name, *options, "-g", 10, "-bf", 0, "-x265-params", "log-level=0:bframes=0"),
        "--min=120",
    )
    ffmpeg("-i", name, "-ss", 0.1, "-c", "copy", "-copyinkf", "late" + name)
    assert replay("late" + name, "--min=120")[0] == [(f - 10, *p) for f, *p in whole if f >= 10]


@pytest.mark.parametrize("start", [b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n", b"SQLite format 3\0"])
def test_a_bag_is_named_as_one(start):
    data = start + (AWKWARD / "two_cameras.bag").read_bytes()[len(start) :]
    save("folder/metadata.yaml", b"rosbag2_bagfile_information:\n")
    for words in (
        [save("folder/a_0", data)],
        ["folder"],
        ["-"],
        ["folder/a_0", "--decoder=gstreamer"],
    ):
        line = refusal("replay", *words, input=data)
        assert "is a ROS bag" in line
        assert "nonzero-bag" in line


@pytest.mark.parametrize("recipe", ["a.mjpeg -pix_fmt yuvj420p", "a.h264"])
def test_frames_within_an_unknown_container_are_no_raw_stream(recipe):
    name = clip(*recipe.split())
    data = b"A logger's header\n" + Path(name).read_bytes()
    assert "within a container" in refusal("replay", save("a.log", data))
    whole = replay(name, "--min=0", "--roi=0,0,1,1")[0]
    assert len(replay(save(name, data), "--min=0", "--roi=0,0,1,1")[0]) == len(whole) == 20
    with tarfile.open("a.tar", "w") as archive:
        archive.add(name)
    assert "is an archive" in refusal("replay", "-", input=Path("a.tar").read_bytes())


@pytest.mark.parametrize("name", ['"a.png"', '"x; y, #1|""2"".png"', '"two\nlines"', "7up.png"])
@pytest.mark.parametrize("line", ["0,{x},{y},9,{file}", "{file},{y},{x}"])
def test_pairsum_leaves_out_a_column_of_file_names(line, name):
    heading = line.replace("0,", "frame,").replace("9", "value").format(x="x", y="y", file="file")
    lines = [heading, *(line.format(x=x, y=y, file=name) for x, y in [(0, 0), (3, 4)])]
    words = ["--scale=6", "--offset=1", "--power=1"]
    result = run("pairsum", "-", *words, input="\n".join(lines).encode())
    assert float(result.stdout) == pytest.approx(14)


def test_an_mp4_with_no_index():
    line = refusal("replay", AWKWARD / "no_index.mp4")
    assert "no index (moov), usually because the recorder was stopped" in line


def test_true_is_one():
    result = run("compact", AWKWARD / "bool_255.npy", "-o", "-")
    assert rows(result.stdout) == [(0, 1), (0, 1)]


def test_a_value_behind_the_mask_is_no_reason_to_refuse():
    save("mask.pgm", pgm([1, 1, 0, 1]))
    found, _ = replay(AWKWARD / "uint32_gaps.tif", "--mask=mask.pgm")
    assert found == [(0, 1, 0, 7), (0, 3, 0, 3)]
    assert "4294967295" in refusal("replay", AWKWARD / "uint32_gaps.tif", "--min=1")


@pytest.mark.parametrize(
    "mask",
    [
        b"P1 2 1 0 1",
        png([[[900, 1], [900, 0]]], 16, colour=4),
        png([[1, 0]], palette=b"\x44\1\x54\xfd\xe7\x25"),
    ],
    ids=["bitmap", "deep alpha", "labels with no black"],
)
def test_a_mask_hides_what_looks_hidden(mask):
    found = replay(AWKWARD / "two_pixels.pgm", "--mask", save("mask", mask))
    assert found == ([(0, 0, 0, 200)], "")


def test_rounding_must_be_accepted():
    values = np.array([[0, 7, 255]]) / 255
    save("a.tif", tiff([values]))
    assert "--round" in refusal("replay", "a.tif")
    found, _ = replay("a.tif", "--round")
    assert [np.float32(row[3]) for row in found] == list(values.astype("f4")[0, 1:])


@pytest.mark.skipif(BEFORE_FFMPEG_4_1, reason="FFmpeg reads AV1 from version 4.1")
def test_red_av1_is_red():
    red = ["-f", "lavfi", "-i", "color=red:s=16x16,format=rgb24", "-frames", 1]
    ffmpeg(*red, "-pix_fmt", "gbrp", "-c:v", "libaom-av1", "-cpu-used", 8, "a.mkv")
    assert len(replay("a.mkv", "--min=200")[0]) == 256


@pytest.mark.parametrize("ending", ["bmp", "tga", "sgi", "pam", "dpx"])
def test_other_pictures_alone_in_a_folder_and_as_a_table(ending):
    frames = sparse_frames(2, 70, 67)
    Path("frames").mkdir()
    colour = np.stack([frames, frames // 2, frames // 3], -1)
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "67x70", "-i", "-"]
    ffmpeg(*source, f"frames/%d.{ending}", data=colour.tobytes())
    assert replay("frames") == (points_of(frames), "")
    assert replay(f"frames/2.{ending}") == (points_of(frames[1:]), "")
    save("white.pgm", pgm(np.full((70, 67), 9)))
    assert replay("white.pgm", f"--mask=frames/1.{ending}")[0] == points_of(9 * (frames[:1] > 0))

    whole = Path(f"frames/2.{ending}").read_bytes()
    if ending not in ("tga", "pam"):  # Only their names tell FFmpeg what these are.
        assert replay("-", input=whole) == (points_of(frames[1:]), "")
    assert f"2.{ending}" in refusal("replay", save(f"frames/2.{ending}", whole[: len(whole) // 2]))
    assert f"2.{ending}" in run("replay", "frames", status=1).stderr


def test_joined_bmps_are_frames():
    frames = sparse_frames(3, 70, 67)
    data = Path(encode("a", frames, "-f", "image2pipe", codec="bmp")).read_bytes()
    assert replay("a") == replay("-", input=data) == (points_of(frames), "")


@pytest.mark.parametrize("codec", ["dpx", "sgi", "pcx", "sunrast", "xwd", "fits"])
def test_joined_pictures_are_all_read(codec):
    if codec == "xwd" and BEFORE_FFMPEG_4_1:
        pytest.skip("FFmpeg knows XWD by its content from version 4.1")
    frames = sparse_frames(3, 70, 67)
    if codec == "fits":
        save("a", b"".join(fits_unit(frame) for frame in frames))
    else:
        encode("a", frames, "-f", "image2pipe", codec=codec)
    whole = (points_of(frames), "")
    assert replay("a") == replay("-", input=Path("a").read_bytes()) == whole


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.mpg", "a.ogv"])
def test_a_trailer_is_no_cut(name):
    save(name, Path(clip(name)).read_bytes() + b"Some notes that a camera has appended.")
    assert replay(name, "--min=255")[1] == ""


def test_a_note_is_said_once_for_a_whole_folder():
    for number in range(3):
        save(f"frames/{number}.png", png([[0, 1]], palette=b"\0\0\0\xff\0\0"))
    assert replay("frames")[1].count("has a palette") == 1


def test_a_bit_depth_that_no_bound_can_match():
    clip("a.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv420p10le")
    assert "0 to 1023, so none can reach" in replay("a.mkv", "--min=1024")[1]
    assert replay("a.mkv", "--min=1023")[1] == ""
    assert "0 to 4095" in replay(save("a.pgm", b"P5 1 1 4095\n\0\1"), "--min=5000")[1]


def test_colours_of_a_bitmap_whose_zero_is_white():
    save("a.pbm", b"P1 2 1 0 1")
    assert replay("a.pbm")[0] == [(0, 1, 0, 1)]
    assert replay("a.pbm", "--colours")[0] == [(0, 0, 0, 255)]


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("order", "<>")
def test_a_photographs_rotation_tag(order, orientation):
    jpeg = Path(encode("a.jpg", sparse_frames(1), codec="mjpeg")).read_bytes()
    exif = b"Exif\0\0" + (b"II" if order == "<" else b"MM")
    exif += struct.pack(order + "HIHHHIHHI", 42, 8, 1, 274, 3, 1, orientation, 0, 0)
    save("a.jpg", jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    assert ("tagged as rotated" in replay("a.jpg")[1]) == (orientation == 6)


def test_a_tiff_with_more_bytes_than_its_pages():
    frames = sparse_frames(3, 300, 300)
    assert replay(save("a.tif", tiff(frames)), "--min=255")[1] == ""
    notes = replay(save("a.tif", tiff(frames[:1]) + frames[1:].tobytes()), "--min=255")[1]
    assert "belong to no page" in notes


@pytest.mark.parametrize(
    ("stored", "cards", "values"),
    [
        (np.array([-32768, 32767], "i2"), {"BZERO": 32768}, [0, 65535]),
        (np.array([-5, 7], "i2"), {}, [-5, 7]),
        (np.array([1, 3], "i2"), {"BZERO": 10, "BSCALE": 0.5}, [10.5, 11.5]),
        (np.array([-(2**31), 1 - 2**31], "i4"), {"BZERO": 2**31}, [0, 1]),
        (np.array([np.inf, -1.5], "f4"), {}, [np.inf, -1.5]),
        (np.array([0.25, 3], "f8"), {}, [0.25, 3]),
    ],
)
def test_fits_is_scaled_and_in_file_order(stored, cards, values):
    data = fits_unit(stored.reshape(2, 1), **cards)
    wanted = [(0, 0, y, value) for y, value in enumerate(values) if value]
    assert replay(save("a[1].fits", data))[0] == replay("-", input=data)[0] == wanted


def test_each_plane_of_each_fits_image_is_a_frame():
    frames = sparse_frames(4)
    data = fits_unit(frames[:0]) + fits_unit(frames[:3], False) + fits_unit(frames[3], False)
    assert replay(save("a.fits", data)) == (points_of(frames), "")
    for size in 100, 2 * 2880 + 10, 3 * 2880 + 100, len(data) - 2800:
        assert "truncated" in run("replay", save("a.fits", data[:size]), status=1).stderr
    assert "no image" in refusal("replay", save("a.fits", data[:2880]))


def test_theora_keeps_the_frames_that_it_repeats():
    if b"libtheora" not in ffmpeg("-encoders"):
        pytest.skip("this ffmpeg cannot write Theora")
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=96x64:r=2:d=3", "-r", 10, "-pix_fmt", "yuv420p", "a.ogv")
    found, _ = replay("a.ogv", "--roi=0,0,1,1", "--min=0")
    assert [point[0] for point in found] == list(range(30))


@pytest.mark.parametrize(
    "header",
    [
        png([[1]], size=(60000, 30000)),
        b"\xff\xd8\xff\xc0"
        + struct.pack(">HBHH4B", 11, 8, 30000, 60000, 1, 1, 0x11, 0)
        + b"\xff\xda\0\x08\1\1\0\0\x3f\0",
        b"BM" + struct.pack("<4I2i2H24x", 1_800_000_054, 0, 54, 40, 60000, 30000, 1, 8),
    ],
    ids=["png", "jpeg", "bmp"],
)
def test_a_huge_piped_picture_is_refused_by_its_header(header):
    assert "1 GiB" in refusal("replay", "-", input=header + bytes(5000))


def test_gstreamer_opens_nothing_that_a_piped_playlist_names():
    part = Path(clip("a.ts")).resolve()
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:1,\n{part.as_uri()}\n#EXT-X-ENDLIST\n"
    result = run("replay", "-", "--decoder=gstreamer", "-o", "-", input=playlist.encode(), status=1)
    assert not rows(result.stdout)
