"""The confined side of a session: it answers each line of JSON on standard input with one."""

from __future__ import annotations

import ast
import base64
import builtins
import datetime
import io
import json
import linecache
import math
import os
import sys
import traceback
import types
from typing import Any

DEEPEST = 90
LONGEST_REPLY = 64 << 20


class Session:
    def __init__(self) -> None:
        # As `__main__`, so that pickle and dataclasses find the classes that the code defines.
        self.driver, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        self.modules: list[str] | None = None
        self.count = 0
        self.shown: Any = None

    def restrict(self, modules: list[str]) -> None:
        def guarded(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            # Compiled libraries import through their caller's builtins too, and pass a list.
            if not isinstance(fromlist, list):
                self.check(name, fromlist or ())
            return __import__(name, globals, locals, fromlist, level)

        self.modules = modules
        self.names["__builtins__"] = {**vars(builtins), "__import__": guarded}

    def check(self, module: str, members: Any) -> None:
        for name in [f"{module}.{member}" for member in members] or [module]:
            if self.modules is not None and not any(f"{name}.".startswith(f"{allowed}.") for allowed in self.modules):
                raise ImportError(f"importing '{module}' is not allowed; the allowed modules are: {', '.join(self.modules) or 'none'}")

    def run(self, source: str) -> int:
        label, self.count = f"<cell {self.count}>", self.count + 1
        self.shown = None
        linecache.cache[label] = (len(source), None, source.splitlines(True), label)
        try:
            tree = compile(source.lstrip("\ufeff"), label, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
            assert isinstance(tree, ast.Module)
            for node in ast.walk(tree):
                if isinstance(node, ast.Import):
                    for alias in node.names:
                        self.check(alias.name, ())
                elif isinstance(node, ast.ImportFrom):
                    self.check(node.module or ".", [alias.name for alias in node.names])
            last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, label, "exec", dont_inherit=True), self.names)
            if isinstance(last, ast.Expr):
                value = eval(compile(ast.Expression(last.value), label, "eval", dont_inherit=True), self.names)
                self.shown = figure_of(value)
                sys.displayhook(value)
        except SystemExit as leaving:
            if leaving.code is None or isinstance(leaving.code, int):
                return int(leaving.code or 0) & 0xFF
            print(leaving.code, file=sys.stderr)
            return 1
        except BaseException as error:
            frames = error.__traceback__
            while frames and frames.tb_frame.f_globals is globals():
                frames = frames.tb_next
            traceback.print_exception(type(error), error, frames)
            return 1
        return 0

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if "run" in request:
            status = self.run(request["run"])
            if request.get("modules") is not None:
                self.restrict(request["modules"])
            return {"status": status}
        if "figures" in request:
            shown, self.shown = self.shown, None
            return {"figures": take_figures(shown)}
        if request["get"] not in self.names:
            return {}
        value = self.names[request["get"]]
        figure = figure_of(value)
        return {"data": plain(value, 0)} if figure is None else {"png": png(figure)}


def figure_of(value: Any) -> Any:
    figure = getattr(value, "figure", value) if type(value).__module__.startswith(("matplotlib.", "seaborn.")) else None
    return figure if hasattr(figure, "savefig") else None


def png(figure: Any) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight")
    return base64.b64encode(image.getvalue()).decode()


def take_figures(shown: Any) -> list[str]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
    if pyplot:
        pyplot.close("all")
    return [png(figure) for figure in dict.fromkeys([*figures, shown]) if figure is not None]


def has_labels(index: Any) -> bool:
    """Whether a pandas index says more than the rows' numbers."""
    return any(name is not None for name in index.names) or index.dtype.kind not in "iu"


def rows_of(frame: Any) -> list[dict[Any, Any]]:
    if not frame.columns.is_unique:
        raise TypeError("the frame has two columns of one name")
    rows = frame.to_dict("records")
    if not has_labels(frame.index):
        return list(rows)
    key = ", ".join(str(name or "index") for name in frame.index.names)
    return [{key + "_" * (key in row): label, **row} for label, row in zip(frame.index, rows)]


def key_of(key: Any) -> str:
    text = plain(key, 0)
    return text if isinstance(text, str) else json.dumps(text)


def plain(value: Any, depth: int) -> Any:
    kind = type(value).__name__
    if depth > DEEPEST:
        raise TypeError(f"it holds itself, or is nested more than {DEEPEST} deep")
    if kind in ("NAType", "NaTType") or isinstance(value, float) and math.isnan(value):
        return None
    if kind in ("Decimal", "Period", "Interval") or isinstance(value, float) and math.isinf(value):
        return str(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, dict):
        return {key_of(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [plain(item, depth + 1) for item in value]
    if kind == "DataFrame":
        return plain(rows_of(value), depth)
    if kind == "Series" and has_labels(value.index):
        return plain(value.to_dict() if value.index.is_unique else list(value.items()), depth)
    if type(value).__module__ == "numpy" and getattr(value, "dtype", None) is not None and value.dtype.kind in "mM":
        value = value.astype(f"{value.dtype.kind}8[us]")  # Nanoseconds would come out as integers.
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    raise TypeError(f"a value of type {kind} is neither plain data nor a figure")


def main() -> None:
    requests, replies, process, session = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb"), os.getpid(), Session()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path[0] = os.getcwd()
    for line in requests:
        try:
            reply = json.dumps(session.answer(json.loads(line)))
            if len(reply) >= LONGEST_REPLY:
                raise ValueError(f"the value is larger than {LONGEST_REPLY >> 20} MiB, which is a fixed limit")
        except Exception as error:
            reply = json.dumps({"error": str(error) or type(error).__name__, "status": 1})
        if os.getpid() != process:  # The code forked, and this is the child.
            os._exit(0)
        replies.write(reply.encode() + b"\n")
        replies.flush()


main()
