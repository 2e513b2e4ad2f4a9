"""compact() keeps its last job, and nothing but the speed may show it."""

import os
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nonzero
import numpy as np
import pytest
from support import compact, driver, needs_stand_in, put, same, sparse


@needs_stand_in
def test_a_repeated_call_loads_no_kernels(side):
    compact(put(sparse((9, 9)), side), min=5, roi=(0, 0, 9, 9))
    loads = driver().stand_in_calls(b"cuModuleLoadData")
    frames = [sparse((9, 9), seed=seed) for seed in range(3)]
    results = [compact(put(frame, side), min=5, roi=(0, 0, 9, 9)) for frame in frames]
    assert driver().stand_in_calls(b"cuModuleLoadData") == loads
    for frame, points in zip(frames, results):
        same(points, frame[frame >= 5])


@needs_stand_in
def test_a_large_job_is_not_kept():
    large = np.zeros((4096, 4096), "int32")
    compact(large[0], mask=large[0])
    live = driver().stand_in_live()
    compact(large)
    assert driver().stand_in_live() == live


def test_no_call_bears_on_the_next(side):
    frame = np.uint8([[0, 3, 9]])
    for _ in range(2):
        same(compact(put(frame, side)), [3, 9])
        same(compact(put(frame, side), min=4), [9])
        same(compact(put(frame.astype("uint16") * 100, side), min=4), [300, 900])
    for scale in (1, 2):
        same(compact(put(frame * scale, side), reference="previous", min=1), [])
    for kept in (3, 9):
        np.save("mask.npy", frame == kept)
        same(compact(put(frame, side), mask="mask.npy"), [kept])
    mask = [[0, 1, 0]]
    same(compact(put(frame, side), mask=mask), [3])


def test_a_preset_is_read_for_each_call(side):
    frame = np.uint8([[0, 3, 9]])
    for least, expected in ((1, [3, 9]), (4, [9])):
        Path("job.conf").write_text(f"min = {least}\n")
        same(compact(put(frame, side), preset_file="job.conf"), expected)
    Path("job.conf").write_text("reference = previous\n")
    for scale in (1, 2):
        same(compact(put(frame * scale, side), preset_file="job.conf"), [])


def test_a_history_rule_on_one_array_gets_a_hint(side):
    with pytest.warns(UserWarning, match="the only frame gave no points"):
        compact(put(sparse((9, 9)), side), reference="adaptive")


def test_a_colour_picture_with_no_format_gets_a_hint():
    picture = sparse((9, 9, 3))
    with pytest.warns(UserWarning) as caught:
        compact(picture, coords="xy", min=300)
        compact(picture, coords="xy", format="RGB")
        compact(picture, coords="index")
    first, second = (str(warning.message) for warning in caught)
    assert "format='RGB'" in first and "no sample" in second


def test_results_of_repeated_calls_share_no_memory():
    frames = [sparse((9, 9), seed=seed) for seed in range(3)]
    results = [compact(frame, coords="index") for frame in frames]
    for frame, points in zip(frames, results):
        same(points, frame[frame != 0])
        same(points.coords, np.flatnonzero(frame))
        assert points.values.flags.owndata and points.coords.flags.owndata


def test_the_array_is_not_kept():
    for _ in range(2):
        frame = sparse((9, 9))
        watch = weakref.ref(frame)
        compact(frame)
        del frame
        assert watch() is None


def test_settings_that_only_compare_equal_are_told_apart():
    compact(sparse((9, 9)), capacity=1)
    with pytest.raises(ValueError, match="capacity"):
        compact(sparse((9, 9)), capacity=True)


def test_each_call_on_the_cpu_gets_its_hints():
    for frame in [sparse((64, 64))] + [np.ones((64, 64), "uint8")] * 2:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            nonzero.compact(frame, backend="cpu", coords="xy")
        assert len(caught) == frame.all()


def test_no_worker_and_no_large_job_on_the_cpu_is_kept():
    nonzero.compact(sparse((9, 9)), backend="cpu")
    assert len(nonzero._compactor._kept) == 1
    for shape, threads in (((9, 9), 2), ((2048, 2048), 1)):
        nonzero.compact(np.zeros(shape, "uint8"), backend="cpu", threads=threads)
        assert not nonzero._compactor._kept


def test_threads_may_make_the_same_call():
    def check(seed):
        frame = sparse((64, 64), seed=seed)
        for _ in range(50):
            same(nonzero.compact(frame, backend="cpu"), frame[frame != 0])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(4)))


def test_a_child_of_fork_makes_its_own_job():
    frame = sparse((9, 9))
    count = len(nonzero.compact(frame, backend="cpu"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about other libraries' threads
        child = os.fork()
    if child == 0:
        try:
            os._exit(len(nonzero.compact(frame, backend="cpu")) != count)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
