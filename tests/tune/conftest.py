"""Each test runs in an empty folder, so it can use short relative names."""

import pytest

pytest.register_assert_rewrite("tuning")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
