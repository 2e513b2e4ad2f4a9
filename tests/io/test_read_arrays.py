"""Arrays read the same however they were saved, and no value changes on the way."""

import os
import shutil
import struct
import subprocess

import numpy as np
import pytest
from image_files import npy
from reading import RefusedError, assert_same, read, read_each, read_paths

SAMPLE_TYPES = {"?": "u1", "u1": "u1", "u2": "u2", "f2": "f4", "f4": "f4", "f8": "f4"}
SAMPLE_TYPES.update(dict.fromkeys(["i1", "i2", "i4", "i8", "u4", "u8"], "i4"))
SHAPES = [(), (0,), (3, 0), (0, 3), (7,), (1, 5), (5, 1), (3, 4), (2, 3, 4), (2, 1, 3, 2)]


def array(content, reader="array", **options):
    (only,) = read(reader, content, **options)
    return only


def npy_with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def npy_of_shape(shape, data=b""):
    return npy_with_header(f"{{'descr': '<i4', 'fortran_order': False, 'shape': {shape}}}", data)


@pytest.mark.parametrize("dtype", SAMPLE_TYPES)
def test_npy_of_any_shape_and_order(dtype):
    first = -3 if dtype[0] in "if" else 0
    arrays = [
        (np.arange(int(np.prod(shape))) + first).reshape(shape).astype(byte + dtype, order=memory)
        for shape in SHAPES
        for byte in "<>"
        for memory in "CF"
    ]
    files = [npy(want) for want in arrays]
    for reader, result_type in [("array", SAMPLE_TYPES[dtype]), ("numbers", "f8")]:
        for (got,), want in zip(read_each(reader, files), arrays):
            is_kept = want.dtype == np.float32  # in the machine's byte order
            assert_same(got, want if is_kept else want.astype(result_type))


def test_every_float16():
    halves = np.arange(1 << 16).astype("u2").view("f2")
    assert_same(array(npy(halves)), halves.astype("f4"))


def test_float64_takes_whichever_type_holds_it():
    special = np.array([np.nan, np.inf, -np.inf, 2.0**-149, 2.0**100])
    assert_same(array(npy(special)), special.astype("f4"))
    assert_same(array(npy(np.array([16777217.0, -1]))), np.array([16777217, -1], "i4"))
    assert_same(array(npy(np.array([0.1])), "numbers"), np.array([0.1]))


def test_npy_from_other_writers():
    want = np.array([1, -2], "<i4")
    header = '{"shape":(2L,),"fortran_order":False,"descr":"=i4"}'
    files = [npy(want, (2, 0))]
    files += [npy_with_header(header + " " * pad, want.tobytes()) for pad in range(4)]
    for (got,) in read_each("array", files):
        assert_same(got, want)


def test_every_truncation_of_npy_is_an_error():
    content = npy(np.arange(6, dtype="i4"))
    results = read_each("array", [content[:size] for size in range(len(content))])
    assert all(isinstance(result, RefusedError) for result in results)


def test_standard_input_folders_and_missing_files(tmp_path):
    paths = ["-", tmp_path, tmp_path / "no\nsuch"]
    (piped,), folder, missing = read_paths("array", paths, input=npy(np.arange(3, dtype="u2")))
    assert_same(piped, np.arange(3, dtype="u2"))
    assert "Is a directory" in str(folder)
    assert "no such: No such file" in str(missing)


