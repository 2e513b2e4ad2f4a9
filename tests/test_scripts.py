"""The deploy scripts on a mock board, .ci/run on mock stages, and an nvcc that does not work."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def mock(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def installed_on_a_bare_board(folder, *groups):
    """The words of the one `apt-get install`."""
    mock(folder, "apt-get", f'[ "$1" != install ] || echo "$@" >"{folder}/installed"')
    mock(folder, "dpkg-query", "exit 1")
    mock(folder, "sudo", 'exec "$@"')
    (folder / "cv2.py").write_text("raise ImportError")
    environment = dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}", PYTHONPATH=str(folder))
    script = 'source "$0"; install_packages "$@"'
    subprocess.check_call(
        ["bash", "-c", script, ROOT / "deploy/common.sh", *groups], env=environment
    )
    return (folder / "installed").read_text().split()


def test_nvidias_packages_are_neither_hidden_nor_removed(tmp_path):
    lines = (ROOT / "deploy/packages.txt").read_text().splitlines()
    groups = {line.split()[0] for line in lines if line and not line.startswith("#")}
    words = installed_on_a_bare_board(tmp_path, *groups)
    assert "cmake" in words
    assert "--no-remove" in words
    assert "python3-opencv" not in words


def test_the_build_packages_include_nvccs_host_compiler(tmp_path):
    assert "g++" in installed_on_a_bare_board(tmp_path, "build")


@pytest.mark.skipif(not shutil.which("cmake"), reason="it needs cmake")
def test_an_nvcc_that_rejects_the_host_compiler_gives_a_cpu_build_and_says_why(tmp_path):
    mock(
        tmp_path,
        "nvcc",
        "case $1 in --*) echo release 10.2;; *) echo unsupported GNU; exit 1; esac",
    )
    options = [f"-DNZ_NVCC={tmp_path}/nvcc", "-DNZ_GSTREAMER=OFF", "-DNZ_TESTS=OFF"]
    said = subprocess.check_output(
        ["cmake", *options, ROOT], cwd=tmp_path, stderr=subprocess.STDOUT
    )
    assert b"CPU-only" in said
    assert b"unsupported GNU" in said
    if os.environ["NZ_KERNEL_FORM"]:  # Otherwise the build under test is itself such a one.
        subprocess.check_call(
            ["cmake", "--build", ".", "--target", "nonzero", "--", "-j2"], cwd=tmp_path
        )


def test_a_desktops_kernels_suit_a_driver_older_than_the_toolkit():
    if os.environ["NZ_KERNEL_FORM"] != "ptx":
        pytest.skip("this build compiled no plain PTX")
    kernels = list(Path(os.environ["NZ_BUILD_DIR"]).glob("src/lib/*.ptx"))
    assert kernels
    for path in kernels:
        assert "\n.version 6.5\n" in path.read_text(), path


def test_thread_locals_take_none_of_the_loaders_static_reserve():
    """Else they would crowd out libgomp, which NVIDIA's plugins load later."""
    libraries = list(Path(os.environ["NZ_BUILD_DIR"]).glob("lib*/**/lib*nonzero*.so"))
    assert "libnonzero.so" in [library.name for library in libraries]
    for library in libraries:
        listing = subprocess.check_output(["readelf", "-rdW", library]).decode()
        assert "RELATIVE" in listing
        assert not any(mark in listing for mark in ("TLSDESC", "TPREL", "TPOFF", "STATIC_TLS"))


def ctest_line(name, verdict):
    return f"echo '1/3 Test  #1: {name} ....{verdict}   0.01 sec'"


def run_ci(folder, **stages):
    """The status and output of a copy of .ci/run, whose stages are these scripts."""
    for part in (".ci", "deploy", "tests/rigs"):
        (folder / part).mkdir(parents=True)
    shutil.copy(str(ROOT / ".ci/run"), str(folder / ".ci"))
    (folder / "deploy/common.sh").write_text(
        f"set -euo pipefail\nroot='{folder}'\ninstall_packages() {{ :; }}\n"
    )
    for name, script in stages.items():
        mock(folder / "tests/rigs", name + ".sh", script)
    done = subprocess.run([str(folder / ".ci/run"), *stages], stdout=subprocess.PIPE, check=False)
    return done.returncode, done.stdout.decode()


def test_ci_counts_tests_and_stages_that_have_none(tmp_path):
    tests = [ctest_line("a", "   Passed "), ctest_line("b", "***Skipped ")]
    status, said = run_ci(tmp_path, native="\n".join(tests), lint="true", ros="exit 77")
    assert (status, said.splitlines()[-1]) == (0, "2 passed, 0 failed, 2 skipped")


@pytest.mark.parametrize(
    "script, listed",
    [
        (ctest_line("lib/a", "***Failed ") + "; exit 8", "    lib/a\n"),
        (ctest_line("lib/a", "***Timeout ") + "; exit 8", "    lib/a\n"),
        ("exit 1", ""),
        ("kill -KILL $$", ""),
    ],
)
def test_ci_fails_with_any_stage_and_says_where(script, listed, tmp_path):
    status, said = run_ci(tmp_path, native=script, threads="true", lint="true")
    assert (status, said.splitlines()[-1]) == (1, "2 passed, 1 failed, 0 skipped")
    assert f"of CPU\n{listed}    see build-ci/native.log\n" in said
