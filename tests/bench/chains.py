"""What a user of OpenCV or sep would run for a whole job, into arrays that are kept."""

import importlib
from typing import Any, Callable, List, Optional, Sequence

import numpy as np

Chain = Callable[[np.ndarray], Any]


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


cv2, sep = optional("cv2"), optional("sep")
if cv2:
    cv2.setNumThreads(1)


def indices_of(places: Optional[np.ndarray], width: int) -> np.ndarray:
    """From what findNonZero returns."""
    x, y = np.empty((2, 0), int) if places is None else places.reshape(-1, 2).T
    return y * width + x


def hsv_range(low: Sequence[int], high: Sequence[int]) -> Chain:
    bgr = hsv = mask = None

    def chain(nv12: np.ndarray) -> Any:
        nonlocal bgr, hsv, mask
        bgr = cv2.cvtColor(nv12, cv2.COLOR_YUV2BGR_NV12, bgr)
        hsv = cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV, hsv)
        mask = cv2.inRange(hsv, low, high, mask)
        return cv2.findNonZero(mask)

    return chain


def running_average(rate: float, least: int) -> Chain:
    average = work = None

    def chain(frame: np.ndarray) -> Any:
        nonlocal average, work
        if average is None:
            average = frame.astype("f4")
        work = cv2.convertScaleAbs(average, work)
        cv2.absdiff(frame, work, work)
        cv2.threshold(work, least - 1, 255, cv2.THRESH_BINARY, work)
        cv2.accumulateWeighted(frame, average, rate)
        return cv2.findNonZero(work)

    return chain


def difference(format: str, channel: str, least: int) -> Chain:
    to_luma = cv2.COLOR_RGB2GRAY if format == "RGB" else cv2.COLOR_BGRA2GRAY
    planes = grey = last = work = None

    def chain(frame: np.ndarray) -> Any:
        nonlocal planes, grey, last, work
        if channel == "luma":
            grey, last = cv2.cvtColor(frame, to_luma, last), grey
        else:
            planes = cv2.split(frame, planes)
            work = cv2.max(planes[0], planes[1], work)
            grey, last = cv2.max(work, planes[2], last), grey
        work = cv2.absdiff(grey, grey if last is None else last, work)
        cv2.threshold(work, least - 1, 255, cv2.THRESH_BINARY, work)
        return cv2.findNonZero(work)

    return chain


def strongest(least: int, count: int) -> Chain:
    """A histogram gives the cut, and ties go to the earliest."""
    mask = None

    def chain(frame: np.ndarray) -> Any:
        nonlocal mask
        reaching = cv2.calcHist([frame], [0], None, [256], [0, 256]).ravel()[::-1].cumsum()
        cut = max(255 - int(np.searchsorted(reaching, count)), least)
        mask = cv2.threshold(frame, cut - 1, 255, cv2.THRESH_BINARY, mask)[1]
        places = cv2.findNonZero(mask).reshape(-1, 2)
        is_tie = frame[places[:, 1], places[:, 0]] == cut
        return places[~is_tie | (is_tie.cumsum() <= count - np.count_nonzero(~is_tie))]

    return chain


def components(least: int) -> Chain:
    mask = labels = None

    def chain(frame: np.ndarray) -> np.ndarray:
        nonlocal mask, labels
        mask = cv2.threshold(frame, least - 1, 255, cv2.THRESH_BINARY, mask)[1]
        _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, labels)
        return stats[1:]

    return chain


def contour_moments(least: int) -> Chain:
    mask = None

    def chain(frame: np.ndarray) -> List[Any]:
        nonlocal mask
        mask = cv2.threshold(frame, least - 1, 255, cv2.THRESH_BINARY, mask)[1]
        return [cv2.moments(line) for line in outlines(mask)]

    return chain


def outlines(mask: np.ndarray) -> Sequence[np.ndarray]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[-2]


def class_masks(format: str, classes: str) -> Chain:
    """A mask for each class, in which the first class to hold a pixel has it."""
    ranges = [
        list(zip(*(map(int, ends.split(":")) for ends in text.split("/"))))
        for text in classes.split(",")
    ]
    bgr = hsv = taken = wrapped = None
    masks = [None] * len(ranges)

    def chain(frame: np.ndarray) -> List[Any]:
        nonlocal bgr, hsv, taken, wrapped
        if format != "BGRx":
            frame = bgr = cv2.cvtColor(frame, getattr(cv2, "COLOR_YUV2BGR_" + format), bgr)
        hsv = cv2.cvtColor(frame, cv2.COLOR_BGR2HSV, hsv)
        for i, (low, high) in enumerate(ranges):
            wraps = low[0] > high[0]
            mask = masks[i] = cv2.inRange(hsv, low, (180, *high[1:]) if wraps else high, masks[i])
            if wraps:
                wrapped = cv2.inRange(hsv, (0, *low[1:]), high, wrapped)
                cv2.bitwise_or(mask, wrapped, mask)
            if i > 0:
                cv2.subtract(mask, taken, mask)
            taken = cv2.bitwise_or(mask, taken if i > 0 else mask, taken)
        return masks

    return chain


def moments_of(mask: np.ndarray, least_area: int) -> List[Any]:
    return [cv2.moments(line) for line in outlines(mask) if cv2.contourArea(line) >= least_area]


def blobs_of_masks(masks: Chain, least_area: int) -> Chain:
    return lambda frame: [blob for mask in masks(frame) for blob in moments_of(mask, least_area)]


def mog2_objects(least_area: int) -> Chain:
    """On luma and without shadows, which is its fastest."""
    model, mask = cv2.createBackgroundSubtractorMOG2(detectShadows=False), None

    def chain(frame: np.ndarray) -> List[Any]:
        nonlocal mask
        mask = model.apply(frame, mask)
        return moments_of(mask, least_area)

    return chain


def sep_sources(frame: np.ndarray) -> np.ndarray:
    grey = frame[..., 1] if frame.ndim == 3 else frame  # it is not charged for a true luma
    pixels = grey.astype("float32")
    sky = sep.Background(pixels)
    sky.subfrom(pixels)
    return sep.extract(pixels, 3, err=sky.globalrms, minarea=3)
