"""The fields of the objects that read as dicts."""

from __future__ import annotations

import dataclasses
import functools
import sys
from typing import Any


def field_names(instance: object) -> tuple[str, ...] | None:
    """The fields of a dataclass or a pydantic model. Those that pydantic would not dump are left out."""
    kind: type = type(instance)
    names = _of_class(kind)
    extra = None if names is None else getattr(instance, "__pydantic_extra__", None)
    return names + tuple(extra) if names is not None and extra else names


@functools.lru_cache(maxsize=512)
def _of_class(kind: Any) -> tuple[str, ...] | None:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    # No model can exist unless its host has imported pydantic.
    bases = tuple(sys.modules[name].BaseModel for name in ("pydantic.main", "pydantic.v1.main") if name in sys.modules)
    if not issubclass(kind, bases):
        return None
    if hasattr(kind, "model_fields"):
        return (*(name for name, field in kind.model_fields.items() if not field.exclude), *kind.model_computed_fields)
    return tuple(name for name, field in kind.__fields__.items() if field.field_info.exclude is not True)
