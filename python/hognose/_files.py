"""Reading SillyTavern's files from the disk, and making their objects again from a pickle."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any


def content(source: Any) -> Any:
    return Path(source).read_bytes() if isinstance(source, str) or hasattr(source, "__fspath__") else source


def remade(kind: Any, source: Any, part: str | None, switches: Iterable[tuple[str, bool]]) -> Any:
    """`part` names the lorebook or the scripts that were taken from the file, if they are what is meant."""
    made = kind(source) if part is None else getattr(kind(source), part)
    for name, on in switches:
        made.switch(name, on)
    return made


def chat(kind: Any, file: Any, parts: dict[str, Any]) -> Any:
    return kind(file, **parts)
