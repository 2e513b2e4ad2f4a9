"""nonzero pairsum and nonzero lattice."""

import io
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import BACKEND, command_line, refusal, rows, run

LAW = ["--scale", "2", "--offset", "0.5", "--power", "1.5"]
NEAR = ["--tolerance", "0.2"]
SCORE = [*NEAR, "-o", "-"]


def direct_rows(points):
    points = points.astype("f8")
    return (2 / (0.5 + np.linalg.norm(points[:, None] - points, axis=2)) ** 1.5).sum(axis=1)


def direct_scores(points, matrices, tolerance):
    mapped = matrices.astype("f8") @ points.astype("f8").T
    return (np.linalg.norm(mapped - np.rint(mapped), axis=1) < tolerance).sum(axis=1)


@pytest.fixture
def inputs():
    random = np.random.RandomState(1)
    points, matrices = 9 * random.rand(50, 3), random.randn(20, 3, 3)
    np.save("p.npy", points)
    np.save("m.npy", matrices)
    return points, matrices


@pytest.mark.parametrize("dtype, columns", [("f4", 2), ("f8", 3), (">f8", 3), ("i8", 2)])
def test_pairsum_prints_the_sum_and_saves_the_rows(inputs, dtype, columns):
    points = inputs[0][:, :columns].astype(dtype)
    np.save("p.npy", np.asfortranarray(points) if dtype == "f8" else points)
    printed = run("pairsum", "p.npy", *LAW, "-o", "rows.npy").stdout
    assert float(printed) == pytest.approx(direct_rows(points).sum(), rel=1e-6)
    np.testing.assert_allclose(np.load("rows.npy"), direct_rows(points), rtol=1e-6)


def test_pairsum_reads_csv_and_prints_rows():
    law = ["--scale=6", "--offset=1", "--power=-4"]
    text = run("pairsum", "-", *law, "-o", "-", input=b"x,y\n0,0\n3,4\n").stdout
    assert text == "point,sum\n0,7782.0\n1,7782.0\n"


def test_a_list_gives_its_places(inputs):
    image = np.uint8([[0, 9, 0, 0], [0, 0, 0, 200], [7, 0, 0, 0]])
    np.save("image.npy", image)
    places = np.argwhere(image)[:, ::-1]
    listed = run("compact", "image.npy", "--coords", "xy", "-o", "-").stdout.encode()
    total = run("pairsum", "-", *LAW, input=listed).stdout
    assert float(total) == pytest.approx(direct_rows(places).sum(), rel=1e-6)

    Path("image.pgm").write_bytes(b"P5 4 3 255\n" + image.tobytes())
    run("replay", "image.pgm", "--blobs", "-o", "blobs.csv")
    np.save("m.npy", [np.diag([1 / 3, 1, 0]), np.diag([1, 1 / 3, 0])])
    assert rows(run("lattice", "blobs.csv", "m.npy", *SCORE).stdout) == [(0, 2), (1, 1)]


def test_a_list_is_not_mistaken_for_points_in_3d():
    assert "--coords xy" in refusal("pairsum", "-", *LAW, input=b"frame,index,value\n0,4,1\n")
    two_frames = b"frame,x,y,value\n0,1,1,9\n1,2,2,9\n"
    assert "frames 0 and 1" in refusal("pairsum", "-", *LAW, input=two_frames)


def test_lattice_writes_each_format(inputs):
    expected = direct_scores(*inputs, 0.2)
    assert rows(run("lattice", "p.npy", "m.npy", *SCORE).stdout) == list(enumerate(expected))
    np.savetxt("m.csv", inputs[1].reshape(-1, 9), delimiter=",")
    summary = run("lattice", "p.npy", "m.csv", *NEAR, "-o", "s.npy").stderr
    assert np.load("s.npy").tolist() == expected.tolist()
    assert f"matrix {expected.argmax()}, with {expected.max()}" in summary
    np.save("one.npy", inputs[1][0])
    run("lattice", "p.npy", "one.npy", *NEAR, "-o", "s.jsonl")
    assert json.loads(Path("s.jsonl").read_text()) == {"matrix": 0, "score": expected[0]}


def test_the_known_answer():
    rotation = pytest.importorskip("scipy.spatial.transform").Rotation
    turns = rotation.random(10, random_state=42).as_matrix()
    grid = np.mgrid[-3:4, -3:4, -3:4].reshape(3, -1).T
    np.save("p.npy", np.concatenate([grid @ turn.T / 10.13 for turn in turns]))
    np.save("m.npy", 10.13 * turns.transpose(0, 2, 1))
    text = run("lattice", "p.npy", "m.npy", "--tolerance", "0.01", "-o", "-").stdout
    assert [score for _, score in rows(text)] == [352] * 10


