"""The build, for the tests that load its library into Python."""

import os
from pathlib import Path

import pytest


def loadable_build() -> Path:
    if os.environ.get("NZ_EMULATOR") or os.environ.get("NZ_SANITIZE"):
        pytest.skip("this Python cannot load a cross-built or sanitized library")
    return Path(os.environ["NZ_BUILD_DIR"])
