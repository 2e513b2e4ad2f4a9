"""The manual's links lead somewhere, and the messages that it quotes are still given."""

import re

import commands
import pytest
from pages import PAGES, ROOT, blocks, prose, read

# tests/python/test_manual.py runs the pycon blocks of the pages that it names.
RUN = {"sh", "python", "pycon"}
SHOWN = {"", "text", "c", "cmake", "ini", "json", "bash", "console"}


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    text = re.sub(r"`[^`]*`", "code", prose(page))
    return [link for link in re.findall(r"\]\(([^)]+)\)", text) if "://" not in link]


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert set(re.findall(r"(?m)^\| \[.*?\]\((docs/[\w/-]+\.md)\)", read("README.md"))) == set(
        PAGES[1:]
    )


@pytest.mark.parametrize("page", PAGES)
def test_no_block_is_overlooked(page):
    assert "```" not in prose(page)
    languages = {block.language for block in blocks(page)}
    assert languages <= RUN | SHOWN
    if "pycon" in languages:
        assert f'"{page}"' in read("tests/python/test_manual.py")


@pytest.mark.parametrize("page", PAGES)
def test_no_live_pipeline_has_records_held_back_by_its_filesink(page):
    for block in blocks(page):
        for line in block.text.replace("\\\n", " ").splitlines():
            if "filesink" in line and re.search(r"(v4l2|camera|rtsp|udp|client)src|is-live", line):
                assert "buffer-mode=unbuffered" in line


def test_quoted_messages_are_in_the_source():
    files = [path for folder in ("src", "plugins") for path in (ROOT / folder).glob("**/*.[ch]")]
    source = re.sub(r'"\s+"', "", "".join(map(read, files)))
    ours = prose("docs/guide/troubleshooting.md").split("\n## From other programs")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", ours)
    messages = [message for cell in cells for message in re.findall("`(.*?)`", cell)]
    parts = [part.strip() for message in messages for part in message.split("…")]
    assert messages
    assert [part for part in parts if part not in source] == []


@pytest.mark.parametrize(
    "command",
    [
        "sudo make -C build install",
        "pip install .",
        "nonzero replay /dev/video0",
        "nonzero doctor",
        "gst-launch-1.0 nzv4l2src ! fakesink",
        "gst-launch-1.0 videotestsrc ! udpsink",
        "ffmpeg -i rtsp://camera.invalid clip.mkv",
    ],
)
def test_what_reaches_beyond_its_folder_is_left_out(command):
    assert list(commands.runnable(command + "\nnonzero info run.nz")) == ["nonzero info run.nz"]
