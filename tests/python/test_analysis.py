"""Blobs, row centroids, pair sums and lattice scores."""

import os
import signal
import threading
import tracemalloc
from functools import partial

import nonzero
import numpy as np
import pytest
from support import BACKEND, DRIVER, compact, needs_stand_in, put, run_python, same

IMAGE = np.uint8([[1, 3, 0, 0, 0], [0, 0, 4, 0, 9], [0, 0, 0, 0, 0]])
LAW = {"scale": 2, "offset": 0.5, "power": 1.5, "backend": BACKEND}


def sources(side):
    image = put(IMAGE, side)
    others = IMAGE.astype(">i8"), IMAGE.T.copy().T, compact(IMAGE.astype(float), coords="xy")
    return (image, compact(image, coords="xy"), compact(image, coords="index"), *others)


def test_blobs(side):
    for source in sources(side):
        assert nonzero.blobs(source).values.tolist() == [
            (11 / 8, 0.5, 1, 1 / 3, 8, 4, 3, 0, 0, 2, 1, 2, 1),
            (4, 1, 4, 1, 9, 9, 1, 4, 1, 4, 1, 4, 1),
        ]


def test_blob_options():
    same(nonzero.blobs(IMAGE, connectivity=4)["area"], [2, 1, 1])
    same(nonzero.blobs(IMAGE, min_area=2)["area"], [3])
    same(nonzero.blobs(IMAGE, max_area=2)["area"], [1])
    with open("blobs.conf", "w") as preset:
        preset.write(f"connectivity = 4\nmax-blobs = 2\nbackend = {BACKEND}\n")
    same(nonzero.blobs(IMAGE, preset_file="blobs.conf")["area"], [2, 1])
    same(nonzero.blobs(IMAGE, preset_file="blobs.conf", connectivity=8)["area"], [3, 1])
    with pytest.warns(UserWarning, match="raise max-blobs"):
        few = nonzero.blobs(IMAGE, max_blobs=1)
    assert (len(few), few.total, few.truncated) == (1, 2, True)
    assert nonzero.blobs(compact(IMAGE, coords="xy", capacity=2)).truncated
    for nothing in (IMAGE * 0, IMAGE[:0], compact(IMAGE * 0, coords="xy")):
        assert list(nonzero.blobs(nothing)) == []
    assert len(nonzero.blobs(IMAGE, min_area=100)) == 0


def test_row_centroids(side):
    for source in sources(side):
        centroids, sums = nonzero.row_centroids(source)
        same(centroids, [0.75, 44 / 13, np.nan])
        same(sums, [4, 13, 0])


def plain_row_sums(points):
    points = points.astype(float)
    return (2 / (0.5 + np.linalg.norm(points[:, None] - points, axis=2)) ** 1.5).sum(1)


@pytest.mark.parametrize("dtype", ["float32", "float64", ">f4", "int64"])
def test_pair_sums(dtype):
    cloud = np.random.RandomState(3).uniform(0, 50, (120, 4)).astype(dtype)
    for points in (cloud[:, :3], cloud[::-2, ::2]):
        rows, heard = np.empty(len(points)), []
        total = nonzero.pair_sum(points, row_sums=rows, progress=heard.append, **LAW)
        np.testing.assert_allclose(rows, plain_row_sums(points), rtol=1e-6)
        assert total == pytest.approx(plain_row_sums(points).sum(), rel=1e-6)
        assert heard == sorted(heard) and heard[-1] == 1


def test_pair_sums_of_lists(side):
    points = compact(put(IMAGE, side), coords="xy")
    wanted = pytest.approx(plain_row_sums(np.argwhere(IMAGE)).sum(), rel=1e-6)
    assert nonzero.pair_sum(points, **LAW) == wanted
    assert nonzero.pair_sum(points.coords, **LAW) == wanted
    assert nonzero.pair_sum(np.empty((0, 3)), **LAW) == 0


