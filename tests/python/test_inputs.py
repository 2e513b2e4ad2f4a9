"""Shapes, strides, types and formats."""

import array
import gc
import pickle

import numpy as np
import pytest
from support import BACKEND, OnlyDLPack, compact, compactor, put, same, sparse

VIEWS = [
    np.s_[...],
    np.s_[::2],
    np.s_[:, 1:5],
    np.s_[..., ::-1],
    np.s_[::-1, ::-1, ::-1],
    np.s_[1, :, ::3],
    np.s_[:, 2, 4],
    np.s_[:, None, 3, :1],
    np.s_[1, 2, 3, ...],
    np.s_[:0],
    np.s_[..., 5:5],
]


def check(source, plain):
    points = compact(source, coords="index")
    same(points.values, plain[plain != 0])
    same(points.coords, np.flatnonzero(plain))
    assert points.values.dtype == plain.dtype.newbyteorder("=")
    assert (points.total, points.truncated) == (len(points), False)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "int32", "float32"])
def test_views(side, dtype):
    whole = sparse((4, 6, 11), dtype, density=0.6)
    placed = put(whole, side)
    for view in VIEWS:
        check(placed[view], whole[view])


@pytest.mark.parametrize("dtype", ["uint8", "<i4", ">i4", ">u2", ">f4", ">i8"])
def test_awkward_memory(dtype):
    whole = sparse((5, 6, 7), dtype)
    size = whole.itemsize
    unaligned = np.frombuffer(b"x" + whole.tobytes(), dtype, offset=1)
    fields = np.zeros(whole.shape, [("tag", "u1"), ("value", dtype)])
    fields["value"] = whole
    overlapping = np.lib.stride_tricks.as_strided(whole, (9, 8), (2 * size, size))
    repeated = np.broadcast_to(whole[0, 0], (3, 7)), np.broadcast_to(whole[0, :, :1], (6, 4))
    for view in (whole.T, whole[0].T, unaligned, fields["value"], overlapping, *repeated):
        check(view, view)


def test_copies_are_counted(side):
    whole = put(sparse((4, 6, 12)), side)
    job = compactor(whole[:2, :, :6])
    job.compact(whole[:2, :, ::2])
    job.compact(whole[::2, :, 6:])
    direct = 0 if (BACKEND, side) == ("cuda", "host") else 1
    assert (job.counters["frames_direct"], job.counters["frames_copied"]) == (direct, 2 - direct)


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint32", "int64", "uint64", "f2", "float64"])
def test_other_types_keep_their_values(dtype):
    check(sparse(40, dtype), sparse(40, dtype))


def test_special_floats_are_no_change():
    values = np.array([0, -0.0, np.nan, np.inf, -0.5])
    same(compact(values), values[2:])


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(0.1, "float64"), (1e300, "float64"), (1e-300, "float64"), (2**31, "uint32")]
    + [(2**32, "int64"), (-(2**31) - 1, "int64"), (2**64 - 1, "uint64")],
)
def test_a_value_that_would_change_is_refused(value, dtype):
    with pytest.raises(ValueError, match=f"{dtype} and holds .* astype"):
        compact(np.array([1, value], dtype))


@pytest.mark.parametrize("dtype", ["complex64", "object", "<U1", "datetime64[s]"])
def test_what_is_no_number_is_refused(dtype):
    with pytest.raises(TypeError, match=dtype[:8]):
        compact(np.zeros(3, dtype))


def test_a_masked_array_does_not_lose_its_mask():
    with pytest.raises(TypeError, match="mask="):
        compact(np.ma.masked_equal([1, 2, 3], 2))


def test_sequences_and_buffers():
    same(compact([[0, 3], [4, 0]]), [3, 4])
    same(compact(array.array("H", [0, 300])), [300])
    same(compact([]), [])