PLAIN = "0,1.5,-2\n3000,0,0.1\n"
TABLE = np.array([[0, 1.5, -2], [3000, 0, 0.1]])
SPELLINGS = [
    PLAIN,
    PLAIN.rstrip(),
    PLAIN + "\x1a",
    *(PLAIN.replace("\n", end) for end in ["\r\n", "\r", "\n\n", ",\n", "\n,,\n", " # note\n"]),
    *(PLAIN.replace(",", delimiter) for delimiter in [";", "\t", " ", "   ", "|", ", ", ",\t"]),
    *(PLAIN.encode(code) for code in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
    *(top + PLAIN for top in ["x,y,z\n", "# 1,2\n", "Run 7\n\nx,2theta,z\n", "sep=,\n", "P1 P2\n"]),
    "\u00b5m,\u00b0C,n\n".encode("latin-1") + PLAIN.encode(),
    '"0","1.5","-2"\n"3,000","0","0.1"\n',
    '0,"1,5",-2\n3000,0,"0,1"\n',
    "0;1,5;-2\n3.000;0;0,1\n",
    "0;1,500;\u22122\n3\u00a0000;0;0,100\n",
    "0\t1,5\t-2\n3 000\t0\t0,1\n",
    "false,+1.5,-2.\n3E3,00,.1\n",
    "0 1.500000000000000000e+00 -2\n3000 0 1.000000000000000056e-01\n",
]


def test_csv_spellings_agree():
    for reader, dtype in [("array", "f4"), ("numbers", "f8")]:
        for text, result in zip(SPELLINGS, read_each(reader, SPELLINGS)):
            assert isinstance(result, list), text
            assert_same(result[0], TABLE.astype(dtype))


def test_csv_under_a_locale_with_a_decimal_comma(tmp_path):
    make = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", str(tmp_path / "de")]
    if not shutil.which("localedef") or subprocess.call(make, stderr=subprocess.DEVNULL) != 0:
        pytest.skip("no German locale can be built")
    german = dict(os.environ, LOCPATH=str(tmp_path), LC_ALL="de")
    assert_same(array("1.5,0.33333334\n", env=german), np.array([[1.5, 1 / 3]], "f4"))


@pytest.mark.parametrize(
    ("text", "want", "dtype"),
    [
        ("7", [[7]], "i4"),
        ("value\n1\n2\n", [[1], [2]], "i4"),
        ("2147483647,-2147483648", [[2147483647, -2147483648]], "i4"),
        ("16777217.0,1.0", [[16777217, 1]], "i4"),
        ("True,False", [[1, 0]], "i4"),
        (
            "nan,Inf,-infinity,1e-45,3.4028235e38",
            [[np.nan, np.inf, -np.inf, 1e-45, 3.4028235e38]],
            "f4",
        ),
        ("1.234,0.100000001", [[1.234, 0.1]], "f4"),
        ("sep=;\nvalue\n1,5\n2\n", [[1.5], [2]], "f4"),
        ("sep=,\ntitle\n1,5\n", [[1, 5]], "i4"),
        ("1,234;0.5", [[1234, 0.5]], "f4"),
    ],
)
def test_csv_types(text, want, dtype):
    assert_same(array(text), np.array(want, dtype))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "no row of numbers"),
        (b"PK\3\4....", r"\.npz"),
        (b"P5 1 1 255\n\0", "an image"),
        (b"\1\2\0\3", "not text"),
        (npy(np.array([0, 0.1])), "float64 value 0.1.* at index 1 would change as float32"),
        (npy(np.array([1e300])), "float64 value 1.*e.300"),
        (npy(np.array([1 << 31])), "int64 value 2147483648 .*int32"),
        (npy(np.array([(1 << 64) - 1], "u8")), "uint64 value 18446744073709551615"),
        (npy(np.zeros(1, "c8")), "complex64 arrays"),
        (npy(np.zeros(1, "U3")), "string arrays"),
        (npy(np.zeros(1, "M8[s]")), "datetime64 arrays"),
        (npy(np.zeros(1, "O")), "object arrays"),
        (npy(np.zeros(1, "i4,f4")), "structured arrays"),
        (npy(np.zeros(1)) * 2, "just one array"),
        (npy_of_shape("(65536, 65536)"), r"\(65536, 65536\).*2147483647"),
        (npy_of_shape("(4294967296, 4294967296)"), "2147483647"),
        (npy_of_shape("(2000000000,)"), "truncated"),
        (npy_of_shape("(-1,)"), "header is damaged"),
        (npy_of_shape("(" + "1," * 65 + ")", bytes(4)), "header is damaged"),
        ("x,y\n", "no row of numbers"),
        ("1,2\n\n3\n", "line 3 has 1 values, but line 1 has 2"),
        ("1,2\r\n3,x\r\n", "line 2: 'x' is not a number"),
        ("1,2O,3\n4,5,6\n", "line 1: '2O'"),
        ("x,2,3\n4,5,6\n", "line 1: 'x'"),
        ("1O\n2\n", "line 1: '1O'"),
        ("NA,NA\n1,2\n", "line 1: 'NA'"),
        ("1\n#N/A\n2\n", "line 2: '#N/A'"),
        ("1,,3\n", "line 1: a cell is empty"),
        ('v\n1\n""\n2\n', "line 3: a cell is empty"),
        ("v\nabout 1.5\n2\n", "line 2: 'about 1.5' may be a title or a row"),
        ("v\n\uff11\n2\n", "line 2: '\uff11' is not a number"),
        ("0x10", "'0x10'"),
        ("1e999", "'1e999'"),
        ("1e-999", "'1e-999'"),
        ("1;1,234\n", "line 1: '1,234' may be a fraction or thousands"),
        ("1;2\n3;1.234\n", "line 2: '1.234' may be a fraction or thousands"),
        ("1,5;2.5\n", "'2.5' is not a number with a decimal comma"),
        ("value\n1,5\n2,25\n", "line 2: '1,5' .*one number or two"),
        ("1\n2,5\n", "line 2: '2,5' has a comma"),
        (",a,b\n0,5,6\n1,7,8\n", "line 1: ',a,b' .*row labels"),
        ("1\n2147483649\n", "line 2: '2147483649' is outside int32"),
        ("0.5\n0.123456789012\n", "line 2: '0.123456789012' would change as float32"),
        ("0.5,16777217", "'16777217' would change"),
        (b"1,\xff" + b"9" * 500, r"'\ufffd9{39}\.\.\.'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, message):
    with pytest.raises(RefusedError, match=message):
        read("array", content)


def test_float64_refuses_integers_that_it_would_round():
    with pytest.raises(RefusedError, match="int64 value 9007199254740993"):
        read("numbers", npy(np.array([(1 << 53) + 1])))
