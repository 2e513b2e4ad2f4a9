"""The generated man page, completion and settings page."""

import os
import shutil
import subprocess

import pytest
from helpers import EMULATOR, REPOSITORY

FILES = {
    "man": "docs/nonzero.1",
    "bash": "deploy/nonzero.bash",
    "settings": "docs/reference/settings.md",
}


@pytest.mark.parametrize("kind", sorted(FILES))
def test_is_current(kind):
    fresh = subprocess.check_output([*EMULATOR, os.environ["NZ_MANUAL"], kind])
    assert (REPOSITORY / FILES[kind]).read_bytes() == fresh, "stale: build the target `manual`"


def test_man_page_renders_without_warnings():
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", str(REPOSITORY / FILES["man"])]
    text = subprocess.check_output(command, stderr=subprocess.STDOUT).decode()
    assert text.startswith("NONZERO(1)")
    assert "warning" not in text
    assert "--polarity both|brighter|darker" in text


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["rep"], ["replay"]),
        (["replay", "a.mp4", "--min"], ["--min-area", "--min", "--min-map"]),
        (["replay", "--polarity", "b"], ["both", "brighter"]),
        (["replay", "--polarity", "=", "d"], ["darker"]),
        (["plan", "--format", "GRAY8"], ["GRAY8"]),
        (["doctor", "--"], ["--help", "--report"]),
        (["replay", "--min", "-"], []),
    ],
)
def test_completion(words, offers):
    script = '. "$0"; COMP_WORDS=(nonzero "$@"); COMP_CWORD=$#; _nonzero; echo "${COMPREPLY[@]}"'
    command = ["bash", "-c", script, str(REPOSITORY / FILES["bash"]), *words]
    assert subprocess.check_output(command).decode().split() == offers
