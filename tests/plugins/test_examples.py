"""Builds docs/examples against an installed copy, as their comments say to, and runs them."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
ON_CUDA = os.environ["NZ_TEST_BACKEND"] == "cuda"
SANITIZE = os.environ["NZ_SANITIZE"]


def output_of(command, environment):
    return subprocess.check_output(command, env=environment, universal_newlines=True, timeout=300)


def prepend(environment, variable, folder):
    environment[variable] = os.pathsep.join(filter(None, [str(folder), environment.get(variable)]))


@pytest.fixture(scope="module")
def libdir(tmp_path_factory):
    if os.environ["NZ_EMULATOR"]:
        pytest.skip("a cross build's examples cannot run here")
    root = tmp_path_factory.mktemp("installed")
    install = [os.environ["NZ_CMAKE"], "-P", os.environ["NZ_INSTALL_SCRIPT"]]
    output_of(install, dict(os.environ, DESTDIR=str(root)))
    return next(root.glob("**/libnonzero.so")).parent


def run_example(name, libdir, folder, compiler, plugin_path=""):
    source = EXAMPLES / name
    program = str(folder / "example")
    environment = dict(os.environ, GST_PLUGIN_PATH=str(plugin_path))
    environment["GST_REGISTRY"] = str(folder / "registry.bin")
    if SANITIZE:
        # The plugin scanner is not sanitized, and the examples leave GStreamer running.
        environment["GST_REGISTRY_FORK"] = "no"
        environment["ASAN_OPTIONS"] += ":detect_leaks=0"
    prepend(environment, "PKG_CONFIG_PATH", libdir / "pkgconfig")
    prepend(environment, "LD_LIBRARY_PATH", libdir)

    query = re.search(r"\$\((pkg-config .*)\)", source.read_text()).group(1)
    flags = shlex.split(output_of(query.split(), environment))
    output_of([*compiler, str(source), "-o", program, *flags], environment)
    return output_of([program], environment).splitlines()


@pytest.fixture
def cc():
    sanitize = ["-fsanitize=" + SANITIZE] if SANITIZE else []
    linking = shlex.split(os.environ["NZ_LINKER_FLAGS"])
    return [os.environ["NZ_CC"], "-Wall", "-Werror", *sanitize, *linking]


def test_library(libdir, tmp_path, cc):
    assert run_example("library.c", libdir, tmp_path, cc) == [
        f"frame {frame}: 255 at ({10 * i}, 100)" for frame in range(3) for i in range(frame + 1)
    ]


def test_the_c_page_opens_with_a_whole_program(libdir, tmp_path, cc):
    page = (EXAMPLES.parent / "reference" / "c-api.md").read_text("utf-8")
    command, program = re.search(r"(?s)`(cc .*?)`.*?```c\n(.*?)```", page).groups()
    (tmp_path / "targets.c").write_text(f"/* {command} */\n{program}")
    assert run_example(tmp_path / "targets.c", libdir, tmp_path, cc) == [
        f"class 1, id {int(frame >= 2)} at ({4 * frame + 4}, 104)" for frame in range(4)
    ]


def test_appsink(libdir, tmp_path, cc):
    lines = run_example("appsink.c", libdir, tmp_path, cc, libdir / "gstreamer-1.0")
    assert lines == [f"frame {frame}: 8 points from (10, 20)" for frame in range(3)]


def test_static_plugin(libdir, tmp_path, cc):
    lines = run_example("static.c", libdir, tmp_path, cc)
    assert lines == [f"frame {frame}: 8 points" for frame in range(3)]


@pytest.mark.skipif(
    not ON_CUDA or SANITIZE != "" or not shutil.which("nvcc"),
    reason="needs nvcc, a CUDA driver, and a library with no sanitizer",
)
def test_device(libdir, tmp_path):
    nvcc = ["nvcc", "-cudart", "shared"]
    assert run_example("device.cu", libdir, tmp_path, nvcc) == ["sum of x: 33"]
