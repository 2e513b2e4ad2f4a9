"""A folder includes only itself and those listed before it. architecture.md explains the order."""

import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = """base gpu memory settings record rule cpu cuda compactor
ids blobs processor geometry reductions device_array"""
LAYERS = [
    "src/include/nonzero",
    *("src/lib/" + name for name in LIBRARY.split()),
    *("kernels/" + name for name in ("compact", "device_array", "reductions")),
    "src/io/file",
    *("src/io/read/" + name for name in ("samples", "video", "images", "arrays")),
    *("src/io/" + name for name in ("read", "write")),
    "src/camera",
    *("plugins/" + name for name in ("include", "memory", "base", "elements", "ros")),
    *("src/cli/" + name for name in ("support", "replay", "plot", "preview", "commands")),
    "src/cli",
    "src/python",
]
# Where the compiler looks.
SEARCHED = ["", "src", "src/include", "plugins/include"]


def sources(root):
    for top in ("src", "kernels", "plugins"):
        for path in sorted((root / top).glob("**/*")):
            if path.suffix in (".c", ".h", ".cu", ".cuh"):
                yield path


def layer_of(path, root):
    relative = path.resolve().relative_to(root.resolve()).as_posix()
    layers = [layer for layer in LAYERS if relative.startswith(layer + "/")]
    assert layers, f"{relative} is in no layer; list its folder here and in architecture.md"
    return LAYERS.index(layers[0])


def upward_includes(root):
    for path in sources(root):
        layer = layer_of(path, root)
        for name in re.findall(r'(?m)^\s*#\s*include\s*["<](.*)[">]', path.read_text("utf-8")):
            folders = [root / folder for folder in SEARCHED] + [path.parent]
            found = [folder / name for folder in folders if (folder / name).is_file()]
            if found and layer_of(found[0], root) > layer:
                yield f"{path.relative_to(root)} includes {name}"


def test_no_folder_includes_a_later_one():
    assert list(upward_includes(ROOT)) == []


@pytest.mark.parametrize("name", ["lib/cuda/b.h", "../cuda/b.h"])
def test_a_planted_include_is_found(tmpdir, name):
    tmpdir.ensure("src/lib/cuda/b.h").write('#include "lib/base/a.h"')
    tmpdir.ensure("src/lib/base/a.h").write(f'#include "{name}"')
    assert list(upward_includes(Path(str(tmpdir)))) == [f"src/lib/base/a.h includes {name}"]


def test_the_camera_code_knows_nothing_of_gstreamer():
    for path in (ROOT / "src" / "camera").glob("*.[ch]"):
        assert "<gst/" not in path.read_text("utf-8")


@pytest.mark.parametrize("library", ["src/lib", "src/io", "src/camera", "plugins", "src/cli"])
def test_no_two_files_of_a_library_share_a_name(library):
    names = Counter(path.name for path in (ROOT / library).glob("**/*.[ch]"))
    assert [name for name, count in names.items() if count > 1] == []
