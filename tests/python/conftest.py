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


def pytest_sessionfinish(session, exitstatus):
    """Tells CTest when every test was skipped, which pytest would call a pass."""
    outcomes = session.config.pluginmanager.getplugin("terminalreporter").stats
    if exitstatus == 0 and not outcomes.get("passed"):
        session.exitstatus = 77