def test_matrices_beyond_the_first_slice(inputs):
    matrices = np.random.RandomState(2).randn(70000, 3, 3).astype("f4")
    np.save("p.npy", inputs[0][:2])
    np.save("m.npy", matrices)
    run("lattice", "p.npy", "m.npy", *NEAR, "-o", "s.npy")
    np.testing.assert_array_equal(np.load("s.npy"), direct_scores(inputs[0][:2], matrices, 0.2))
    matrices[69000, 1, 1] = np.nan
    piped = io.BytesIO()
    np.save(piped, matrices)
    assert "matrix 69000 " in refusal("lattice", "p.npy", "-", *SCORE, input=piped.getvalue())


def test_nothing_in_gives_nothing_out(inputs):
    np.save("none.npy", np.zeros((0, 3)))
    np.save("no_matrices.npy", np.zeros((0, 3, 3)))
    assert float(run("pairsum", "none.npy", *LAW, "-o", "rows.npy").stdout) == 0
    assert np.load("rows.npy").shape == (0,)
    assert run("lattice", "p.npy", "no_matrices.npy", *SCORE).stdout == "matrix,score\n"


@pytest.mark.parametrize(
    "words, status, cause",
    [
        (["pairsum", "m.npy", *LAW], 1, "m.npy: the shape is (20, 3, 3)"),
        (["pairsum", "nan.npy", *LAW], 1, "nan.npy: point 0"),
        (["pairsum", "p.npy", "--scale", "1", "--power", "1", "--offset", "0"], 1, "infinite"),
        (["pairsum", "p.npy", *LAW, "--memory-limit", "100"], 1, "memory-limit"),
        (["pairsum", "p.npy", *LAW, "--threads", "many"], 2, "threads"),
        (["pairsum", "p.npy", *LAW, "-o", "p.npy"], 1, "input"),
        (["lattice", "p.npy", "p.npy", *SCORE], 1, "(N, 3, 3)"),
        (["lattice", "p.npy", "m.npy", "-o", "-", "--tolerance", "0"], 2, "above 0"),
        (["lattice", "p.npy", "m.npy", *NEAR, "-o", "s.txt"], 2, ".npy"),
        (["lattice", "p.npy", "m.npy", *NEAR, "-o", "no/s.npy"], 1, "no/s.npy"),
        (["lattice", "-", "-", *SCORE], 2, "standard input"),
    ],
)
def test_refusals(inputs, words, status, cause):
    np.save("nan.npy", [[np.nan, 0]])
    assert cause in refusal(*words, status=status)
    np.testing.assert_array_equal(np.load("p.npy"), inputs[0])


@pytest.mark.skipif(BACKEND != "cpu", reason="the library's tests cancel on CUDA")
def test_an_interrupt_leaves_the_earlier_output():
    np.save("p.npy", np.random.RandomState(3).rand(1000000, 2).astype("f4"))
    Path("rows.csv").write_text("earlier")
    reader, terminal = os.openpty()
    words = command_line("pairsum", "p.npy", *LAW, "--threads=1", "-o", "rows.csv")
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(words, stderr=terminal, env=environment) as process:
        os.close(terminal)
        try:
            assert b"%" in os.read(reader, 4096)  # the bar shows that the work has begun
        finally:
            process.send_signal(signal.SIGINT)
    os.close(reader)
    assert process.returncode == 1
    assert Path("rows.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y\n1,0,0\n2,3,4\n",
        "x,y,value\n0,0,9\n3,4,200\n",
        "y,x\n0,0\n4,3\n",
        "Spots of run A\n\nvalue;X;Y\n9;0;0\n200;3;4\n",
        "z,note,y,x\n0,1,0,0\n4,2,0,3\n",
    ],
)
def test_columns_go_by_their_headings(text):
    law = ["--scale=6", "--offset=1", "--power=1"]
    assert float(run("pairsum", "-", *law, input=text.encode()).stdout) == pytest.approx(14)


def test_x_is_x_wherever_it_stands():
    Path("halve_x.csv").write_text("0.5,0,0,0,1,0,0,0,1\n")
    words = ["lattice", "-", "halve_x.csv", "--tolerance=0.1", "--format=jsonl", "-o", "-"]
    assert run(*words, input=b"y,x\n1,2\n").stdout == '{"matrix":0,"score":1}\n'
