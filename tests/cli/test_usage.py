"""The command line itself."""

import re

import pytest
from helpers import refusal, rows, run
from image_files import pgm
from media import save


def test_version():
    assert re.fullmatch(r"nonzero \d+\.\d+\.\d+\n", run("--version").stdout)


def test_every_command_has_help_that_fits_a_terminal():
    names = re.findall(r"^  (\w+) ", run("--help").stdout, re.MULTILINE)
    assert {"replay", "compact", "plan", "doctor", "bench"} <= set(names)
    for name in names:
        text = run(name, "--help").stdout
        assert text.startswith("Usage: nonzero " + name)
        assert text == run("help", name).stdout
        assert all(len(line) <= 80 for line in text.splitlines() if "  nonzero " not in line)


def test_help_lists_the_rule_first_and_true_ranges():
    text = " ".join(run("replay", "--help").stdout.split())
    groups = re.findall(r"Settings for (.*?):", text)
    assert groups == ["the rule", "lists", "blobs", "geometry", "camera", "back ends and memory"]
    assert "reference=average. From 1.52588e-05 to 1." in text
    assert "--min-area" not in run("plan", "--help").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no command"),
        ("repaly", "did you mean replay?"),
        ("frobnicate", "unknown command 'frobnicate'"),
        ("replay", "needs INPUT"),
        ("replay a b", "unexpected argument 'b'"),
        ("replay a --mni 3", "did you mean --min?"),
        ("replay a --capcity=3", "did you mean --capacity?"),
        ("replay a --min_map m", "did you mean --min-map?"),
        ("replay a -frames 3", "did you mean --frames?"),
        ("replay a --zebra", "unknown option --zebra;"),
        ("replay a --min", "--min needs a value"),
        ("replay a --min --max 3", "--min needs a value"),
        ("replay a --min abc", "abc"),
        ("replay a --min 9 --max 3", "max"),
        ("replay a --polarity up", "brighter"),
        ("replay a --frames 0", "from 1"),
        ("replay a --frames -2", "from 1"),
        ("replay a -o out.xls", ".csv"),
        ("replay a --plot out.jpg", ".png"),
        ("replay a --plot out.png --coords none", "coords"),
        ("replay a --hue 3:15 --hue 105:125", "--hue is given twice, as '3:15' and as '105:125'"),
        ("replay a --min 1 --min 6", "--min is given twice"),
        ("replay a --invert --invert=false", "--invert is given twice"),
        ("replay a -o a.csv --output b.csv", "--output is given twice"),
        ("replay a -o - --format csv --format nz", "--format is given twice"),
        ("replay a --preset stars --preset motion", "--preset is given twice"),
        ("replay a --window 15", "--window=15 needs --reference=local"),
        ("replay a --reference adaptive --adapt-rate 0.5", "needs --reference=average"),
        ("replay a --preset moving-objects --adapt-rate 0.5", "needs --reference=average"),
        ("replay a --reference local --follow-exposure", "needs --reference=previous"),
        ("replay a --polarity darker", "needs --reference"),
        ("inspect a --value signal", "needs --reference"),
        ("compact a -o - --stretch-mask", "needs --mask"),
        ("bench --overflow strongest", "needs --capacity"),
        ("replay a --backend cuda --threads 2", "needs --backend=cpu"),
        ("replay a --backend cuda --simd none", "needs --backend=cpu"),
        ("replay a --backend cpu --simd none --threads 2", "one thread"),
        ("replay a --backend cpu --memory pinned", "needs --backend=cuda"),
        ("convert a -o - --rows --connectivity 4", "needs --rows=false"),
        ("plan --width 4", "needs --height"),
        ("doctor --min 3", "unknown option --min"),
    ],
)
def test_wrong_usage(line, message):
    assert message in refusal(*line.split(), status=2)


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        ("--min 6", [20]),
        ("--min=6", [20]),
        ("--min -1", [0, 5, 20]),
        ("--min=-1e3 --max 5", [0, 5]),
        ("--invert", [0]),
        ("--invert=false", [5, 20]),
        ("--min 6 --min 6.0 --frames 1 --frames 1", [20]),
        ("--value sample --follow-exposure=false --overflow first", [5, 20]),
    ],
)
def test_forms_of_flags(flags, values):
    save("-a.pgm", pgm([0, 5, 20]))
    result = run("replay", *flags.split(), "-o", "-", "--", "-a.pgm")
    assert [row[3] for row in rows(result.stdout)] == values


def test_a_presets_lines_are_no_flags_but_meet_their_needs():
    words = ["replay", save("a.pgm", pgm([0, 5, 20])), "--preset=star-field"]
    run(*words, "--reference=none")
    run(*words, "--window=3", "--polarity=darker")


def test_a_full_standard_output_is_a_failure():
    with open("/dev/full", "wb") as full:
        assert "No space left" in refusal("--help", stdout=full)
