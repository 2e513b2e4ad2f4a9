"""The sessions in the manual run as printed."""

import doctest
import re
import shutil

import pytest
from support import BACKEND, ROOT


@pytest.mark.parametrize(
    "page", ["docs/reference/python.md", "docs/reference/analyses.md", "docs/guide/recipes.md"]
)
def test_page(page):
    shutil.copy(str(ROOT / "tests" / "lib" / "record" / "golden" / "points.nz"), "run.nz")
    text = (ROOT / page).read_text("utf-8")
    sessions = re.findall(r"```pycon\n(.*?)```", text, re.DOTALL)
    usable = [session for session in sessions if BACKEND == "cuda" or "DeviceArray" not in session]
    test = doctest.DocTestParser().get_doctest("\n".join(usable), {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed
