"""A pydantic model reads as its own dump shows it.

Dumping a whole model for each rule would be slow. So a field is read as an attribute where its schema shows that the dump
would only copy it, and any other field is dumped alone, when it is read.
"""

from __future__ import annotations

import dataclasses
import functools
import sys
from typing import Any

# What stands for a member that is not there.
MISSING: Any = object()

_SCALARS = frozenset("any none bool int float decimal str bytes date time datetime timedelta literal enum uuid is-instance".split())
_WRAPPERS = frozenset("default nullable function-before function-after function-wrap".split())
_PLAIN_FIELD_KEYS = frozenset(["serialization_alias", "serialization_exclude"])


class _NeedsDump(Exception):
    """The schema does more than copy."""


def _is_of_version_1(kind: type) -> bool:
    bases = [getattr(sys.modules.get(name), "BaseModel", None) for name in ("pydantic.main", "pydantic.v1.main")]
    return not hasattr(kind, "__pydantic_serializer__") and any(base is not None and issubclass(kind, base) for base in bases)


def can_dump(kind: type) -> bool:
    return hasattr(kind, "__pydantic_serializer__") or _is_of_version_1(kind)


def is_excluded(field: dataclasses.Field[Any]) -> bool:
    """Whether a field of a plain dataclass carries pydantic's `Field(exclude=True)`."""
    notes: tuple[Any, ...] = (field.default, *getattr(field.type, "__metadata__", ()))
    return any(type(note).__name__ == "FieldInfo" and note.exclude is True for note in notes)


def dump(model: Any) -> Any:
    # The methods come from the class, because an extra field can have the name of one.
    kind = type(model)
    if _is_of_version_1(kind):
        dumped = kind.dict(model)
        return dumped["__root__"] if kind.__custom_root_type__ else dumped
    return kind.model_dump(model) if hasattr(kind, "model_dump") else kind.__pydantic_serializer__.to_python(model)


def _dump_field(kind: Any, name: str, model: Any) -> Any:
    return kind.__pydantic_serializer__.to_python(model, include={name}).get(name, MISSING)


class _Schema:
    """The core schema of one class."""

    def __init__(self, kind: Any) -> None:
        if _is_of_version_1(kind) or not getattr(kind, "model_dump", _Schema).__module__.startswith(("pydantic.", __name__)):
            raise _NeedsDump
        top = kind.__pydantic_core_schema__
        self.definitions = {definition["ref"]: definition for definition in top.get("definitions", ())}
        outer = self.unwrapped(top)
        config = outer.get("config", {})
        if outer["type"] not in ("model", "dataclass") or outer.get("root_model"):
            raise _NeedsDump
        self.body = self.unwrapped(outer["schema"])
        if config.get("serialize_by_alias") or config.get("polymorphic_serialization") or self.body.get("extras_schema"):
            raise _NeedsDump
        self.has_extras = "allow" in (config.get("extra_fields_behavior"), self.body.get("extra_behavior"))
        if self.has_extras and outer["type"] == "dataclass":
            raise _NeedsDump

    def unwrapped(self, schema: Any) -> Any:
        while "serialization" not in schema:
            if schema["type"] == "definition-ref":
                schema = self.definitions[schema["schema_ref"]]
            elif schema["type"] in _WRAPPERS or schema["type"] == "definitions":
                schema = schema["schema"]
            else:
                return schema
        raise _NeedsDump

    def declared_class(self, schema: Any, depth: int = 0) -> type | None:
        """The one model that a value of this schema is or holds, if any."""
        schema = self.unwrapped(schema)
        kind = schema["type"]
        if kind in _SCALARS:
            return None
        if kind == "model":
            _Schema(schema["cls"])
            return schema["cls"]  # type: ignore[no-any-return]
        if depth > 8 or kind not in ("list", "set", "frozenset", "tuple", "dict", "union"):
            raise _NeedsDump
        parts = schema.get("items_schema") or schema.get("values_schema") or schema.get("choices") or []
        # A choice of a union can come with a label.
        parts = [part[0] if isinstance(part, tuple) else part for part in (parts if isinstance(parts, list) else [parts])]
        classes = {self.declared_class(part, depth + 1) for part in parts} or {None}
        if len(classes) > 1 or "keys_schema" in schema and self.declared_class(schema["keys_schema"], depth + 1):
            raise _NeedsDump
        return classes.pop()

    def fields(self) -> dict[str, Any]:
        fields = self.body["fields"]
        return fields if isinstance(fields, dict) else {field["name"]: field for field in fields if not field.get("init_only")}


def fields_of(kind: Any) -> tuple[dict[str, Any], bool] | None:
    """How to read each field, and whether there can be extra ones. `None` if only the whole dump can tell.

    A field is an attribute if it has `None`, or the class of the models that it holds. Otherwise it has a function.
    """
    try:
        schema = _Schema(kind)
        declared = schema.fields()
    except (_NeedsDump, KeyError):
        return None
    fields: dict[str, Any] = {}
    for name, field in declared.items():
        if field.get("serialization_exclude"):
            continue
        try:
            if any(key.startswith("serialization") and key not in _PLAIN_FIELD_KEYS and field[key] is not None for key in field):
                raise _NeedsDump
            fields[name] = schema.declared_class(field["schema"])
        except (_NeedsDump, KeyError):
            fields[name] = functools.partial(_dump_field, kind, name)
    for computed in schema.body.get("computed_fields") or ():
        fields[computed["property_name"]] = functools.partial(_dump_field, kind, computed["property_name"])
    return fields, schema.has_extras
