"""Whatever is public stays: each line of interface.txt must still be true of this build."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from promises import assert_kept

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "src" / "include"
GST_FOLDERS = [ROOT / "plugins" / "include", *os.environ["NZ_GST_INCLUDES"].split(":")]
GST_OPTIONS = [f"-I{folder}" for folder in GST_FOLDERS]
HEADERS = sorted("nonzero/" + path.name for path in (INCLUDE / "nonzero").glob("*.h"))
EMULATOR = [word for word in os.environ["NZ_EMULATOR"].split("|") if word]
ALL_HEADERS = [*HEADERS, "nonzero/gst.h"]
# Only we make these, so they may grow at the end.
GROWING = {"nz_setting", "nz_counter", "nz_kind", "nz_array_layout", "GstNzListMeta"}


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


def preprocessed_headers():
    return compile_text(includes(ALL_HEADERS), *GST_OPTIONS, "-E", "-P", "-dD")


def plugin_names():
    text = preprocessed_headers()
    for name, value in re.findall(r'#define (GST_NZ_\w+) (".*")', text):
        yield f"constant {name} {value}"
    for prototype in re.findall(r"static inline (.*\bgst_\w*nz_\w+\(.*\))", text):
        yield "function " + prototype


def layout_queries():
    """Pairs of a line's start and the C expressions that finish it."""
    text = preprocessed_headers()
    for name in re.findall(r"\b(NZ_\w+) = ", text) + re.findall(r"#define (NZ_\w+) \(?-?\d", text):
        if not name.startswith("NZ_VERSION"):
            yield "constant " + name, [name]
    for name, body in re.findall(r"struct (nz_\w+|GstNz\w+) {(.*?)} \1;", text, re.DOTALL):
        if name not in GROWING:
            yield f"struct {name} size", [f"sizeof({name})"]
        for field in re.findall(
            r"(\w+)(?:\[\w+\])*[,;]|\(\*(\w+)\)", re.sub(r"\)\(.*?;", ")", body)
        ):
            member = "".join(field)
            place = [f"offsetof({name}, {member})", f"sizeof((({name} *)0)->{member})"]
            yield f"struct {name} field {member}", place


def layouts(folder):
    """Asks the compiler, and reads its answers from the assembly, so a cross build works too."""
    queries = list(layout_queries())
    source = includes(ALL_HEADERS) + "void ask(void) {\n"
    for start, expressions in queries:
        places = " ".join(f"%c{i}" for i in range(len(expressions)))
        operands = ", ".join(f'"i"((long)({expression}))' for expression in expressions)
        source += f'__asm__ volatile("answer: {start} {places}" :: {operands});\n'
    compile_text(source + "}", *GST_OPTIONS, "-S", "-o", folder / "layouts.s")
    answers = re.findall(r"answer: (.*)", (folder / "layouts.s").read_text())
    assert len(answers) == len(queries)
    return answers


def flags():
    command = [*EMULATOR, os.environ["NZ_COMMAND"]]
    listing = output(*command, "--help").split("Commands", 1)[1].split("\n\n")[0]
    for name in re.findall(r"^  ([a-z]+)  ", listing, re.MULTILINE):
        for line in re.findall(r"^ {2,6}(-.*?)(?:  |$)", output(*command, name, "--help"), re.M):
            for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", line):
                yield f"command {name} {flag}"


def test_nothing_public_has_gone_or_changed(tmp_path):
    now = {"function " + prototype for prototype in declared_functions(tmp_path).values()}
    now.update(layouts(tmp_path), plugin_names(), flags())
    now.update(output(*EMULATOR, os.environ["NZ_DESCRIBE"], os.environ["NZ_PLUGIN"]).splitlines())
    assert_kept("interface.txt", now)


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
