"""The library against rule.py, on seeded random settings."""

import numpy as np
import pytest
from rule import expected_lists
from support import DRIVER, compactor, put, same

CASES = {"none": 400, "gpusim": 8}.get(DRIVER, 100)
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
        "threads": dice.randint(1, 4),
        "simd": "none",
    }
    settings = {name: value for name, value in offers.items() if dice.random_sample() < 0.3}
    settings.update(format=format, coords=dice.pick(["xy", "index", "none"]))
    if dice.random_sample() < 0.6:
        settings["reference"] = dice.pick(["previous", "average", "image"])
    if settings.get("reference") == "image":
        settings["reference_image"] = dice.samples(shape, dtype)
    return [dice.samples(shape, dtype) for _ in range(4)], settings


def check(points, index, values, settings):
    count = min(len(index), settings.get("capacity", len(index)))
    assert (len(points), points.total, points.truncated) == (count, len(index), count < len(index))
    assert points.values.dtype == values.dtype
    same(points.values, values[:count])
    if settings["coords"] == "xy":
        same(points.x, index[:count] % points.width)
        same(points.y, index[:count] // points.width)
    elif settings["coords"] == "index":
        same(points.coords, index[:count])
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
        for i, (index, values) in enumerate(expected_lists(frames, settings)):
            try:
                check(job.compact(put(frames[i], side)), index, values, settings)
            except AssertionError as error:
                pytest.fail(f"seed {seed}, frame {i}, {settings}: {error}")
            kept += len(index) > 0
    assert kept > CASES
