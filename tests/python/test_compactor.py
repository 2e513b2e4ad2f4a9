"""Settings, tables, plans and counters."""

import os
import shutil
from pathlib import Path

import nonzero
import numpy as np
import pytest
from support import (
    BACKEND,
    ROOT,
    compact,
    compactor,
    device_allocations,
    needs_stand_in,
    put,
    run_python,
    same,
    sparse,
)

RAMP = np.arange(12, dtype="uint8").reshape(3, 4)


def test_values_of_any_python_type():
    same(compact(RAMP, min=np.float32(9.5), invert=np.bool_(False), capacity=1e3), [10, 11])
    same(compact(RAMP, roi=np.array([1, 1, 2, 1]), min=None, memory_limit="1M"), [5, 6])
    same(compact(RAMP, roi="1,1,2,1", max=float("inf"), threads="auto"), [5, 6])


@pytest.mark.parametrize(
    ("settings", "kind", "complaint"),
    [
        ({"capasity": 1}, TypeError, "did you mean 'capacity'"),
        ({"min": (1, 2)}, TypeError, "min is"),
        ({"min": 3, "max": 2}, ValueError, "above max"),
        ({"min": float("nan")}, ValueError, "min"),
        ({"min": "1\0 2"}, ValueError, "null"),
        ({"capacity": 2**64 + 1}, ValueError, "capacity"),
        ({"roi": (0, 0, 9, 9)}, ValueError, "inside the 4x3"),
        ({"hue": (0, 10)}, ValueError, "needs colour"),
        ({"mask": RAMP.T}, ValueError, r"needs \(3, 4\)"),
        ({"min_map": RAMP / 10}, ValueError, "min_map is float64"),
        ({"mask": "mask.png"}, ValueError, "pass the array as mask="),
        ({"preset_file": "absent.conf"}, OSError, "absent.conf"),
        ({"window": 9}, ValueError, "window=9 needs reference=local"),
        ({"reference": "adaptive", "adapt_rate": 0.5}, ValueError, "needs reference=average"),
        ({"value": "signal"}, ValueError, "value=signal needs reference"),
        ({"stretch_mask": True}, ValueError, "stretch_mask=true needs mask"),
        ({"colorimetry": "bt709"}, ValueError, "only on YUV"),
        ({"frame_slots": 2}, TypeError, "'frame_slots' is not a setting of this call"),
        ({"record_reserve": 64}, TypeError, "'record_reserve' is not a setting of this call"),
        ({"list_slots": 2}, TypeError, "'list_slots' is not a setting of this call"),
        ({"memory_limit": 100}, ValueError, "the plan needs"),
    ],
)
def test_refusals(side, settings, kind, complaint):
    with pytest.raises(kind, match=complaint):
        compact(put(RAMP, side), **settings)


def test_another_shape_or_type_is_refused(side):
    job = compactor(put(RAMP, side))
    for other in (RAMP.T, RAMP.astype("uint16")):
        with pytest.raises(ValueError, match=r"compactor is for \(3, 4\) uint8"):
            job.compact(put(other, side))


def test_live_updates_apply_together_or_not_at_all(side):
    ramp = put(RAMP, side)
    job = compactor(ramp, min=1, max=2)
    job.update(min=9, max=10)
    with pytest.raises(ValueError, match="inside"):
        job.update(min=0, roi=(0, 0, 5, 5))
    with pytest.raises(
        TypeError, match="takes min, max, sigma, invert, classes, hue, saturation, roi"
    ):
        job.update(capacity=3)
    same(job.compact(ramp), [9, 10])
    job.update(max=None)
    same(job.compact(ramp), [9, 10, 11])


def test_restart_forgets_the_reference(side):
    job = compactor(put(RAMP, side), reference="previous")
    assert [len(job.compact(put(RAMP + i, side))) for i in range(2)] == [0, 12]
    job.restart()
    assert len(job.compact(put(RAMP, side))) == 0


def test_signals_are_not_squeezed_into_a_narrow_type():
    backdrop = {"reference": "image", "reference_image": np.int8([-100])}
    same(compact(np.int8([100]), value="signal", **backdrop), [200])


