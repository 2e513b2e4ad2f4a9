"""Applies to every folder's pytest files."""


def pytest_sessionfinish(session, exitstatus):
    """CTest must not report a file as passed if all of it was skipped."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and not outcomes.get("passed"):
        session.exitstatus = 77
