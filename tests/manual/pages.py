"""The manual's pages, as prose and fenced blocks."""

import re
from collections import namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md"] + sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))

FENCE = re.compile(
    r"^(?:<!-- not run: (?P<excuse>[^\n]+) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```$",
    re.DOTALL | re.MULTILINE,
)

Block = namedtuple("Block", "language text excuse")


def read(page):
    return (ROOT / page).read_text("utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def blocks(page):
    for found in FENCE.finditer(read(page)):
        text = re.sub("(?m)^" + found.group("indent"), "", found.group("text"))
        yield Block(found.group("language"), text, found.group("excuse"))
