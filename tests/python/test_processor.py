"""What Python adds to the processor. tests/streams compares it with the other adapters."""

import gc
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nonzero
import numpy as np
import pytest
from record_spec import sample_record
from support import BACKEND, DRIVER, compact, driver, needs_stand_in, put, run_python, same

RAMP = np.arange(12, dtype="uint8").reshape(3, 4)


def processor(**settings):
    return nonzero.Processor(backend=BACKEND, **settings)


def test_each_change_of_type_restarts_the_reference(side):
    stream = processor(reference="previous", min=5, value="signal")
    frames = [(10, "uint8"), (100, "float32"), (200, "uint8"), (207, "uint8")]
    records = [stream.process(put(np.full((1, 2), *frame), side)) for frame in frames]
    assert [record.points.values.tolist() for record in records] == [[], [], [], [7, 7]]
    same(records[-1].points.coords, [[0, 0], [1, 0]])
    stream.restart()
    assert len(stream.process(put(np.uint8([[1, 1]]), side)).points) == 0
    assert (stream.counters["frames"], stream.counters["points"]) == (5, 2)


def test_stamps():
    stream = processor()
    given = [{}, {"time_ns": -5}, {"frame": 7, "duration_ns": 2, "capture_ns": 3}, {"time_ns": 0}]
    records = [stream.process(RAMP, **stamp) for stamp in given]
    assert [(r.frame, r.time_ns, r.duration_ns, r.capture_ns) for r in records] == [
        (0, None, None, None),
        (1, -5, None, None),
        (7, None, 2, 3),
        (8, 0, None, None),
    ]
    with pytest.raises(TypeError, match=r"time_ns is 0\.5, but must be an integer"):
        stream.process(RAMP, time_ns=0.5)
    with pytest.raises(ValueError, match="frame is -1"):
        stream.process(RAMP, frame=-1)


def test_formats():
    stream, frame = processor(format="BGR", channel="red"), np.uint8([[[1, 2, 3]]])
    same(stream.process(frame).points, [3])
    same(stream.process(frame, format="RGB").points, [1])
    for shapeless in (frame, RAMP[0], RAMP[:0]):
        with pytest.raises(ValueError, match=r"a frame is \(H, W\)"):
            processor().process(shapeless)


def test_copies_are_counted(side):
    stream, frame = processor(), put(np.ones((2, 4, 3), "uint8"), side)
    for view in (frame, frame[:, ::2]):
        assert len(stream.process(view, format="RGB").points) == 2 * view.shape[1]
    assert stream.counters["frames_copied"] >= 1
    if BACKEND == "cpu":
        stream.process(RAMP > 5)
        assert (stream.counters["frames_direct"], stream.counters["frames_copied"]) == (2, 1)


def test_bounds_select_what_they_would_in_each_frames_type():
    stream, tenth = processor(min=0.1), np.float16([[0.1]])  # just under 0.1
    kept = [stream.process(tenth.astype(dtype)).points for dtype in ("f2", "f8", "f2")]
    assert [(len(points), points.values.dtype) for points in kept] == [
        (1, "f2"),
        (0, "f8"),
        (1, "f2"),
    ]
    assert stream.settings["min"] == 0.1


def test_an_update_is_all_or_nothing_and_reads_back():
    stream = processor(blobs=True, min=1, max=2, memory_limit="64M")
    stream.process(RAMP)
    stream.update(min=9, max=10, roi=(0, 1, 4, 2), shapes=True)
    before = stream.settings
    wanted = {"min": 9, "roi": "0,1,4,2", "shapes": True, "memory_limit": 64 << 20, "hue": None}
    assert {name: before[name] for name in wanted} == wanted and before["capacity"] == "auto"
    for refused in ({"roi": (0, 0, 5, 5)}, {"mask": RAMP.T}, {"shift": 9}, {"connectivity": 5}):
        with pytest.raises(ValueError, match=next(iter(refused))):
            stream.update(min=0, **refused)
        assert stream.settings == before
    same(stream.process(RAMP).blobs["sum"], [19])
    stream.update(max=None, shift=None)
    same(stream.process(RAMP).blobs["sum"], [30])


def test_a_value_that_is_in_force_is_no_change():
    stream = processor(reference="previous", shift=1)
    stream.process(RAMP)
    stream.update(shift=1, min=2)
    assert len(stream.process(RAMP + 4).points) == 12


def test_a_setting_for_blobs_needs_them():
    with pytest.raises(TypeError, match="'min_area' is a setting for blobs; pass blobs=True"):
        processor(min_area=2)


