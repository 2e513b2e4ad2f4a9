"""The benchmark of the analyses runs, and its peers agree. No timing is judged."""

import os
import subprocess
import sys

import pytest
from methods import HERE


@pytest.mark.skipif(
    bool(os.environ.get("NZ_EMULATOR") or os.environ.get("NZ_SANITIZE")),
    reason="the benchmark loads the library into Python",
)
def test_both_reductions_are_compared_and_run_whole():
    words = [str(HERE / "analysis.py"), "--smoke", "--build", os.environ["NZ_BUILD_DIR"]]
    text = subprocess.check_output([sys.executable, *words]).decode()
    assert text.count("### Beside NumPy") == text.count("### At full size") == 2
