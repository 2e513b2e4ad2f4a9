"""Python's public names stay: each line of tests/compat/python.txt must still be true."""

import inspect
import io

import nonzero
import numpy as np
import pytest
from promises import assert_kept
from record_spec import sample_record

IMAGE = np.ones((2, 2), "uint8")
# These take rows of the settings table, whose names the refusal of an unknown one lists.
BLOB_CALLS = {"blobs": IMAGE, "plan_blobs": IMAGE.shape}


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind == parameter.VAR_KEYWORD:
            yield f"{name} takes settings"
        elif parameter.kind == parameter.KEYWORD_ONLY:
            yield f"{name} keyword {parameter.name}"
        elif parameter.name != "self":
            yield f"{name} argument {place} {parameter.name}"
        if parameter.kind != parameter.KEYWORD_ONLY and parameter.default is not parameter.empty:
            yield f"{name} optional {parameter.name}"


def members(name, kind):
    for base in kind.__mro__[1:-1]:
        if base.__module__ == "builtins":
            yield f"{name} is a {base.__name__}"
    for member, value in inspect.getmembers(kind):
        is_ours = any(member in vars(base) for base in kind.__mro__ if "nonzero" in base.__module__)
        is_protocol = member.endswith("__") and (inspect.isfunction(value) or "interface" in member)
        if not is_ours or (member.startswith("_") and not is_protocol):
            continue
        if member == "__init__" and name not in ("Compactor", "DeviceArray"):
            continue  # The package alone makes the others.
        if member in ("__new__", "__repr__", "__getnewargs__", "__del__"):
            continue
        yield f"{name}.{member}"
        if inspect.isfunction(value) or inspect.ismethod(value):
            yield from parameters(f"{name}.{member}", value)


def attributes():
    """Those that only an instance shows."""
    compactor = nonzero.Compactor(IMAGE.shape, "uint8", backend="cpu")
    record = next(nonzero.read(io.BytesIO(sample_record(0))))
    for instance in (compactor, compactor.plan, record, record.points, nonzero.blobs(IMAGE)):
        for name in getattr(instance, "__dict__", {}):
            if not name.startswith("_"):
                yield f"{type(instance).__name__}.{name}"
    for name, (dtype, offset) in nonzero.blobs(IMAGE).values.dtype.fields.items():
        yield f"Blobs field {name} {dtype} {offset}"


def blob_keywords():
    for name, argument in BLOB_CALLS.items():
        with pytest.raises(TypeError) as refusal:
            getattr(nonzero, name)(argument, zzz=1)
        for keyword in filter(None, str(refusal.value).partition("it takes ")[2].split(", ")):
            yield f"{name} keyword {keyword}"


def test_nothing_public_has_gone_or_changed():
    now = {*nonzero.__all__, *attributes(), *blob_keywords()}
    for name in nonzero.__all__:
        value = getattr(nonzero, name)
        now.update(members(name, value) if inspect.isclass(value) else parameters(name, value))
    assert isinstance(nonzero.__version__, str)
    assert_kept("python.txt", now)
