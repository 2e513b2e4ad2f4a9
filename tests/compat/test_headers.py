"""The public headers compile, and the library exports what they declare."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "src" / "include"
GST_FOLDERS = [ROOT / "plugins" / "include", *os.environ["NZ_GST_INCLUDES"].split(":")]
GST_OPTIONS = [f"-I{folder}" for folder in GST_FOLDERS]
HEADERS = sorted("nonzero/" + path.name for path in (INCLUDE / "nonzero").glob("*.h"))


def output(*words, source=None):
    command = [str(word) for word in words]
    return subprocess.check_output(command, input=source, universal_newlines=True)


def compile_text(source, *options, language="c"):
    compiler = os.environ["NZ_CC" if language == "c" else "NZ_CXX"]
    return output(compiler, "-I", INCLUDE, *options, "-x", language, "-", source=source)


def includes(headers):
    return "".join(f"#include <{header}>\n" for header in headers)


def declared_functions(folder):
    """Each function's name and prototype, as gcc words it."""
    compile_text(includes(HEADERS), "-fsyntax-only", "-aux-info", folder / "prototypes")
    found = re.findall(r"extern ([^(]*?(nz_\w+) \(.*);", (folder / "prototypes").read_text())
    return {name: prototype for prototype, name in found}


def exported_symbols():
    lines = output("nm", "-D", "--defined-only", os.environ["NZ_LIBRARY"]).splitlines()
    return {line.split()[-1] for line in lines if not line.split()[-1].startswith("_")}


def test_the_library_exports_what_it_declares_and_no_more(tmp_path):
    assert exported_symbols() == set(declared_functions(tmp_path))


def test_the_library_needs_only_the_c_library():
    text = output("readelf", "-d", os.environ["NZ_LIBRARY"])
    assert "[libnonzero.so.0]" in text
    needed = set(re.findall(r"NEEDED.*\[lib(\w+)\.", text))
    assert "c" in needed
    assert needed <= {"c", "m", "dl", "pthread", "asan", "ubsan", "tsan"}


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
@pytest.mark.parametrize("header", HEADERS)
def test_each_header_compiles_alone(header, language, standard):
    strict = ["-std=" + standard, "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
    compile_text(includes([header, header]), *strict, language=language)


def test_the_plugins_header_compiles_as_cpp():
    compile_text(includes(["nonzero/gst.h"]), *GST_OPTIONS, "-fsyntax-only", language="c++")