def test_dlpack_in_and_out(side):
    first = compact(put(np.arange(-3, 4, dtype="int32"), side))
    same(compact(OnlyDLPack(first), min=2), [2, 3])
    capsule = first.__dlpack__()
    del first
    gc.collect()
    same(compact(capsule, max=-2), [-3, -2])
    with pytest.raises(ValueError, match="has been used"):
        compact(capsule)


@pytest.mark.skipif(not hasattr(np, "from_dlpack"), reason="this NumPy has no DLPack")
def test_dlpack_with_numpy():
    view = sparse((6, 8), "float32")[::2, 1::3]
    check(OnlyDLPack(view), view)
    same(np.from_dlpack(compact(view)), view[view != 0])
    assert not hasattr(compact(view), "__cuda_array_interface__")


def test_colour_frames(side):
    rgb = sparse((6, 10, 3), density=0.2)
    y, x = np.nonzero(rgb[..., 0])
    frames = {
        "RGB": put(rgb, side),
        "BGR": put(rgb, side)[..., ::-1],
        "RGBP": put(np.moveaxis(rgb, 2, 0), side),
        "GBR": put(np.moveaxis(rgb, 2, 0)[[1, 2, 0]], side),
        "RGBA64_LE": put(np.dstack([rgb, rgb[..., 1]]).astype(">u2"), side),
    }
    for format, frame in frames.items():
        points = compact(frame, format=format, channel="red")
        same(points.coords, np.column_stack([x, y]))
        same(points.values, rgb[y, x, 0])


@pytest.mark.parametrize("format", ["NV12", "I420"])
def test_yuv_planes_and_their_range(side, format):
    padded = np.full((6, 8), 128, "uint8")
    padded[:4] = 16
    padded[2, 3] = 235
    frame = put(padded, side)[:, :4]
    points = compact(frame, format=format, channel="red")
    assert (points.width, points.height) == (4, 4)
    same(points.coords, [[3, 2]])
    same(points.values, [255])
    same(compact(frame, format=format, channel="red", colorimetry="jpeg", min=17), [235])


def test_limited_range_black_gets_a_hint():
    with pytest.warns(UserWarning, match="black is 16"):
        compact(np.full((6, 4), 16, "uint8"), format="NV12")


@pytest.mark.parametrize(
    ("shape", "format", "complaint"),
    [
        ((4, 4), "RGB", r"\(H, W, 3\)"),
        ((4, 4, 3), "RGBA", r"\(H, W, 4\)"),
        ((4, 5, 2), "YUY2", "even W"),
        ((4, 4), "NV12", "3 / 2"),
        ((4, 4, 3), "rgb", "one of .*RGB"),
    ],
)
def test_a_wrong_format_is_refused(shape, format, complaint):
    with pytest.raises(ValueError, match=complaint):
        compact(np.zeros(shape, "uint8"), format=format)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("bound", [0.1, 0.7, -0.1, -0.7, 0.5, 1e-50, 1e300])
def test_bounds_select_what_they_would_in_the_arrays_type(dtype, bound):
    array = np.float32([0.1, 0.7, -0.1, -0.7, 0.5, 0, 65504, np.inf]).astype(dtype)
    with np.errstate(over="ignore"):
        typed = array.dtype.type(bound)
    same(compact(array, min=bound), array[array >= typed])
    job = compactor(array, min=1)
    job.update(min=None, max=bound)
    same(job.compact(array), array[array <= typed])


def test_bounds_that_no_float32_lies_between():
    with pytest.raises(ValueError, match="no value from"):
        compact(np.ones(3), min=0.7, max=0.7)


def test_pickles_name_no_private_module():
    pickled = pickle.dumps(compact(np.uint8([0, 7])))
    assert b"nonzero._" not in pickled
    same(pickle.loads(pickled), [7])


def test_true_is_1_whatever_its_byte():
    job = compactor(np.zeros(3, bool))
    for flags in [0, 1, 1], [0, 255, 7], [0, 1, 1], [0, 2, 2]:
        assert job.compact(np.uint8(flags).view(bool)).values.view("uint8").tolist() == [1, 1]
