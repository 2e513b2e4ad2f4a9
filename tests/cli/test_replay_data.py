"""The counts that other tools found in real recordings."""

import os
from pathlib import Path

import pytest
from helpers import PEDESTRIANS_TOLERANCE, SIMULATED, run, summary_count

# A simulated GPU takes minutes over a whole video. NZ_TEST_WHOLE=1 asks for that.
WHOLE = not SIMULATED or bool(os.environ.get("NZ_TEST_WHOLE"))


def count(*words):
    return summary_count(run("replay", *words).stderr, "points")


def test_xray_spots_row_for_row(recordings):
    frames = 12 if WHOLE else 2
    run("replay", recordings / "xray_spots.mkv", "--frames", frames, "-o", "out.csv")
    header, *lines = (recordings / "xray_spots_expected.csv").read_text().splitlines()
    expected = [line for line in lines if int(line.split(",")[0]) < frames]
    assert Path("out.csv").read_text().splitlines() == [header, *expected]


def test_dark_particles(recordings):
    limit, points = ([], 1747192) if WHOLE else (["--frames", 1], 3697)
    assert count(recordings / "dark_particles.mov", "--max", 114, *limit) == points


def test_pedestrians(recordings):
    limit, points = ([], 4786719) if WHOLE else (["--frames", 4], 3945 + 4113 + 6002)
    found = count(recordings / "pedestrians.avi", "--reference=previous", "--min=26", *limit)
    assert found == pytest.approx(points, abs=PEDESTRIANS_TOLERANCE)


@pytest.mark.parametrize(
    ("name", "rule", "points"),
    [
        ("stars_16bit.tiff", "--min 4001", 205),
        ("stars_16bit.png", "--min 4001", 205),
        ("depth_16bit.png", "", 248250),
        ("depth_16bit.png", "--min 1 --max 10000", 24726),
    ],
)
def test_lossless_images(recordings, name, rule, points):
    assert count(recordings / name, *rule.split()) == points


def test_laser_line(recordings):
    rule = ["--channel=red", "--reference=image", "--polarity=brighter", "--min=31"]
    background = recordings / "laser_off.png"
    assert count(recordings / "laser_on.png", *rule, "--reference-image", background) == 25174


@pytest.mark.parametrize(
    ("name", "rule", "points"),
    [
        (
            "retroreflective_target.jpg",
            "--hue 60:90 --saturation 100:255 --channel max --min 100",
            8918,
        ),
        ("retroreflective_target.jpg", "--min 101", 18170),
        ("hubble_deep_field.jpg", "--min 65", 34943),
    ],
)
def test_jpegs_to_within_a_decoders_rounding(recordings, name, rule, points):
    assert count(recordings / name, *rule.split()) == pytest.approx(points, rel=0.002)
