#!/usr/bin/env python3
"""Remakes the manual's pictures from generated scenes: tests/manual/picture.py BUILD_FOLDER"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import commands
import scenes
from pages import ROOT, blocks

FEWER_COLOURS = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none"
# The last frame, a gap, and its preview, at twice the size.
BESIDE = "[0]reverse,trim=end_frame=1,setpts=0,pad=iw+4:color=white[a];[a][1]hstack,"
BESIDE += "scale=2*iw:-1:flags=neighbor,"


def main(build):
    """Each picture is what its recipe's own command previews, in fewer colours."""
    program = os.path.abspath(os.path.join(build, "bin", "nonzero"))
    scripts = [block.text for block in blocks("docs/guide/recipes.md") if block.language == "sh"]
    with tempfile.TemporaryDirectory() as folder:
        scenes.write_all(Path(folder))
        for words in map(shlex.split, commands.split("\n".join(scripts))):
            name = words[-1]
            if words[-2] != "--preview" or not name.endswith(".png"):
                continue
            subprocess.check_call([program, *words[1:]], cwd=folder)
            if name == "overview.png":
                job = [
                    "-i",
                    words[2],
                    "-i",
                    name,
                    "-lavfi",
                    BESIDE + FEWER_COLOURS,
                    ROOT / "docs" / name,
                ]
            else:
                job = ["-i", name, "-lavfi", FEWER_COLOURS, ROOT / "docs/guide/pictures" / name]
            subprocess.check_call(["ffmpeg", "-v", "error", "-y", *job], cwd=folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
