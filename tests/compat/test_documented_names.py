"""The names of C and Python that the user docs show exist.

tests/manual/test_commands.py does the same for commands, flags, elements and properties.
"""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def text_of(*patterns):
    return "\n".join(path.read_text("utf-8") for each in patterns for path in ROOT.glob(each))


DOCS = text_of("README.md", "docs/guide/*.md", "docs/reference/*.md")


def assert_all_exist(shown, existing):
    assert shown
    assert sorted(set(shown) - set(existing)) == []


def test_c_names():
    headers = text_of("src/include/nonzero/*.h", "plugins/include/nonzero/*.h")
    code = re.sub(r"(?s)/\*.*?\*/", "", headers)
    build_options = re.findall(r"(?m)^(?:option|set)\((NZ_\w+)", text_of("CMakeLists.txt"))
    shown = re.findall(r"\b(?:gst_\w*nz_|GST_NZ_|GstNz|nz_|NZ_)\w*[^\W_]\b(?!\*)", DOCS)
    assert_all_exist(shown, re.findall(r"\w+", code) + build_options)


def test_python_names():
    package = text_of("src/python/nonzero/__init__.py")
    exported = re.findall(r'"(\w+)"', re.search(r"(?s)__all__ = \[.*?\]", package).group())
    shown = re.findall(r"(?<![\w/.-])nonzero\.(?!h\b)(\w+)", DOCS)
    assert_all_exist(shown, [*exported, "__version__"])
