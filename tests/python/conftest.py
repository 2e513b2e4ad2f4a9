import pytest
from support import BACKEND


@pytest.fixture(params=["host", "device"] if BACKEND == "cuda" else ["host"])
def side(request):
    """Where a test puts its arrays."""
    return request.param


@pytest.fixture(autouse=True)
def in_empty_folder(tmpdir):
    with tmpdir.as_cwd():
        yield
