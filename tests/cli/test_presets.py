"""Each preset in config/ finds what its job needs, and preset files read however they are saved."""

from pathlib import Path

import numpy as np
import pytest
from helpers import PEDESTRIANS_TOLERANCE, REPOSITORY, SIMULATED, refusal, rows, run

CONFIG = REPOSITORY / "config"
# A lamp is white; the tape is green; the last three are too dim, too pale and too blue.
SCENE = [[255, 255, 255], [20, 230, 90], [5, 90, 30], [200, 255, 210], [20, 90, 230]]
LASER_OFF = [[100, 50, 50]] * 4
LASER_ON = [[131, 50, 50], [130, 50, 50], [100, 200, 200], [10, 50, 50]]
# For each preset: frames of one row, their largest value, and the points as (frame, x, value).
JOBS = {
    "ir-markers": ([[30, 199, 200, 255]], 255, [(0, 2, 200), (0, 3, 255)]),
    "reflective-target": ([SCENE], 255, [(0, 1, 230)]),
    "laser-line": ([LASER_ON], 255, [(0, 0, 31)]),
    "motion": ([[90] * 3, [115, 116, 64], [115, 116, 64]], 255, [(1, 1, 116), (1, 2, 64)]),
    "depth-range": ([[0, 1, 10000, 10001]], 65535, [(0, 1, 1), (0, 2, 10000)]),
    "stars": ([[3100, 4000, 4001, 65535]], 65535, [(0, 2, 4001), (0, 3, 65535)]),
    "detector": ([[0, 0, 0], [0, 1, 900]], 65535, [(1, 1, 1), (1, 2, 900)]),
}


# For each preset that needs a whole scene: the type, the slope's two ends, the noise, and the
# height and width of three spots.
SCENES = {
    "star-field": [("uint16", 2000, 3000, 40, 500, 1.2), ("uint8", 10, 40, 1.3, 20, 1.2)],
    "dark-particles": [("uint8", 110, 150, 1, -15, 1.8)],
    "moving-objects": [("uint8", 120, 160, 2, -110, 10)],
}
SPOTS = [(40.3, 30.6), (150.5, 60.2), (95.8, 100.4)]


def preset(name):
    return "--preset-file={}".format(CONFIG / (name + ".conf"))


@pytest.mark.parametrize("path", sorted(CONFIG.iterdir()), ids=lambda path: path.stem)
def test_the_example_line_runs_as_written(path):
    words = path.read_text().split("#   nonzero ")[1].splitlines()[0].split()
    Path("FOLDER").mkdir()
    for name in ("VIDEO", "FOLDER/a.ppm", "depth.png", "on.png", "off.png", "sky.tiff"):
        Path(name).write_bytes(b"P6 4 4 255\n" + bytes(range(48)))
    run(*words)
    assert Path(words[-1]).stat().st_size > 0


def save_row(path, row, largest):
    magic = "P3" if np.ndim(row) == 2 else "P2"
    Path(path).write_text(" ".join(map(str, [magic, len(row), 1, largest, *np.ravel(row)])))


def test_every_preset_has_a_job():
    assert sorted(path.stem for path in CONFIG.glob("*.conf")) == sorted([*JOBS, *SCENES])


@pytest.mark.parametrize("name", JOBS)
def test_generated_frames(name):
    frames, largest, points = JOBS[name]
    Path("frames").mkdir()
    for number, row in enumerate(frames):
        save_row(f"frames/{number}.pnm", row, largest)
    save_row("off.ppm", LASER_OFF, 255)
    extra = ["--reference-image=off.ppm"] if name == "laser-line" else []
    got = rows(run("replay", "frames", preset(name), *extra, "-o", "-").stdout)
    assert got == [(frame, x, 0, value) for frame, x, value in points]


def find_spots(name, scene, *flags, seed=0, gain=1):
    dtype, dim, bright, noise, height, width = scene
    y, x = np.mgrid[:130, :192]
    spots = sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * width**2)) for a, b in SPOTS)
    field, random = np.linspace(dim, bright, 192), np.random.RandomState(seed)
    frames = [field + 0 * spots] * (name == "moving-objects") + [gain * (field + height * spots)]
    frames[-1][10, 100] += 4 * height * (height > 0)  # a hot pixel
    Path("frames").mkdir(exist_ok=True)
    for number, frame in enumerate(frames):
        pixels = np.round(random.normal(frame, noise)).astype(np.dtype(dtype).newbyteorder(">"))
        header = b"P5 192 130 %d\n" % np.iinfo(dtype).max
        Path(f"frames/{number}.pgm").write_bytes(header + pixels.tobytes())
    run("replay", "frames", preset(name), *flags, "--blobs", "-o", "blobs.csv")
    found = np.genfromtxt("blobs.csv", delimiter=",", names=True)
    return np.column_stack([found["x"], found["y"]])


