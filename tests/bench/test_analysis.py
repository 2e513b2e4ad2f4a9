"""The benchmark of the analyses runs, and its peers agree. No timing is judged."""

import subprocess
import sys

import analysis
import pytest
import report
from loadable import loadable_build
from methods import HERE


def test_both_reductions_are_compared_and_run_whole():
    words = [str(HERE / "analysis.py"), "--smoke", "--build", str(loadable_build())]
    text = subprocess.check_output([sys.executable, *words]).decode()
    assert text.count("### Beside NumPy") == text.count("### At full size") == 2
    assert "### Targets" in text


@pytest.mark.parametrize("part", sorted(analysis.PARTS))
def test_each_part_has_its_own_place_on_the_page(part, tmp_path):
    page = tmp_path / "page.md"
    page.write_bytes(analysis.PAGE.read_bytes())
    report.replace_results(page, "new\n", analysis.BEGIN.format(part))
    assert page.read_bytes().count(b"### Beside ") == len(analysis.PARTS) - 1