def test_tables_can_be_replaced(side):
    job = compactor(RAMP, mask=put(RAMP > 9, side))
    same(job.compact(RAMP), [10, 11])
    job.set_table("mask", put(RAMP[::-1] < 3, side)[::-1])
    same(job.compact(RAMP), [1, 2])
    with pytest.raises(ValueError, match="no min-map"):
        job.set_table("min_map", RAMP)


def test_a_mask_may_be_of_any_type():
    same(compact(RAMP, mask=(RAMP > 9) * 1e-300), [10, 11])


def test_presets_and_their_tables():
    os.mkdir("job")
    np.save("job/mask.npy", RAMP % 2)
    Path("job/a.conf").write_text("min = 6\nmask = mask.npy\n")
    Path("job/b.conf").write_text("mask = mask.png\n")
    same(compact(RAMP, preset_file=Path("job/a.conf")), [7, 9, 11])
    same(compact(RAMP, preset_file="job/a.conf", min=10), [11])
    same(compact(RAMP, preset_file="job/b.conf", mask=RAMP == 4), [4])
    with pytest.raises(ValueError, match=r"mask\.png"):
        compact(RAMP, preset_file="job/b.conf")


def test_a_shipped_preset():
    off = np.full((2, 3, 3), 50, "uint8")
    on = off.copy()
    on[1, 2] = (50, 50, 150)
    preset = ROOT / "config" / "laser-line.conf"
    points = compact(on, format="BGR", preset_file=preset, reference_image=off)
    assert (points.coords.tolist(), points.values.tolist(), points.signals) == ([[2, 1]], [100], 1)


def test_the_package_alone_has_every_preset():
    shutil.copytree(os.path.dirname(nonzero.__file__), "site/nonzero")
    names = sorted(path.stem for path in (ROOT / "config").glob("*.conf"))
    assert "moving-objects" in names
    program = """if True:
        import os, sys
        sys.path.insert(0, "site")
        import nonzero
        assert os.path.abspath(nonzero.__file__).startswith(os.getcwd())
        for preset in {}:
            settings = nonzero.Processor(blobs=True, preset_file=preset).settings
            print(sorted(dict(settings, preset_file="").items()))
    """
    paths = [str(ROOT / "config" / f"{name}.conf") for name in names]
    assert run_python(program.format(names)) == run_python(program.format(paths))
    assert nonzero.Processor(preset_file="moving-objects").settings["reference"] == "adaptive"
    with pytest.raises(OSError, match="moving-objects"):
        compact(RAMP, preset_file="moving")


def test_colorimetry_holds_for_a_preset_and_a_background():
    frame = np.uint8([[100, 100], [100, 100], [90, 200]])
    Path("job.conf").write_text("colorimetry = bt709\n")
    rule = {"format": "NV12", "channel": "red"}
    same(compact(frame, **rule), [213] * 4)
    for choice in ({"colorimetry": "bt709"}, {"preset_file": "job.conf"}):
        same(compact(frame, **rule, **choice), [227] * 4)
        assert not len(compact(frame, reference="image", reference_image=frame, **rule, **choice))


def test_lists_are_lent_only_on_the_device():
    with pytest.raises(TypeError, match="'list_slots' is not a setting of this call"):
        compactor(RAMP, list_slots=3)


