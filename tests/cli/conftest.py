"""Fixtures for tests that run the nonzero command."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "io"))  # for image_files
pytest.register_assert_rewrite("helpers")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, so it can use short relative names."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def recordings():
    """The folder of real recordings; the test is skipped without it."""
    shared = os.environ.get("NZ_SHARED")
    if not shared or not Path(shared, "data").is_dir():
        pytest.skip("NZ_SHARED names no folder of recordings")
    return Path(shared, "data")