def test_a_keyword_that_cannot_act_is_refused_by_every_call():
    stream = processor(blobs=True, reference="local", window=3)
    for need, attempt in [
        ("reference=local", lambda: stream.update(reference="previous", window=5)),
        ("ids", lambda: stream.update(max_step=5)),
        ("rows=false", lambda: nonzero.blobs(RAMP, rows=True, connectivity=4)),
        ("capacity", lambda: nonzero.plan((3, 4), "uint8", overflow="strongest")),
        ("backend=cpu", lambda: nonzero.plan_pair_sum(9, backend="cuda", threads=2)),
    ]:
        with pytest.raises(ValueError, match="needs " + need):
            attempt()
    stream.update(reference="none", window=None, value="sample", follow_exposure=False)


def test_a_table_is_as_it_was_given_whatever_becomes_of_its_array():
    mask = (RAMP > 9).astype("uint8")
    stream = processor(mask=mask)
    mask[:] = RAMP < 3
    for frame in (RAMP, RAMP.astype("uint16")):
        same(stream.process(frame).points, [10, 11])
    same(stream.settings["mask"], RAMP > 9)
    stream.update(mask=mask)
    same(stream.process(RAMP.astype("uint16")).points, [1, 2])
    stream.update(mask=None)
    assert len(stream.process(RAMP).points) == 11 and stream.settings["mask"] is None


@pytest.mark.skipif(BACKEND != "cuda", reason="there is no device")
def test_a_networks_mask_may_come_at_the_same_address():
    mask = put(np.uint8([[[[1, 0]]]]), "device")
    stream = processor(mask=mask, stretch_mask=True, min=8)
    same(stream.process(RAMP).points, [8, 9])
    put(np.uint8([[[[0, 1]]]]), "device")._copy_to(mask)
    stream.update(mask=mask)
    same(stream.process(RAMP).points, [10, 11])


@pytest.mark.parametrize(
    ("format", "shape"), [("BGR", (1, 2, 3)), ("NV12", (3, 2)), (None, (2, 2))]
)
def test_a_background_is_in_the_processors_format(format, shape):
    off = np.full(shape, 50, "uint8")
    on = off.copy()
    on.flat[0] = 150
    stream = processor(format=format, reference="image", reference_image=off, value="signal")
    same(stream.process(on).points, [100])


def test_a_presets_tables_come_and_go_with_it():
    np.save("mask.npy", RAMP % 2)
    Path("job.conf").write_text("min = 6\nmask = mask.npy\n")
    stream = processor(preset_file="job.conf")
    os.remove("mask.npy")
    stream.update(min=8)
    same(stream.process(RAMP).points, [9, 11])
    stream.update(preset_file=None)
    same(stream.process(RAMP).points, [8, 9, 10, 11])


def test_a_table_that_was_given_wins_over_a_later_presets():
    np.save("mask.npy", RAMP % 2)
    Path("job.conf").write_text("mask = mask.npy\n")
    stream = processor(mask=RAMP > 9)
    for preset in ("job.conf", None, "job.conf"):
        stream.update(preset_file=preset)
        same(stream.process(RAMP).points, [10, 11])
    stream.update(mask=None)
    same(stream.process(RAMP).points, [1, 3, 5, 7, 9, 11])


def test_lists_keep_their_stamps():
    (recorded,) = nonzero.read(sample_record(4))
    stream = nonzero.Processor(blobs=True)
    record = stream.process(recorded)
    assert (record.frame, record.time_ns, record.points) == (4, recorded.time_ns, None)
    same(record.blobs["sum"], [recorded.points.values.sum()])
    assert stream.process(recorded.points).frame == 5
    for owner, source in ((stream, record), (processor(), recorded)):
        with pytest.raises(
            ValueError, match="must hold points, and its processor needs blobs=True"
        ):
            owner.process(source)


@pytest.mark.parametrize("keywords", [{"min": 5}, {"format": "BGR"}, {"mask": RAMP}])
def test_a_rule_cannot_act_on_a_list(keywords):
    with pytest.raises(ValueError, match=f"{next(iter(keywords))} acts on frames"):
        nonzero.Processor(blobs=True, **keywords).process(compact(RAMP, coords="xy"))


