"""The archive of CUDA tests, unpacked elsewhere."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

SMALL = {"NZ_TESTS": "test_lib_memory_plan", "NZ_BENCH": "64 48 2 3"}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("another machine")
    packing = [Path(__file__).with_name("bundle.sh"), os.environ["NZ_BUILD_DIR"], folder / "a.tgz"]
    subprocess.check_call(packing, env=dict(os.environ, NZ_BUNDLE_ARCH="-arch=compute_75"))
    with tarfile.open(folder / "a.tgz") as archive:
        archive.extractall(folder)
    return folder / "nonzero-gpu"


def run(bundle, *parts, **environment):
    command = [bundle / "run.sh", *parts]
    status = subprocess.call(command, cwd=bundle.parent, env=dict(os.environ, **environment))
    return status, (bundle.parent / "nonzero-gpu.txt").read_text()


def test_it_runs_tests_and_the_benchmark(bundle):
    status, report = run(bundle, "tests", "bench", **SMALL)
    assert status == 0
    assert "passed   test_lib_memory_plan" in report
    assert len(report.split("copy\n")[1].split("\non cuda")[0].splitlines()) == 6


def test_it_carries_what_a_bare_machine_lacks(bundle):
    libraries = {path.name.split(".")[0] for path in (bundle / "lib").iterdir()}
    assert libraries == {"libcmocka", "libcudart", "libnonzero"}


def test_it_fails_with_no_gpu(bundle):
    status, report = run(bundle, "tests", LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="-1", **SMALL)
    assert status == 1
    assert "FAILED   test_lib_memory_plan" in report


def test_a_finding_of_the_sanitizer_fails_it(bundle, tmp_path):
    mock = tmp_path / "compute-sanitizer"
    mock.write_text('#!/bin/sh\ncase "$*" in *racecheck*rule_rules) echo a race; exit 1; esac\n')
    mock.chmod(0o755)
    status, report = run(bundle, "sanitize", PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert status == 1
    assert "passed   memcheck test_lib_rule_rules" in report
    assert "FAILED   racecheck test_lib_rule_rules\na race" in report
