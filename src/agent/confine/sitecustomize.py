"""Every confined Python imports this as it starts. It lets matplotlib draw Chinese, Japanese and Korean with the host's fonts."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SAMPLES = "中あ한"


class AfterImport:
    """A finder that calls a function with a module once that has been imported."""

    def __init__(self, name: str, then: Callable[[Any], None]) -> None:
        self.name, self.then = name, then

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self.name:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_call(module: Any) -> None:
                execute(module)
                self.then(module)

            spec.loader.exec_module = execute_and_call
        return spec


def fall_back_on_other_fonts(fonts: Any) -> None:
    """Goes below the settings, because styles reset them, and code often names a font that the host lacks."""
    find = getattr(fonts.FontManager, "_find_fonts_by_props", None)
    if find is None:  # Before matplotlib 3.6, a text has one font.
        return
    others: list[str] = []
    missing = set(SAMPLES)

    def look_through(entries: Any) -> None:
        for entry in sorted(entries, key=lambda entry: (entry.style != "normal", entry.weight != 400, entry.name)):
            if missing and "Last" not in entry.name:  # "Last Resort" has a box for every character.
                font = fonts.ft2font.FT2Font(entry.fname)
                covered = {sample for sample in missing if font.get_char_index(ord(sample))}
                if covered:
                    others.append(entry.fname)
                    missing.difference_update(covered)
        missing.clear()

    def find_with_others(manager: Any, *arguments: Any, **keywords: Any) -> list[str]:
        found = find(manager, *arguments, **keywords)
        if missing:
            look_through(manager.ttflist)
        return [*found, *others] if str(found[0]).lower().endswith(("ttf", "ttc", "otf")) else list(found)

    fonts.FontManager._find_fonts_by_props = find_with_others


def run_the_interpreters_own() -> None:
    """This module hides one of the same name that the interpreter may have."""
    from importlib.machinery import PathFinder

    spec: Any = PathFinder.find_spec(__name__, [folder for folder in sys.path if not __file__.startswith(folder + "/")])
    if spec is not None and spec.loader is not None:
        exec(spec.loader.get_code(__name__), {"__name__": __name__, "__file__": spec.origin})


sys.meta_path.insert(0, AfterImport("matplotlib.font_manager", fall_back_on_other_fonts))
run_the_interpreters_own()
