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
    "src/calibration",
    "src/io/file",
    *("src/io/read/" + name for name in ("samples", "video", "images", "arrays")),
    *("src/io/" + name for name in ("read", "write")),
    "src/camera",
    *("plugins/" + name for name in ("include", "memory", "base", "elements", "ros")),
    *("src/cli/" + name for name in ("support", "replay", "plot", "preview", "tune", "commands")),
    "src/cli",
    "src/python",
]
# Where the compiler looks.
SEARCHED = ["", "src", "src/include", "plugins/include"]
# These go by the layout that clang-format keeps: a function's braces start their lines.
NOT_CODE = r"""(?s)/\*.*?\*/|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*\""""
DEFINITION = r"(?m)^(?!static|NZ_INLINE)\w[\w *]*?\b(\w+)\([^;{]*\)\n\{"
BODY = r"(?ms)^\{.*?^\}|= \{.*?\};"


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


def includes_of(path, root):
    """Each of the project's own headers that a file includes: its name there, and its path."""
    for name in re.findall(r'(?m)^\s*#\s*include\s*["<](.*)[">]', path.read_text("utf-8")):
        folders = [root / folder for folder in SEARCHED] + [path.parent]
        found = [folder / name for folder in folders if (folder / name).is_file()]
        if found:
            yield name, found[0].resolve()


def upward_includes(root):
    for path in sources(root):
        layer = layer_of(path, root)
        for name, header in includes_of(path, root):
            if layer_of(header, root) > layer:
                yield f"{path.relative_to(root)} includes {name}"


def uses(root):
    """For each file, those that it includes, and those whose functions it calls or points to."""
    code = {path.resolve(): re.sub(NOT_CODE, "", path.read_text("utf-8")) for path in sources(root)}
    homes = {
        name: path
        for path in code
        if path.suffix == ".c"
        for name in re.findall(DEFINITION, code[path])
    }
    used = {}
    for path, text in code.items():
        words = re.findall(r"\w+", " ".join(re.findall(BODY, text)))
        callees = {homes[word] for word in words if word in homes}
        # A header's inline functions may call its own source file.
        callees -= {path, path.with_suffix(".c")}
        used[path] = callees | {header for _, header in includes_of(path, root)}
    return used


def circles(root):
    """Each group of files that all reach each other."""
    used, reached = uses(root), {}
    for path in used:
        reached[path], new = set(), used[path]
        while new:
            reached[path] |= new
            new = set().union(*(used.get(other, ()) for other in new)) - reached[path]
    groups = {
        tuple(sorted(other.name for other in reached[path] if path in reached.get(other, ())))
        for path in used
    }
    return sorted(groups - {()})


def test_no_folder_includes_a_later_one():
    assert list(upward_includes(ROOT)) == []


@pytest.mark.parametrize("name", ["lib/cuda/b.h", "../cuda/b.h"])
def test_a_planted_include_is_found(tmpdir, name):
    tmpdir.ensure("src/lib/cuda/b.h").write('#include "lib/base/a.h"')
    tmpdir.ensure("src/lib/base/a.h").write(f'#include "{name}"')
    assert list(upward_includes(Path(str(tmpdir)))) == [f"src/lib/base/a.h includes {name}"]


def test_no_files_call_or_include_each_other_in_a_circle():
    assert circles(ROOT) == []


@pytest.mark.parametrize(
    ("last", "found"),
    [
        ("void c(void)\n{\n    a();\n}", [("a.c", "b.c", "c.c")]),
        ("void c(void)\n{\n}\nconst table t = {a};", [("a.c", "b.c", "c.c")]),
        ('#include "a.c"\nvoid c(void)\n{\n}', [("a.c", "b.c", "c.c")]),
        ('void a(void);\nvoid c(void)\n{\n    f("a()"); /* a() */\n}', []),
    ],
)
def test_a_planted_circle_is_found(tmpdir, last, found):
    tmpdir.ensure("src/a.c").write("void a(void)\n{\n    b();\n}")
    tmpdir.ensure("src/b.c").write("int *b(int x,\n       int y)\n{\n    c();\n}")
    tmpdir.ensure("src/c.c").write(last)
    assert circles(Path(str(tmpdir))) == found


def test_the_camera_code_knows_nothing_of_gstreamer():
    for path in (ROOT / "src" / "camera").glob("*.[ch]"):
        assert "<gst/" not in path.read_text("utf-8")


@pytest.mark.parametrize("library", ["src/lib", "src/io", "src/camera", "plugins", "src/cli"])
def test_no_two_files_of_a_library_share_a_name(library):
    names = Counter(path.name for path in (ROOT / library).glob("**/*.[ch]"))
    assert [name for name, count in names.items() if count > 1] == []
