"""The meaning of the settings, stated in NumPy. It shares no code with the library."""

from typing import NamedTuple, Optional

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


def local_mean(sample, window):
    height, width = sample.shape
    padded = np.pad(sample.astype("int64"), window // 2, "edge")
    rows = sum(padded[y : y + height] for y in range(window))
    return np.floor(sum(rows[:, x : x + width] for x in range(window)) / window**2 + 0.5)


def exposure_of(sample, reference, shift):
    """The gain, in 4,096ths, and the levels from which a sample is lit and may have clipped."""
    height, width = sample.shape
    spacing = next((n for n in (16, 8, 4, 2) if (height // n) * (width // n) >= 256), 1)
    unit, ratios = (np.iinfo(sample.dtype).max + 1) // 2, []
    probes = [plane[::spacing, ::spacing].ravel().tolist() for plane in (sample, reference)]
    brightest = sorted(map(max, *probes))[-1 - len(probes[0]) // 64] << shift
    bits = next(n for n in (8, 10, 12, 14, 16) if brightest < 2**n)
    lit = (23 >> shift) + 1
    clipping = max(lit, 230 << (bits - 8) >> shift)
    is_unsure = int(clipping < 230 * unit // 128 >> shift)
    for new, old in zip(*probes):
        less, more = sorted((new, old))
        part = (less * unit + more // 2) // more if more else unit
        weight = is_unsure if more >= clipping else 8 if less >= lit else 1
        ratios += [part / unit if old < new else unit / max(part, 1)] * weight
    gain = min(int(lower_median(np.array(ratios)) * 4096 + 0.5), 32767) if ratios else 4096
    return gain, lit, clipping


def compared(sample, reference, settings):
    """The sample at the reference's exposure."""
    if not settings.get("follow_exposure"):
        return sample
    top, reference = np.iinfo(sample.dtype).max, reference.astype("int64")
    gain, lit, clipping = exposure_of(sample, reference, settings.get("shift", 0))
    scaled = (sample.astype("int64") * gain + 2048) // 4096
    least = np.where((sample < lit) | (sample >= clipping), np.minimum(sample, reference), 0)
    most = np.where((sample < lit) | (reference >= clipping), np.maximum(sample, reference), top)
    return np.clip(scaled, least, most).astype(sample.dtype)


def levels_and_spreads(samples, settings):
    """What reference=adaptive has learnt before each frame but the first."""
    level, spread = samples[0].astype("int64"), np.ones(samples[0].shape, "int64")
    for sample in samples[1:]:
        yield level, spread
        distance = abs(compared(sample, level, settings) - level)
        target = np.clip(3 * distance, 1, np.iinfo(sample.dtype).max)
        level, spread = level + np.sign(sample - level), spread + np.sign(target - spread)


def lower_median(numbers):
    return np.sort(numbers)[(len(numbers) - 1) // 2] if len(numbers) else numbers.dtype.type(0)


def fine_median(distances):
    """In 256ths, with each whole distance spread evenly over what rounds to it."""
    if not len(distances):
        return 0
    whole = int(lower_median(distances))
    below, equal = int((distances < whole).sum()), int((distances == whole).sum())
    start, span = (256 * whole - 128, 256) if whole else (0, 128)
    return start + span * (len(distances) - 2 * below) // (2 * equal)


def noise_bound(sample, reference, settings):
    """The least signal that stands `sigma` deviations out."""
    x, y, width, height = settings.get("roi") or (0, 0, sample.shape[1], sample.shape[0])
    spacing = 4 if width * height > 16384 else 1
    probes = np.zeros(sample.shape, bool)
    probes[y::spacing, x::spacing] = True
    probes &= considered(sample.shape, **settings) & np.isfinite(sample)
    middle = lower_median(sample[probes]) if reference is None else sample.dtype.type(0)
    around = np.full(sample.shape, middle) if reference is None else reference
    distances = signal_of(sample, around, "both")[probes]
    gain = settings["sigma"] * 1.4826
    if sample.dtype.kind == "f":
        margin = lower_median(distances[~np.isnan(distances)]) * np.float32(gain)
        return float(max(middle + margin, np.nextafter(middle, np.float32(np.inf))))
    return int(middle) + max(1, -(-fine_median(distances) * int(gain * 4096 + 0.5) // 2**20))


def strongest(signals, count):
    """Where the largest are, in order, with ties to the earlier and NaN the least."""
    return np.sort(np.argsort(-signals.astype("float64"), kind="mergesort")[:count])


def stretched(mask, shape):
    rows, columns = ((2 * np.arange(to) + 1) * of // (2 * to) for of, to in zip(mask.shape, shape))
    return mask[rows][:, columns]


def references(samples, settings):
    """Each frame's reference; None for the first of those that learn from frames."""
    kind = settings["reference"]
    if kind == "local":
        return [local_mean(sample, settings.get("window", 15)) for sample in samples]
    if kind == "adaptive":
        return [None] + [level for level, _ in levels_and_spreads(samples, settings)]
    if kind == "image":
        return [sample_of(settings["reference_image"], **settings)] * len(samples)
    if kind == "previous":
        return [None] + samples[:-1]
    average, found = Average(samples[0], settings.get("adapt_rate", 1 / 32)), [None]
    for sample in samples[1:]:
        found.append(average.value())
        average.add(sample)
    return found


class Expected(NamedTuple):
    index: np.ndarray  # flat, of the pixels that the list holds
    values: np.ndarray
    total: int
    bound: Optional[float]


def expected_list(sample, reference, spread, settings):
    signal = exposed = sample
    bound = None
    if reference is not None:
        exposed = compared(sample, reference, settings)
        signal = signal_of(exposed, reference, settings.get("polarity", "both"))
    if settings.get("sigma"):
        least = settings.get("min", -np.inf)
        bound = max(
            noise_bound(exposed, reference, settings),
            least if sample.dtype.kind == "f" else np.ceil(least),
        )
        settings = dict(settings, min=bound)
    keep = passes(signal, **settings)
    if spread is not None:
        keep &= signal >= spread
    keep = (keep ^ settings.get("invert", False)) & considered(sample.shape, **settings)
    held = slice(settings.get("capacity"))
    if settings.get("overflow") == "strongest":
        held = strongest(signal[keep], settings.get("capacity"))
    values = signal if settings.get("value") == "signal" else sample
    return Expected(np.flatnonzero(keep)[held], values[keep][held], keep.sum(), bound)


def expected_lists(frames, settings):
    samples = [sample_of(frame, **settings) for frame in frames]
    if settings.get("stretch_mask") and "mask" in settings:
        settings = dict(settings, mask=stretched(settings["mask"], samples[0].shape))
    kind, nothing = settings.get("reference"), [None] * len(samples)
    empty = Expected(np.zeros(0, "int64"), samples[0].ravel()[:0], 0, None)
    with np.errstate(all="ignore"):
        backdrops = references(samples, settings) if kind else nothing
        spreads = nothing
        if kind == "adaptive":
            spreads = [None] + [spread for _, spread in levels_and_spreads(samples, settings)]
        return [
            empty
            if kind and backdrop is None
            else expected_list(sample, backdrop, spread, settings)
            for sample, backdrop, spread in zip(samples, backdrops, spreads)
        ]
