"""replay --file-names."""

import csv
import json
import os
from pathlib import Path

import pytest
from helpers import refusal, run

FRAME = b"P5 2 1 255\n\0\7"
NAMES = [b"1.pgm", b'2,"a"\\.pgm', b"3\n\t.pgm", "4 é😀.pgm".encode(), b"5\xff\xc3.pgm"]
BY_FRAME = [NAMES[0], *NAMES]  # The first file has two pages.


@pytest.fixture(autouse=True)
def _folder(_own_folder):
    Path("in").mkdir()
    for name in NAMES:
        Path("in", os.fsdecode(name)).write_bytes(FRAME * BY_FRAME.count(name))


def test_csv():
    run("replay", "in/", "--file-names", "-o", "out.csv")
    with open("out.csv", newline="", encoding="latin-1") as text:
        header, *lines = csv.reader(text, strict=True)
    assert header == ["frame", "x", "y", "value", "file"]
    assert [line[4].encode("latin-1") for line in lines] == BY_FRAME
    assert "file" not in run("replay", "in", "-o", "-").stdout


def test_json_lines_name_empty_frames_too():
    run("replay", "in", "--file-names", "--min=9", "--blobs", "-o", "out.jsonl")
    lines = Path("out.jsonl").read_text(encoding="utf-8").splitlines()
    names = [json.loads(line)["file"] for line in lines]
    assert [name.encode("utf-8", "surrogateescape") for name in names] == BY_FRAME


@pytest.mark.parametrize(
    "words, cause",
    [
        (["in"], "CSV or JSON Lines"),
        (["in", "-o", "out.npz"], "CSV or JSON Lines"),
        (["in/1.pgm", "-o", "out.csv"], "needs a folder"),
    ],
)
def test_wrong_usage(words, cause):
    assert cause in refusal("replay", *words, "--file-names", status=2)
