"""The manual's commands run, and those that cannot run here name only what exists."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import commands
import pytest
import scenes
from pages import PAGES, ROOT, Block, blocks, prose

JETSON_ELEMENTS = {"nvarguscamerasrc", "nvvidconv", "nvv4l2decoder"}
FRAGMENT_CONTEXT = "import nonzero, numpy as np; data = np.arange(8, dtype='int32')\n"
INPUTS = """
gst-launch-1.0 videotestsrc pattern=ball num-buffers=9 ! video/x-raw,format=I420 ! jpegenc \
    ! matroskamux ! filesink location=clip.mkv
nonzero replay clip.mkv --min 200 -o run.nz
nonzero convert run.nz -o points.npz
mkdir build
cp clip.mkv build/demo.mkv
"""


def run(words, folder=None):
    done = subprocess.run(
        words,
        cwd=folder and str(folder),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=300,
    )
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, f"{words[-1]}\n{output}"
    return output


def run_shell(script, folder):
    run(["bash", "-e", "-o", "pipefail", "-c", script], folder)


@functools.lru_cache(maxsize=None)
def describe(*words):
    return run(words)


@pytest.fixture(scope="module", autouse=True)
def machine(tmp_path_factory):
    """This build's command and plugin, this Python, and no GPU."""
    # Python's own folder could hide the GStreamer that this build is for.
    shims = tmp_path_factory.mktemp("programs")
    for name in ("python", "python3"):
        (shims / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        (shims / name).chmod(0o755)
    programs = [os.path.dirname(os.environ["NZ_COMMAND"]), str(shims)]
    os.environ.update(
        PATH=os.pathsep.join([*programs, os.environ["PATH"]]),
        PYTHONPATH=os.path.join(os.environ["NZ_BUILD"], "python"),
        GST_PLUGIN_PATH=os.path.dirname(os.environ["NZ_PLUGIN"]),
        GST_REGISTRY=str(tmp_path_factory.mktemp("registry") / "registry.bin"),
        CUDA_VISIBLE_DEVICES="",
    )
    pytest.importorskip("scipy")
    for program in ("ffmpeg", "gst-inspect-1.0"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    for element in ("avdec_h264", "y4mdec"):
        if subprocess.call(["gst-inspect-1.0", "--exists", element]):
            pytest.skip(f"GStreamer has no {element}")


@pytest.fixture(scope="module")
def inputs(machine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    run_shell(INPUTS, folder)
    scenes.write_all(folder)
    shutil.copytree(str(ROOT / "config"), str(folder / "config"))
    return folder


def run_block(block, folder):
    if block.language == "sh" and not block.excuse:
        run_shell("\n".join(commands.runnable(block.text)), folder)
    elif block.language == "python":
        compile(block.text, "block", "exec")
        if not block.excuse:
            context = "" if "import " in block.text else FRAGMENT_CONTEXT
            run([sys.executable, "-c", context + block.text], folder)


def check_flags(words):
    for flag in re.findall(r"(?<!\S)--?[a-z][a-z-]*", " ".join(words[2:])):
        usage = describe("nonzero", words[1], "--help")
        assert re.search(rf"(?<![\w-]){flag}(?![\w-])", usage), f"{words[1]} has no {flag}"


def check_pipeline(words):
    element = None
    for word in words[1:]:
        name, is_property, _ = word.partition("=")
        if not re.fullmatch(r"[a-z][\w-]*", name):  # A link, caps, an option or a pad.
            element = None
        elif not is_property:
            element = None if name in JETSON_ELEMENTS else name
            assert not element or describe("gst-inspect-1.0", element)
        elif element:
            listing = describe("gst-inspect-1.0", element)
            assert re.search(rf"(?m)^  {name} *:", listing), f"{element} has no {name}"


def check_names(command):
    for words in commands.calls(command):
        if Path(words[0]).name == "nonzero" and words[1:] and words[1].islower():
            describe("nonzero", words[1], "--help")
            check_flags(words)
        elif words[0] == "gst-launch-1.0":
            check_pipeline(words)
        elif words[0].startswith(("deploy/", ".ci/", "tests/")):
            assert os.access(str(ROOT / words[0]), os.X_OK), f"there is no program {words[0]}"


@pytest.mark.parametrize("page", PAGES)
def test_blocks_run(page, inputs, tmp_path):
    folder = shutil.copytree(str(inputs), str(tmp_path / "page"))
    for block in blocks(page):
        if "import trackpy" not in block.text:
            run_block(block, folder)


def test_the_recipe_for_trackpy_runs(inputs, tmp_path):
    pytest.importorskip("trackpy")
    folder = shutil.copytree(str(inputs), str(tmp_path / "page"))
    for block in blocks("docs/guide/recipes.md"):
        if "particles.csv" in block.text:
            run_block(block, folder)


@pytest.mark.parametrize("page", PAGES)
def test_names_exist(page):
    for block in blocks(page):
        if block.language in ("sh", "console"):
            for command in commands.split(re.sub(r"(?m)^\$ ", "", block.text)):
                check_names(command)
    for command in re.findall(r"`(nonzero [a-z][^`'\"]*)`", prose(page)):
        check_names(command)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "nonzero info absent.nz | cat\necho done"),
        ("sh", "true"),
        ("python", "import sys; sys.exit(1)"),
    ],
)
def test_a_wrong_block_fails(language, text, tmp_path):
    with pytest.raises(AssertionError):
        run_block(Block(language, text, None), tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "nonzero replay /dev/video0 --mi 200",
        "sudo nonzero rewind",
        "gst-launch-1.0 nzv4l2src ! nzcompress ! fakesink",
        "gst-launch-1.0 nzv4l2src ! video/x-raw,width=8 ! nzcompact minimum=3 ! fakesink",
        "deploy/absent.sh",
    ],
)
def test_a_wrong_name_fails(command):
    with pytest.raises(AssertionError):
        check_names(command)
