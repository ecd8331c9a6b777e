"""What the objects of each class read as. The native half asks once for each class that is not one of JSON's."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import functools
import inspect
import operator
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import _pydantic
from ._pydantic import MISSING


class Shape(NamedTuple):
    """`how` is a function of the object, except for the kinds "builtin", "mapping", "fields", "named tuple" and "unknown"."""

    kind: str
    how: Any = None
    # A plan keeps the host's objects as they are, unless they are the plainest of data.
    is_data_in_plans: bool = False


def _is_a(kind: type, module: str, name: str) -> bool:
    """No instance of a class can exist unless its host has imported it."""
    base = getattr(sys.modules.get(module), name, None)
    return isinstance(base, type) and issubclass(kind, base)


@functools.lru_cache(maxsize=1024)
def shape_of(kind: Any) -> Shape:
    if issubclass(kind, enum.Enum):
        return Shape("scalar", operator.attrgetter("value"), issubclass(kind, (str, int, float)))
    if kind.__name__ in ("NAType", "NaTType") and kind.__module__.startswith("pandas"):
        return Shape("scalar", lambda _: None)
    if _pydantic.can_dump(kind):
        fields = _pydantic.fields_of(kind)
        return Shape("container", _pydantic.dump) if fields is None else Shape("fields", fields)
    if issubclass(kind, Mapping):
        return Shape("mapping", None, True)
    if issubclass(kind, (str, int, float)):
        return Shape("builtin", None, True)
    if issubclass(kind, tuple) and isinstance(getattr(kind, "_fields", None), tuple):
        return Shape("named tuple", kind._fields, True)
    if issubclass(kind, (list, tuple)):
        return Shape("container", list if issubclass(kind, list) else tuple, True)
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind) if not _pydantic.is_excluded(field)]
        return Shape("fields", (dict.fromkeys(names), False))
    if hasattr(kind, "__attrs_attrs__"):
        return Shape("fields", (dict.fromkeys(field.name for field in kind.__attrs_attrs__), False))
    return _shape_of_other(kind)


def _shape_of_other(kind: type) -> Shape:
    if _is_a(kind, "decimal", "Decimal"):
        return Shape("decimal", sys.modules["decimal"].Decimal.__str__, True)
    for base in (datetime.datetime, datetime.date, datetime.time):
        if issubclass(kind, base):
            return Shape(base.__name__, base.isoformat)
    if issubclass(kind, datetime.timedelta):
        return Shape("timedelta", operator.attrgetter("days", "seconds", "microseconds"))
    if issubclass(kind, (set, frozenset)):
        return Shape("container", _in_order)
    if _is_a(kind, "uuid", "UUID"):
        return Shape("scalar", str)
    if _is_a(kind, "numpy", "ndarray"):
        return Shape("container", _from_numpy)
    if _is_a(kind, "numpy", "datetime64") or _is_a(kind, "numpy", "timedelta64"):
        return Shape("scalar", _from_numpy)
    for name, plain in [("bool_", bool), ("integer", int), ("floating", float)]:
        if _is_a(kind, "numpy", name):
            return Shape("scalar", plain, True)
    return Shape("unknown")


def _from_numpy(array: Any) -> Any:
    if array.dtype.kind not in "mM":
        return array.tolist()
    # In a finer unit, or outside Python's years, a time would come out as an integer.
    times = array.astype(f"{array.dtype.kind}8[us]")
    if any(isinstance(time, int) for time in times.reshape(-1).tolist()):
        raise OverflowError("a time is outside the range of Python's")
    return times.tolist()


def _sort_key(item: Any) -> Any:
    kind: Any = type(item)
    shape = shape_of(kind)
    return shape.how(item) if shape.kind == "scalar" else item


def _in_order(items: Any) -> list[Any]:
    try:
        return sorted(items, key=_sort_key)
    except (TypeError, ArithmeticError):  # A decimal NaN raises the second.
        return list(items)


def passive_fields(kind: type, fields: dict[str, Any]) -> dict[str, Any]:
    """Those of a shape's fields that are plain attributes, with no property or other code of the class's behind them."""
    if inspect.getattr_static(kind, "__getattribute__") is not object.__getattribute__:
        return {}

    def is_plain(name: str) -> bool:
        found = inspect.getattr_static(kind, name, None)
        return isinstance(found, types.MemberDescriptorType) or not hasattr(type(found), "__get__")

    return {name: how for name, how in fields.items() if (how is None or isinstance(how, type)) and is_plain(name)}


def is_data_frame(rows: object) -> bool:
    """A series has Arrow's interface too, but may well be an iterable of dicts."""
    kind = type(rows)
    return hasattr(kind, "__arrow_c_stream__") and (hasattr(kind, "columns") or hasattr(kind, "schema"))


def class_to_read(instance: object, declared: type) -> type:
    """A model's dump shows a field as the class that it was declared with."""
    return declared if isinstance(instance, declared) else type(instance)


def member(mapping: Mapping[Any, Any], key: Any) -> Any:
    # Asking first keeps a defaultdict from adding the key.
    return mapping[key] if key in mapping else MISSING


def keys(mapping: Mapping[Any, Any]) -> list[Any]:
    return list(mapping.keys())


def converted(instance: object, default: Callable[[Any], Any] | None) -> Any:
    """What an object of an unknown class reads as, if anything."""
    if isinstance(instance, Mapping):  # A proxy, whose `__class__` is not its type.
        return dict(instance)
    return MISSING if default is None else default(instance)


def decimal_class() -> type:
    from decimal import Decimal

    return Decimal