def test_blobs_applies_a_presets_rule_to_an_array_and_not_to_a_list(side):
    image = np.uint8([[9, 1, 9, 9], [1, 1, 1, 1]])
    Path("job.conf").write_text(f"min = 5\nmin-area = 2\nbackend = {BACKEND}\n")
    same(nonzero.blobs(put(image, side), preset_file="job.conf")["area"], [2])
    same(nonzero.blobs(put(image, side), min=5, labels=True, backend=BACKEND).labels, [0, 1, 1])
    same(
        nonzero.blobs(np.dstack([image] * 3), format="RGB", min=5, backend=BACKEND)["area"], [1, 2]
    )
    points = compact(image, coords="xy")
    same(nonzero.blobs(points, preset_file="job.conf")["area"], [8])
    with pytest.raises(TypeError, match="'min' is not a setting of this call"):
        nonzero.blobs(points, min=5)


def test_blobs_keeps_them_all_unless_a_limit_is_given():
    dots = np.zeros((2, 65534), "uint8").repeat(3, 0)
    dots[::2, ::2] = 1
    Path("job.conf").write_text(f"max-blobs = 65536\nbackend = {BACKEND}\n")
    assert len(nonzero.blobs(dots)) == 3 * 32767
    with pytest.warns(UserWarning, match="raise max-blobs"):
        assert len(nonzero.blobs(dots, preset_file="job.conf")) == 65536


def test_closing_gives_the_last_hint_and_keeps_the_counters():
    with pytest.warns(UserWarning, match="the only frame") as caught, processor(
        reference="previous"
    ) as stream:
        stream.process(RAMP)
    assert caught[0].filename == __file__
    assert stream.counters["frames"] == 1
    with pytest.raises(ValueError, match="closed"):
        stream.process(RAMP)


@needs_stand_in
def test_closing_gives_the_memory_back():
    gc.collect()
    live = driver().stand_in_live()
    with processor() as stream:
        record = stream.process(RAMP)
        assert driver().stand_in_live() > live
    assert driver().stand_in_live() == live
    same(record.points, range(1, 12))


def test_the_back_end():
    stream = nonzero.Processor(memory="managed")  # which asks for CUDA wherever the frames lie
    stream.process(RAMP)
    assert stream.backend.uses_gpu == (BACKEND == "cuda") and BACKEND in stream.backend.name
    if DRIVER == "stand-in":
        assert (stream.backend.fallback, stream.backend.cause) == (None, "")


@needs_stand_in
@pytest.mark.filterwarnings("error")
def test_auto_takes_the_cpu_for_numpy_and_the_gpu_for_what_lies_there():
    stream = nonzero.Processor(reference="previous", value="signal")
    stream.process(RAMP)
    assert stream.backend.fallback == nonzero.Fallback.SLOWER and not stream.backend.uses_gpu
    assert nonzero.Compactor.like(RAMP).fallback == stream.backend.cause
    assert nonzero.plan(RAMP.shape, RAMP.dtype).backend == "cpu"
    same(stream.process(put(RAMP * 2, "device")).points, range(1, 12))
    assert stream.backend.uses_gpu and stream.counters["gpu_fallbacks"] == 0

    masked = nonzero.Compactor.like(RAMP, mask=RAMP, stretch_mask=True)
    masked.set_table("mask", put(np.uint8([[0], [0], [1]]), "device"))
    same(masked.compact(RAMP), range(8, 12))


@needs_stand_in
def test_a_fault_is_a_warning_and_a_typed_fallback():
    program = """if True:
        import os, warnings
        os.environ["NZ_STAND_IN_FAIL"] = "cuLaunchKernel:1+:702"
        import nonzero
        stream = nonzero.Processor(memory="managed")
        with warnings.catch_warnings(record=True) as caught:
            print(stream.process([[0, 7]]).points.values, stream.backend.fallback)
        assert str(caught.pop().message) == stream.backend.cause + "; going on with the CPU"
    """
    assert run_python(program) == "[7] Fallback.FAULT\n"


def test_threads_share_a_processor():
    stream = processor()
    with ThreadPoolExecutor(4) as pool:
        records = list(pool.map(lambda n: stream.process(np.full((1, n), n)), range(1, 41)))
    for n, record in enumerate(records, 1):
        same(record.points, [n] * n)
    assert sorted(record.frame for record in records) == list(range(40))


@pytest.mark.skipif(BACKEND != "cpu", reason="the other drivers do not expect a fork")
def test_a_forked_child_is_told_rather_than_hung():
    stream = processor(threads=2)
    stream.process(RAMP)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about other threads
        child = os.fork()
    if child == 0:
        status = 1
        try:
            with pytest.raises(nonzero.Error, match="fork"):
                stream.process(RAMP)
            del stream
            status = len(processor().process(RAMP).points) != 11
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
