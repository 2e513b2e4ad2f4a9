"""The meaning of the settings, stated in NumPy. It shares no code with the library."""

import numpy as np


def sample_of(frame, format=None, channel="auto", shift=0, **_):
    if format:
        plane = {letter: frame[..., i] for i, letter in enumerate(format)}
        if channel in ("auto", "max"):
            frame = np.maximum(plane["R"], np.maximum(plane["G"], plane["B"]))
        else:
            frame = plane[channel[0].upper()]
    return frame if frame.dtype.kind == "f" else frame >> frame.dtype.type(shift)


def signal_of(sample, reference, polarity):
    is_float = sample.dtype.kind == "f"
    wide = "float32" if is_float else "int64"
    change = sample.astype(wide) - reference.astype(wide)
    change = {"brighter": change, "darker": -change, "both": abs(change)}[polarity]
    largest = (np.finfo if is_float else np.iinfo)(sample.dtype).max
    return np.minimum(np.maximum(change, 0), largest).astype(sample.dtype)


def passes(signal, min=-np.inf, max=np.inf, min_map=None, **_):
    if min == -np.inf and max == np.inf and min_map is None:
        return signal != 0
    if signal.dtype.kind == "f":
        min, max = float(np.float32(min)), float(np.float32(max))
    low = min if min_map is None else np.maximum(min_map.astype("float64"), min)
    return (low <= signal.astype("float64")) & (signal.astype("float64") <= max)


def considered(shape, roi=None, mask=None, **_):
    inside = np.zeros(shape, bool)
    x, y, width, height = roi or (0, 0, shape[1], shape[0])
    inside[y : y + height, x : x + width] = True
    return inside if mask is None else inside & (mask != 0)


class Average:
    """Integers have 16 bits of fraction, as has their rate, and halves round up."""

    def __init__(self, first, rate):
        self.is_float = first.dtype.kind == "f"
        self.rate = np.float32(rate) if self.is_float else round(rate * 65536)
        self.state = first if self.is_float else first.astype(object) * 65536

    def value(self):
        return self.state if self.is_float else (self.state + 32768) // 65536

    def add(self, sample):
        if self.is_float:
            moved = self.state + self.rate * (sample - self.state)
            fallback = np.where(np.isfinite(sample), sample, self.state)
            self.state = np.where(np.isfinite(moved), moved, fallback)
        else:
            gap = sample.astype(object) * 65536 - self.state
            self.state = self.state + (gap * self.rate + 32768) // 65536


def references(samples, settings):
    """Each frame's reference; None for the first of `previous` and `average`."""
    kind = settings["reference"]
    if kind == "image":
        return [sample_of(settings["reference_image"], **settings)] * len(samples)
    if kind == "previous":
        return [None] + samples[:-1]
    average, found = Average(samples[0], settings.get("adapt_rate", 1 / 32)), [None]
    for sample in samples[1:]:
        found.append(average.value())
        average.add(sample)
    return found


def expected_lists(frames, settings):
    """For each frame, the flat indices and the values of all the pixels that are kept."""
    samples = [sample_of(frame, **settings) for frame in frames]
    has_reference = "reference" in settings
    with np.errstate(all="ignore"):
        backdrops = references(samples, settings) if has_reference else samples
        lists = []
        for i, sample in enumerate(samples):
            signal = sample
            if has_reference and backdrops[i] is not None:
                signal = signal_of(sample, backdrops[i], settings.get("polarity", "both"))
            keep = passes(signal, **settings) ^ settings.get("invert", False)
            keep &= considered(sample.shape, **settings) & (backdrops[i] is not None)
            values = signal if settings.get("value") == "signal" else sample
            lists.append((np.flatnonzero(keep), values[keep]))
    return lists
