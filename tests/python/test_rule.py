"""The library against rule.py, on seeded random settings."""

import nonzero
import numpy as np
import pytest
from rule import expected_lists
from support import BACKEND, DRIVER, compactor, put, same

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # random settings prompt hints
CASES = {"none": 800, "gpusim": 16}.get(DRIVER, 200)
EDGES = {
    "uint8": [0, 1, 127, 128, 255],
    "uint16": [0, 255, 256, 32767, 32768, 65535],
    "int32": [0, -1, -(2**31), 2**31 - 1, 2**24 + 1],
    "float32": [0, -0.0, np.nan, np.inf, -np.inf, 1e-42, 3e38, -3e38, 0.1],
}


class Dice(np.random.RandomState):
    def pick(self, options):
        return options[self.randint(len(options))]

    def samples(self, shape, dtype):
        plain = self.randint(-40 if dtype.endswith("32") else 0, 120, shape)
        plain = plain / 4 if dtype == "float32" else plain
        edges = self.choice(np.array(EDGES[dtype], dtype), shape)
        return np.where(self.random_sample(shape) < 0.3, edges, plain.astype(dtype))


def random_case(seed):
    dice = Dice(seed)
    height, width = dice.randint(1, 12), dice.randint(1, 150)
    if seed % 16 == 7:  # enough that only some pixels are probed for noise
        height, width = dice.randint(70, 90), dice.pick([256, 299])
    format = dice.pick([None, None, None, "RGB", "BGRA", "xRGB"])
    dtype = "uint8" if format else dice.pick(sorted(EDGES))
    shape = (height, width, len(format)) if format else (height, width)
    x, y = dice.randint(width), dice.randint(height)
    bounds = [0, 0.1, 7, 20.5, -3, 60, 300] + [v for v in EDGES[dtype] if np.isfinite(v)]
    low, high = sorted(dice.pick(bounds) for _ in range(2))
    offers = {
        "min": low,
        "max": high,
        "invert": True,
        "channel": dice.pick(["max", "red", "green", "blue"]) if format else "luma",
        "shift": 0 if dtype == "float32" else dice.randint(8),
        "roi": (x, y, dice.randint(width - x) + 1, dice.randint(height - y) + 1),
        "mask": dice.samples((height, width), dice.pick(sorted(EDGES))),
        "min_map": dice.samples((height, width), dice.pick(sorted(EDGES))),
        "adapt_rate": dice.pick([1, 0.5, 0.3, 2**-16]),
        "polarity": dice.pick(["brighter", "darker"]),
        "value": "signal",
        "capacity": dice.randint(width * height // 2 + 1),
        "overflow": "strongest",
        "sigma": dice.pick([0.01, 0.25, 0.7, 1, 3]),
        "window": dice.pick([3, 5, 17, 63]),
        "threads": dice.randint(1, 4),
        "simd": "none",
    }
    settings = {name: value for name, value in offers.items() if dice.random_sample() < 0.3}
    settings.update(format=format, coords=dice.pick(["xy", "index", "none"]))
    if dice.random_sample() < 0.6:
        small_only = ["local", "adaptive"] * 2 * dtype.startswith("uint")
        settings["reference"] = dice.pick(["previous", "average", "image", *small_only])
    learns = settings.get("reference") in ("previous", "average", "adaptive")
    if learns and dtype.startswith("uint") and seed % 2:
        settings["follow_exposure"] = True
    if "overflow" in settings:
        settings["capacity"] = offers["capacity"] >> dice.randint(4)
    if "mask" in settings and dice.random_sample() < 0.5:
        mask = dice.samples(tuple(dice.randint(1, 30, 2)), dice.pick(sorted(EDGES)))
        settings.update(mask=mask, stretch_mask=True)
    if settings.get("reference") == "image":
        settings["reference_image"] = dice.samples(shape, dtype)
    reference = settings.get("reference")
    acts = {
        "window": reference == "local",
        "adapt_rate": reference == "average",
        "polarity": reference,
        "value": reference,
        "simd": BACKEND == "cpu",
        "threads": BACKEND == "cpu" and "simd" not in settings,
    }
    settings = {name: value for name, value in settings.items() if acts.get(name, True)}
    return [dice.samples(shape, dtype) for _ in range(4)], settings


def check(points, expected, settings):
    index, values, total, bound = expected
    assert (len(points), points.total, points.truncated) == (len(index), total, len(index) < total)
    assert points.bound == (bound if bound is None else np.float32(bound))
    assert points.values.dtype == values.dtype
    same(points.values, values)
    if settings["coords"] == "xy":
        same(points.x, index % points.width)
        same(points.y, index // points.width)
    elif settings["coords"] == "index":
        same(points.coords, index)
    else:
        assert points.coords is None


def test_random_settings(side):
    kept = 0
    for seed in range(CASES):
        frames, settings = random_case(seed)
        given = dict(settings)
        for name in {"mask", "min_map"} & set(settings):
            given[name] = put(settings[name], side if seed % 2 else "host")
        job = compactor(put(frames[0], side), **given)
        for i, expected in enumerate(expected_lists(frames, settings)):
            try:
                check(job.compact(put(frames[i], side)), expected, settings)
            except AssertionError as error:
                pytest.fail(f"seed {seed}, frame {i}, {settings}: {error}")
            kept += expected.total > 0
    assert kept > CASES


def check_frames(frames, side, **settings):
    settings.update(coords="index")
    job = compactor(put(frames[0], side), **settings)
    for frame, expected in zip(frames, expected_lists(frames, settings)):
        check(job.compact(put(frame, side)), expected, settings)
    assert 0 < expected.total < frames[0].size


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_spreads_grow_to_the_top_of_the_type_and_shrink(dtype):
    dice, top = Dice(0), np.iinfo(dtype).max
    count = 20 if DRIVER == "gpusim" else 300
    heights = np.array([0, 1, 2, 9, 84, 85, 86, 127, 128, top // 3, top // 3 + 1, top] * 8)
    frames = [(heights * dice.randint(2, size=(2, 96))).astype(dtype) for _ in range(count)]
    frames += [dice.randint(0, 256, (2, 96)).astype(dtype) for _ in range(count // 4)]
    check_frames(frames, "host", reference="adaptive", value="signal")


@pytest.mark.parametrize("reference", ["previous", "average", "adaptive"])
@pytest.mark.parametrize(("dtype", "top"), [("uint8", 255), ("uint16", 4095), ("uint16", 65535)])
def test_exposure_swings_beyond_clipping_and_the_largest_gain(dtype, top, reference):
    dice = Dice(2)
    scene = dice.uniform(0, top, (40, 150))
    frames = [
        (scene * gain * dice.normal(1, 0.1, scene.shape)).clip(0, top).astype(dtype)
        for gain in (1, 0.6, 1.7, 0.05, 9, 0, 1, 1.02)
    ]
    check_frames(frames, "host", reference=reference, follow_exposure=True, value="signal", min=9)


@pytest.mark.parametrize("window", [3, 13, 15, 17, 63])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_local_means_of_the_largest_sums(dtype, window):
    dice = Dice(window)
    frame = (np.iinfo(dtype).max - dice.randint(9, size=(7, 2104))).astype(dtype)
    check_frames([frame], "host", reference="local", window=window, value="signal")


@pytest.mark.parametrize("noise", [1.3, 2.1, 5, 300])
def test_sigma_counts_standard_deviations_even_of_little_noise(noise):
    frame = np.round(Dice(1).normal(9000, noise, (128, 128))).astype("uint16")
    bound = compactor(frame, sigma=100).compact(frame).bound
    assert (bound - np.median(frame)) / 100 == pytest.approx(np.std(frame), rel=0.06)


def test_blobs_carry_the_bound_of_their_points():
    frame = np.uint8([[10, 20, 15, 49, 50]])
    assert nonzero.blobs(compactor(frame, sigma=1, coords="xy").compact(frame)).bound == 35