def test_the_plan_is_what_is_taken(side):
    settings = {"device": side == "device", "backend": BACKEND, "coords": "xy", "capacity": 10}
    plan = nonzero.plan((3, 4), "uint8", **settings)
    job = nonzero.Compactor((3, 4), "uint8", memory_limit=plan.total_bytes, **settings)
    assert job.plan == plan
    assert job.backend.startswith(plan.backend) and plan.backend == BACKEND
    with pytest.raises(ValueError, match="list slots"):
        nonzero.Compactor((3, 4), "uint8", memory_limit=plan.total_bytes - 1, **settings)
    job.compact(put(RAMP, side))
    job.compact(put(RAMP // 9, side))
    counters = job.counters
    assert (counters["frames"], counters["points"], counters["truncated"]) == (2, 13, 1)
    assert counters["points_lost"] == 1
    assert (counters["arena_bytes"], counters["extra_bytes"]) == (plan.total_bytes, 0)


@needs_stand_in
def test_a_loop_allocates_nothing_on_the_device(side):
    frames = [put(np.arange(3000) < count, side) for count in (0, 1, 3000, 40, 3000, 2999)]
    job = compactor(frames[0], coords="index")
    before = device_allocations()
    assert before > 0
    for frame in frames:
        job.compact(frame)
    for frame in frames:
        points = job.compact(frame)
    assert (len(points), device_allocations()) == (2999, before)


@pytest.mark.skipif(BACKEND != "cpu", reason="the other drivers do not expect a fork")
def test_a_forked_child_is_told_rather_than_hung():
    job = compactor(RAMP, threads=2)
    child = os.fork()
    if child == 0:
        status = 1
        try:
            with pytest.raises(nonzero.Error, match="fork"):
                job.compact(RAMP)
            del job
            status = len(compact(RAMP)) != 11
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def test_a_networks_mask_is_replaced_for_each_frame(side):
    frame = np.arange(24, dtype="uint8").reshape(4, 6)
    job = compactor(put(frame, side), mask=np.ones((1, 1)), stretch_mask=True, min=0)
    for seed, (size, dtype) in enumerate([((2, 3), "bool"), ((1, 1, 4, 2), "float32")] * 2):
        mask = sparse(size, dtype, seed, density=0.6)
        job.set_table("mask", put(mask, side if seed < 2 else "host"))
        whole = mask.reshape(size[-2:]).repeat(4 // size[-2], 0).repeat(6 // size[-1], 1)
        same(job.compact(put(frame, side)), frame[whole != 0])
    with pytest.raises(ValueError, match="one picture"):
        job.set_table("mask", np.ones((2, 2, 3)))
    with pytest.raises(ValueError, match="stretch_mask=True"):
        compactor(frame, mask=np.ones((2, 3)))


@needs_stand_in
def test_measured_rules_and_new_masks_allocate_nothing_on_the_device():
    frame, mask = put(sparse((40, 64)), "device"), put(sparse((5, 8)), "device")
    rule = {"reference": "local", "sigma": 0.1, "capacity": 9, "overflow": "strongest"}
    job = compactor(frame, mask=mask, stretch_mask=True, **rule)
    before = device_allocations()
    for table in (mask, sparse((9, 9)), sparse((40, 64))):
        job.set_table("mask", table)
        assert job.compact(frame).truncated
    assert device_allocations() == before


def test_hue_is_live():
    frame = np.uint8([[[200, 0, 0], [0, 0, 100]]])
    job = compactor(frame, format="RGB", hue=(0, 10))
    for change, kept in (
        ({"min": 1}, [200]),
        ({"hue": (110, 130)}, [100]),
        ({"hue": None}, [200, 100]),
        ({"min": 2}, [200, 100]),
    ):
        job.update(**change)
        same(job.compact(frame), kept)


def layouts_of(array):
    """The same values at new addresses, with each layout twice running."""
    fixed = array.copy()
    fixed.flags.writeable = False
    for _ in range(2):
        yield array.copy()
    yield fixed
    for make in (
        lambda: np.repeat(array, 2, axis=1)[:, ::2],
        lambda: np.hstack([array, array])[:, : array.shape[1]],
        lambda: array[::-1].copy()[::-1],
        lambda: array.astype(array.dtype.newbyteorder(">")),
    ):
        yield from (make(), make())


@pytest.mark.parametrize("format", [None, "P016_LE"])
def test_arrays_may_change_address_and_layout(format):
    settings = {"format": format, "channel": "max", "min": 30000}
    frames = [sparse((6, 8), "uint16", seed, 1) * 600 for seed in range(11)]
    job = compactor(frames[0], **settings)
    for i, frame in enumerate(frames):
        wanted = compactor(frame, **settings).compact(frame)
        same(job.compact(list(layouts_of(frame))[i]), wanted.values)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "float64"])
def test_masks_may_change_address_and_layout(dtype):
    frame = sparse((6, 8), density=1)
    job = compactor(frame, mask=frame)
    for i in range(11):
        mask = sparse((6, 8), dtype, i)
        job.set_table("mask", list(layouts_of(mask))[i])
        same(job.compact(frame), frame[mask != 0])
