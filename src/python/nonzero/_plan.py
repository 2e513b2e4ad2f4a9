"""What a compactor will do, and the memory that it will take."""

import math
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Tuple

from . import _structs as c
from ._device import ShapeLike
from ._images import SAMPLE_TYPES, Layout, is_yuv
from ._library import lib
from ._settings import LIST_STAGE, Settings
from ._tables import array_table

_ALIGNMENT = 256  # as CUDA aligns an allocation
_COORDS = {"none": c.COORDS_NONE, "xy": c.COORDS_XY, "index": c.COORDS_INDEX}
COUNTS_BYTES = 12


class PlanItem(NamedTuple):
    name: str
    memory: str  # "host", "managed", "pinned", "device", or "caller" for none of ours
    copies: int
    bytes_each: int


class Plan(NamedTuple):
    backend: str  # "cpu" or "cuda"
    total_bytes: int  # of every item but the caller's
    items: Tuple[PlanItem, ...]


def _items_of(found: c.Plan) -> List[PlanItem]:
    return [
        PlanItem(item.name.decode(), item.memory.decode(), item.count, item.bytes_each)
        for item in found.items[: found.item_count]
    ]


def ask_plan(query: Callable[..., object], *arguments: Any) -> Plan:
    """The answer of one of the library's nz_plan_ functions."""
    found = c.Plan()
    query(*arguments, found)
    return Plan(found.backend.decode(), found.total_bytes, tuple(_items_of(found)))


class Job:
    """A layout and its settings, with every `auto` that Python needs to know worked out."""

    def __init__(self, shape: ShapeLike, dtype: Any, keywords: Dict[str, Any]) -> None:
        on_device = bool(keywords.pop("device", False))
        layout = Layout(shape, dtype, on_device, keywords.pop("format", None))
        settings = Settings(keywords, (*LIST_STAGE, "list_slots") if on_device else LIST_STAGE)
        if keywords.get("colorimetry") not in (None, "auto") and not is_yuv(layout.format):
            raise ValueError(
                "colorimetry acts only on YUV; pass a format such as 'NV12', or leave it out"
            )
        self.stretches_mask = bool(settings.value("stretch_mask"))
        if not on_device and not self.stretches_mask:  # Such a mask may come from the device later.
            layout.c_shape.flags |= c.SHAPE_ORDINARY_MEMORY
        self.tables = {}
        for name, source in settings.take_table_sources().items():
            if source is not None:
                self.tables[name] = array_table(name, source, layout, self.stretches_mask)
                settings.set_table(name, self.tables[name])
        settings.check_effect(keywords)
        settings = settings.fitted_to(layout.dtype)
        self.layout, self.settings = layout, settings
        if settings.text("coords") == "auto":
            settings.set("coords", "xy" if layout.format else "none")
        self._coords_type = _COORDS[settings.text("coords")]
        self._signals = settings.text("value") == "signal" and settings.text("reference") != "none"
        self.value_type = layout.sample if self._signals else layout.dtype

        samples = layout.width * layout.height
        self.capacity = min(settings.integer("capacity", samples), samples)
        values_bytes = self.capacity * layout.sample.itemsize
        self.coords_offset = -(-values_bytes // _ALIGNMENT) * _ALIGNMENT
        self.list_bytes = self.coords_offset + (4 * self.capacity if self._coords_type else 0)
        # Two, since in `points = compactor.compact(array)` the last result outlives the call.
        self.list_slots = settings.integer("list_slots", 2)
        settings.set("list_slots", 0 if layout.on_device else 1)
        settings.set("frame_slots", 0)
        settings.set("record_reserve", 0)

    def hints(self) -> List[str]:
        """Advice that needs the array's shape, which the library does not see."""
        shape = self.layout.shape
        looks_like_colour = len(shape) == 3 and shape[2] in (3, 4) and not self.layout.format
        has_xy = self._coords_type == c.COORDS_XY
        if not looks_like_colour or not (has_xy or self.settings.text("reference") == "local"):
            return []
        rgb, bgr = ("RGB", "BGR") if shape[2] == 3 else ("RGBA", "BGRA")
        advice = (
            f"the array is {shape} and has no format, so x counts its {shape[2]} channels; "
            f"for a colour picture, pass format='{rgb}', or '{bgr}' if it came from OpenCV"
        )
        if has_xy and self.layout.height > 0xFFFF:  # which the library refuses with other advice
            raise ValueError(advice)
        return [advice]

    def header(self, count: int, total: int, bound: float = math.nan) -> c.Items:
        flags = (count < total) * c.POINTS_TRUNCATED | self._signals * c.POINTS_SIGNALS
        flags |= bool(self.settings.text("classes")) * c.POINTS_CLASSES
        return c.Items(
            count=count,
            total=total,
            width=self.layout.width,
            height=self.layout.height,
            sample_type=SAMPLE_TYPES[self.layout.sample],
            coords_type=self._coords_type,
            flags=flags | (not math.isnan(bound)) * c.POINTS_BOUND,
            bound=bound,
        )

    def plan(self, allocated: Optional[c.Plan] = None) -> Plan:
        """The library's plan, and the lists on the device that this package adds to it."""
        found = allocated or c.Plan()
        if not allocated:
            lib.nz_plan_compactor(self.layout.c_shape, self.settings.handle, found)
        items = _items_of(found)
        if self.layout.on_device:
            items.append(PlanItem("list slots", "device", max(self.list_slots, 1), self.list_bytes))
            items.append(PlanItem("counts", "device", 1, COUNTS_BYTES))
        total = sum(item.copies * item.bytes_each for item in items if item.memory != "caller")
        limit = self.settings.integer("memory_limit", total)
        if total > limit:
            listed = ", ".join(f"{item.name} {item.copies} x {item.bytes_each}" for item in items)
            raise ValueError(
                f"the plan needs {total} bytes, but memory_limit is {limit} ({listed}); "
                "lower capacity or list_slots, or raise memory_limit"
            )
        return Plan(found.backend.decode(), total, tuple(items))


def plan(shape: ShapeLike, dtype: Any, **settings: Any) -> Plan:
    """Itemises what a Compactor with these arguments would take, and takes none of it."""
    return Job(shape, dtype, settings).plan()
