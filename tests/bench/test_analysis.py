"""The benchmark of the analyses runs, and its peers agree. No timing is judged."""

import os
import subprocess
import sys
from pathlib import Path

import analysis
import geometry
import pytest
import report
from methods import HERE

needs_native_library = pytest.mark.skipif(
    bool(os.environ.get("NZ_EMULATOR") or os.environ.get("NZ_SANITIZE")),
    reason="the benchmark loads the library into Python",
)


@needs_native_library
def test_both_reductions_are_compared_and_run_whole():
    words = [str(HERE / "analysis.py"), "--smoke", "--build", os.environ["NZ_BUILD_DIR"]]
    text = subprocess.check_output([sys.executable, *words]).decode()
    assert text.count("### Beside NumPy") == text.count("### At full size") == 2
    assert "### Targets" in text


@needs_native_library
def test_each_lens_is_measured_dense_and_sparse():
    measured = geometry.measure_lenses(Path(os.environ["NZ_BUILD_DIR"]), rounds=1)
    assert len(measured) == 2 * len(geometry.CAMERAS)
    assert all(0 < each.miss <= 0.001 for each in measured)
    assert geometry.lens_table(measured).count("fisheye") == 2


@pytest.mark.parametrize("part", sorted(analysis.PARTS))
def test_each_part_has_its_own_place_on_the_page(part, tmp_path):
    page = tmp_path / "page.md"
    page.write_bytes(analysis.PAGE.read_bytes())
    report.replace_results(page, "new\n", analysis.BEGIN.format(part))
    assert page.read_bytes().count(b"### Beside ") == len(analysis.PARTS) - 1
