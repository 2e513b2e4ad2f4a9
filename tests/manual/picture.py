#!/usr/bin/env python3
"""Remakes the manual's pictures from generated scenes: tests/manual/picture.py BUILD_FOLDER"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import commands
import numpy as np
import scenes
from pages import ROOT, blocks

WIDTH, HEIGHT, GAP = 300, 224, 6
RULE = "min=170"
PICTURE = ROOT / "docs" / "overview.png"


def scene():
    """A dim room with a ball on its floor, a laser line across both, and five markers."""
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(float)
    wall = 45 + x / 9 + 14 * ((x // 50 + y // 37) % 2)
    light = np.where(y < 130, wall, 30 + (y - 130) / 2)
    depth = np.sqrt(np.clip(50**2 - (x - 185) ** 2 - (y - 145) ** 2, 0, None))
    light = np.where(depth > 0, 55 + 1.4 * depth - (y - 145) / 2, light)

    bulge = np.sqrt(np.clip(41**2 - (x - 185) ** 2, 0, None))
    line = np.where(bulge > 0, 160 - bulge / 2, 176)
    light += 230 * np.exp(-(((y - line) / 1.5) ** 2))
    for left, top, radius in (40, 40, 6), (95, 72, 8), (52, 105, 5), (160, 35, 7), (255, 60, 9):
        light += 300 * np.exp(-((np.hypot(x - left, y - top) / radius) ** 4))
    noise = np.random.RandomState(0).randint(-1, 2, light.shape) * 4
    return np.clip(light // 4 * 4 + noise, 0, 255).astype("uint8")


def through(pipeline, image):
    height, width = image.shape[:2]
    kind = "gray8" if image.ndim == 2 else "rgb"
    source = f"fdsrc ! rawvideoparse format={kind} width={width} height={height}"
    command = f"gst-launch-1.0 -q {source} ! {pipeline} ! fdsink"
    return subprocess.check_output(command.split(), input=image.tobytes())


def panel(pipeline, image):
    pixels = through(pipeline + " ! videoconvert ! video/x-raw,format=RGB", image)
    return np.frombuffer(pixels, "uint8").reshape(HEIGHT, WIDTH, 3)


def draw_recipes(build):
    """Each picture is what its recipe's own command previews, in fewer colours."""
    program = os.path.abspath(os.path.join(build, "bin", "nonzero"))
    scripts = [block.text for block in blocks("docs/guide/recipes.md") if block.language == "sh"]
    fewer_colours = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none"
    with tempfile.TemporaryDirectory() as folder:
        scenes.write_all(Path(folder))
        for words in map(shlex.split, commands.split("\n".join(scripts))):
            if "--preview" in words and "--preset" in words:
                name = words[words.index("--preview") + 1]
                subprocess.check_call([program, *words[1:]], cwd=folder)
                shrink = ["ffmpeg", "-v", "error", "-y", "-i", name, "-lavfi", fewer_colours]
                subprocess.check_call([*shrink, ROOT / "docs/guide/pictures" / name], cwd=folder)


def main(build):
    draw_recipes(build)
    os.environ["GST_PLUGIN_PATH"] = os.path.join(build, "lib", "gstreamer-1.0")
    grey = scene()
    frame = np.dstack([grey] * 3)
    kept = panel(f"nzcompact {RULE} ! nzexpand", grey)
    marked = panel(f"nzannotate {RULE} ! nzoverlay blobs=true", frame)
    gap = np.full((HEIGHT, GAP, 3), 255, "uint8")
    row = np.hstack([frame, gap, kept, gap, marked])
    PICTURE.write_bytes(through("pngenc compression-level=9", row))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