def test_lattice_scores():
    random = np.random.RandomState(4)
    points, matrices = random.normal(size=(90, 3)), random.normal(size=(4, 5, 3, 3))
    for given in (matrices, matrices.astype("float32"), matrices.swapaxes(2, 3), matrices[0, 0]):
        mapped = np.matmul(given.astype(float), points.T)
        wanted = (np.linalg.norm(mapped - mapped.round(), axis=-2) < 0.3).sum(-1)
        same(nonzero.lattice_scores(points, given, tolerance=0.3, backend=BACKEND), wanted)
    same(nonzero.lattice_scores(points, matrices[0, :0], tolerance=0.3, backend=BACKEND), [])


@pytest.mark.skipif(DRIVER != "none", reason="the chunks are made in Python")
def test_matrices_are_converted_in_chunks():
    matrices, heard = np.arange(70_000)[:, None, None] * np.eye(3, dtype=int), []
    scores = nonzero.lattice_scores([[0.5, 0, 0]], matrices, tolerance=0.1, progress=heard.append)
    same(scores, np.arange(70_000) % 2 == 0)
    assert heard == sorted(heard) and heard[-1] == 1


@pytest.mark.skipif(DRIVER not in ("none", "stand-in"), reason="the chunks are made in Python")
@pytest.mark.parametrize("leading", [(600_000,), (2, 300_000), (3_000, 200)])
def test_matrices_are_never_copied_whole(side, leading):
    steps = np.arange(600_000).reshape(*leading[::-1], 1, 1) % 7
    order = (*range(len(leading))[::-1], -2, -1)
    matrices = (steps * np.eye(3)).transpose(order)
    given = put(matrices, side)
    tracemalloc.start()
    scores = nonzero.lattice_scores([[0.5, 0, 0]], given, tolerance=0.1, backend="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    same(scores, matrices[..., 0, 0] % 2 == 0)
    assert peak < matrices.nbytes / 3


def test_a_bad_matrix_is_counted_from_the_first():
    matrices = np.ones((70_000, 3, 3), "float16")
    matrices[69_999] = np.nan
    with pytest.raises(ValueError, match="matrix 69999 has"):
        nonzero.lattice_scores([[1, 2, 3]], matrices, tolerance=0.1, backend="cpu")


def test_blobs_serve_as_points():
    found = nonzero.blobs(IMAGE)  # at (1.375, 0.5) and (4, 1)
    wanted = plain_row_sums(np.array([[1.375, 0.5], [4, 1]])).sum()
    assert nonzero.pair_sum(found, **LAW) == pytest.approx(wanted, rel=1e-6)
    matrices = [np.eye(3), np.diag([8, 2, 0])]
    same(nonzero.lattice_scores(found, matrices, tolerance=0.01, backend=BACKEND), [1, 2])


def test_a_result_of_a_truncated_list_says_so():
    points = compact(IMAGE, coords="xy", capacity=2)
    for run in (nonzero.row_centroids, partial(nonzero.pair_sum, **LAW)):
        with pytest.warns(UserWarning, match="truncated list.*2 of 4"):
            run(points)


FALLING_BACK = """
import os, warnings
os.environ["{}"] = "{}"
import nonzero
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    print(round(nonzero.pair_sum([[0, 0], [3, 4]], scale=6, offset=1, power=1), 4))
    print(nonzero.lattice_scores([[1, 2, 3]], [[1, 0, 0]] * 3, tolerance=0.1))
    print(nonzero.compact([0, 7], memory="managed").values)
print(sum(str(warning.message).endswith("; going on with the CPU") for warning in caught))
"""


@needs_stand_in
def test_a_fallback_to_the_cpu_is_a_warning():
    full = FALLING_BACK.format("NZ_STAND_IN_FAIL", "cuModuleLoadData:1+:2")
    assert run_python(full).split() == ["14.0", "1", "[7]", "3"]
    assert run_python(FALLING_BACK.format("NZ_STAND_IN_DEVICE", "nano")).split()[-1] == "0"


def test_a_machine_with_no_driver_gets_no_warning():
    stream = nonzero.Processor()
    stream.process(IMAGE)
    if stream.backend.fallback != nonzero.Fallback.NO_DRIVER:
        pytest.skip("there is a driver, or this build has no kernels")
    assert run_python(FALLING_BACK.format("UNUSED", "")).split() == ["14.0", "1", "[7]", "0"]


def test_a_plan_is_the_least_memory_limit_that_works():
    cloud, where = np.ones((50, 3)), {"backend": BACKEND}
    jobs = [
        (nonzero.plan_blobs(IMAGE.shape, 4, min_area=2), partial(nonzero.blobs, IMAGE, min_area=2)),
        (nonzero.plan_pair_sum(50, **where), partial(nonzero.pair_sum, cloud, **LAW)),
        (
            nonzero.plan_lattice_scores(50, **where),
            partial(nonzero.lattice_scores, cloud, np.eye(3), tolerance=0.1, **where),
        ),
    ]
    for plan, run in jobs:
        assert plan.total_bytes == sum(item.copies * item.bytes_each for item in plan.items)
        run(memory_limit=plan.total_bytes)
        with pytest.raises(ValueError, match="the plan needs"):
            run(memory_limit=plan.total_bytes - 1)
    assert nonzero.plan_blobs((1080, 1920), max_blobs=0).total_bytes == 16 * 960 * 1080 + 32
    assert nonzero.plan_pair_sum(10**9, **where).backend == BACKEND


@pytest.mark.skipif(DRIVER != "none", reason="one launch takes minutes in a simulator")
@pytest.mark.parametrize("how", ["signal", "exception"])
def test_a_long_run_can_be_stopped(how):
    def stop(fraction):
        if how == "exception":
            raise KeyboardInterrupt
        os.kill(os.getpid(), signal.SIGINT)

    # Either run would take hours, and so fail by CTest's timeout.
    points = np.random.RandomState(5).uniform(0, 9, (3_000_000, 3))
    matrices, threads = points.reshape(-1, 3, 3), threading.active_count()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        nonzero.pair_sum(points, progress=stop, threads=1, **LAW)
    with pytest.raises(KeyboardInterrupt):
        nonzero.lattice_scores(points, matrices, tolerance=0.1, progress=stop, backend="cpu")
    signal.signal(signal.SIGINT, previous)
    assert threading.active_count() == threads


def test_refusals():
    cloud, unit = np.ones((4, 3)), np.eye(3)
    attempts = [
        ("coords='xy'", lambda: nonzero.blobs(compact(IMAGE))),
        (r"\(H, W\)", lambda: nonzero.blobs(np.ones((2, 2, 3)))),
        ("4 or 8", lambda: nonzero.blobs(IMAGE, connectivity=6)),
        ("4 or 8", lambda: nonzero.blobs(IMAGE[:0], connectivity=6)),
        (r"\(H, W\)", lambda: nonzero.plan_blobs((2, 2, 3))),
        ("count is -1", lambda: nonzero.plan_pair_sum(-1)),
        ("min-area is -1", lambda: nonzero.blobs(IMAGE, min_area=-1)),
        (r"\(N, 2\)", lambda: nonzero.pair_sum(cloud.T, **LAW)),
        ("finite", lambda: nonzero.pair_sum(cloud * np.nan, **LAW)),
        (r"empty\(4\)", lambda: nonzero.pair_sum(cloud, row_sums=np.empty(3), **LAW)),
        ("the plan needs", lambda: nonzero.pair_sum(cloud, memory_limit=1, **LAW)),
        ("3, 3", lambda: nonzero.lattice_scores(cloud, cloud, tolerance=0.1)),
        ("tolerance", lambda: nonzero.lattice_scores(cloud, unit, tolerance=-1)),
    ]
    for complaint, attempt in attempts:
        with pytest.raises(ValueError, match=complaint):
            attempt()