@pytest.mark.parametrize(
    ("name", "scene"), [(name, scene) for name in SCENES for scene in SCENES[name]]
)
def test_spots_on_an_uneven_noisy_field(name, scene):
    flags = ["--follow-exposure=false"] * (name == "moving-objects")
    np.testing.assert_allclose(find_spots(name, scene, *flags), SPOTS, atol=0.35)


@pytest.mark.parametrize("gain", [1, 1.3])
def test_moving_objects_keep_their_places_as_the_exposure_changes(gain):
    """Noise alone moves such a wide spot by up to half a pixel, so this takes a mean."""
    scene = SCENES["moving-objects"][0]
    places = [find_spots("moving-objects", scene, seed=seed, gain=gain) for seed in range(4)]
    np.testing.assert_allclose(np.mean(places, axis=0), SPOTS, atol=0.25)


def test_detector_leaves_out_negative_markers():
    np.save("in.npy", np.array([-1, 0, 3, -2], "i4"))
    assert rows(run("compact", "in.npy", preset("detector"), "-o", "-").stdout) == [(0, 3)]


@pytest.mark.skipif(SIMULATED, reason="too slow when emulated")
@pytest.mark.parametrize(
    ("name", "words", "count"),
    [
        ("reflective-target", ["retroreflective_target.jpg"], 8918),
        ("laser-line", ["laser_on.png", "--reference-image=laser_off.png"], 25174),
        (
            "motion",
            ["pedestrians.avi", "--frames=4"],
            pytest.approx(3945 + 4113 + 6002, abs=PEDESTRIANS_TOLERANCE),
        ),
        ("depth-range", ["depth_16bit.png"], 24726),
        ("stars", ["stars_16bit.tiff"], 205),
        ("detector", ["xray_spots.mkv"], 296),
    ],
)
def test_real_recordings(recordings, name, words, count):
    result = run("replay", *words, preset(name), "-o", "-", cwd=recordings)
    assert len(rows(result.stdout)) == count


def kept_with(content, *settings):
    Path("job.conf").write_bytes(content if isinstance(content, bytes) else content.encode())
    words = ["compact", "-", "--preset-file=job.conf", *settings, "-o", "-"]
    return [value for _, value in rows(run(*words, input=b"1,2,3,4").stdout)]


PLAIN = "# Bounds\nmin = 1.5\nmax = 3\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n\r\n"),
        PLAIN.replace("\n", "\r").rstrip(),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", "\u00a0"),
        PLAIN.replace("\n", ";\n"),
        PLAIN.replace("\n", "  # why\n"),
        PLAIN.replace("#", ";"),
        PLAIN.upper(),
        "[nonzero]\n" + PLAIN,
        "min=\"1.5\"\n  max='3'",
        "min = 1.5; max = 3",
        "name;value\nmin;1.5\nmax;3\n",
        "setting\tvalue\nmin\t1.5\nmax\t3\n",
        *(PLAIN.encode(code) for code in ["utf-8-sig", "utf-16", "utf-16-be"]),
    ],
    ids=repr,
)
def test_spellings_agree(content):
    assert kept_with(content) == [2, 3]


def test_explicit_settings_win():
    assert kept_with(PLAIN, "--max=4") == [2, 3, 4]


@pytest.mark.parametrize("code", ["utf-8", "utf-16"])
@pytest.mark.parametrize("value", ["a#1;\u00e9\U0001f52d.csv", '"a #1; b.csv"'])
def test_paths_stay_names_and_are_relative_to_the_file(code, value):
    Path("job").mkdir()
    Path("job", value.strip('"')).write_text("0,1")
    Path("job/my.conf").write_text(f"mask = {value} # note\n", encoding=code)
    result = run("compact", "-", "--preset-file=job/my.conf", "-o", "-", input=b"5,6")
    assert rows(result.stdout) == [(0, 6)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\nmni = 3\n", ["line 2", "mni"]),
        ("min = 1,5\n", ["line 1", "1,5"]),
        ("min = 1\nmin = 2\n", ["line 2", "twice"]),
        ("threshold\n", ["line 1", "name = value"]),
        ("[a]\nmin = 1\n[b]\nmax = 2\n", ["line 3", "[b]"]),
        ("preset-file = job.conf\n", ["line 1", "another preset"]),
    ],
)
def test_mistakes_are_named(text, words):
    Path("job.conf").write_text(text)
    line = refusal("plan", "--width=1", "--height=1", "--preset-file=job.conf", status=2)
    assert all(word in line for word in words), line


def test_an_empty_file_is_no_preset():
    Path("job.conf").write_text("")
    assert "is empty" in refusal("plan", "--width=1", "--height=1", "--preset-file=job.conf")
