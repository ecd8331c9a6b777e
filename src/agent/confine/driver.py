"""The confined side of a session: it answers each line of JSON on standard input with one."""

from __future__ import annotations

import ast
import base64
import builtins
import contextlib
import datetime
import io
import json
import linecache
import math
import os
import sys
import traceback
import types
import warnings
import weakref
from typing import Any

from sitecustomize import AfterImport

DEEPEST = 90
LONGEST_REPLY = 64 << 20
LONGEST_SIDE = 1600
UNCLAIMED_FIGURES = 100


class Gallery:
    """The figures on their way to the host. One that is shown is drawn at once and closed, as in a notebook."""

    def __init__(self) -> None:
        self.images: list[bytes] = []
        self.seen: list[Any] = []
        self.left_out = 0
        # How many figures a model may be sent, and the size of each.
        self.caps: tuple[int, int] | None = None

    def take_over_show(self, pyplot: Any) -> None:
        def show(*arguments: Any, **keywords: Any) -> None:
            self.add_open()

        pyplot.show = show
        pyplot.Figure.show = lambda figure, *arguments, **keywords: self.add(figure)

    def add_open(self) -> None:
        pyplot = sys.modules.get("matplotlib.pyplot")
        for figure in [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []:
            self.add(figure)

    def add(self, figure: Any) -> None:
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close(figure)
        self.seen.append(weakref.ref(figure))
        if self.caps is None:
            self.images.append(png(figure))
            del self.images[:-UNCLAIMED_FIGURES]
        elif not is_empty(figure):
            if len(self.images) < self.caps[0]:
                self.add_small(figure, self.caps[1])
            else:
                self.left_out += 1

    def add_small(self, figure: Any, most_bytes: int) -> None:
        try:
            self.images.append(small_png(figure, most_bytes))
        except Exception as error:
            print(f"A figure could not be drawn: {type(error).__name__}: {error}", file=sys.stderr)

    def take(self, last: Any) -> list[str]:
        """`last` is the figure that was the last expression, if one was."""
        self.add_open()
        if last is not None and not any(seen() is last for seen in self.seen):
            self.add(last)
        if self.left_out:
            print(f"[{self.left_out} more figures were left out: a call gives at most {len(self.images)}]", file=sys.stderr)
        images, self.images, self.left_out = self.images, [], 0
        return [base64.b64encode(image).decode() for image in images]


class LastingFile(io.FileIO):
    """A standard stream. A wrapper that a cell puts around it closes it on being dropped, and so does `exit()`."""

    def close(self) -> None:
        pass


class Streams:
    """Whatever a cell does to the standard streams, its output arrives, and the next cell has them as new."""

    def __init__(self) -> None:
        self.copies = [os.dup(number) for number in range(3)]
        self.restore()

    def restore_descriptors(self) -> None:
        for number, copy in enumerate(self.copies):
            os.dup2(copy, number)

    def restore(self) -> None:
        self.restore_descriptors()
        for stream in (getattr(sys, "stdout", None), getattr(sys, "stderr", None)):
            with contextlib.suppress(Exception):
                stream.flush()  # type: ignore[union-attr]
        del stream
        for number, name in enumerate(["stdin", "stdout", "stderr"]):
            file = LastingFile(number, "w" if number else "r", closefd=False)
            file.name = f"<{name}>"
            errors = "backslashreplace" if name == "stderr" else "surrogateescape"
            fresh = io.TextIOWrapper(file, "utf-8", errors, write_through=True)
            # The interpreter's own streams stay in `sys.__stdout__` and its kin, so they are never dropped and closed.
            setattr(sys, name, fresh)
            # A stream that a cell opened on the descriptor has just closed it.
            self.restore_descriptors()


class Session:
    def __init__(self) -> None:
        # As `__main__`, so that pickle and dataclasses find the classes that the code defines.
        self.driver, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        self.modules: list[str] | None = None
        self.count = 0
        self.last_figure: Any = None
        self.gallery = Gallery()
        self.streams = Streams()
        sys.meta_path.insert(0, AfterImport("matplotlib.pyplot", self.gallery.take_over_show))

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
        self.last_figure, self.gallery.seen = None, []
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
            try:
                exec(compile(tree, label, "exec", dont_inherit=True), self.names)
                if isinstance(last, ast.Expr):
                    value = eval(compile(ast.Expression(last.value), label, "eval", dont_inherit=True), self.names)
                    self.last_figure = figure_of(value)
                    sys.displayhook(value)
            finally:
                self.streams.restore()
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

    def take_figures(self) -> list[str]:
        last, self.last_figure = self.last_figure, None
        return self.gallery.take(last)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        self.gallery.caps = request.get("draw")
        if "run" not in request:
            # These would otherwise come with the next run's output.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return self.hand_over(request)
        reply: dict[str, Any] = {"status": self.run(request["run"])}
        if request.get("modules") is not None:
            self.restrict(request["modules"])
        if self.gallery.caps:
            reply["figures"] = self.take_figures()
        return reply

    def hand_over(self, request: dict[str, Any]) -> dict[str, Any]:
        if "figures" in request:
            return {"figures": self.take_figures()}
        if request["get"] not in self.names:
            return {}
        value = self.names[request["get"]]
        figure = figure_of(value)
        return {"data": plain(value, 0)} if figure is None else {"png": base64.b64encode(png(figure)).decode()}


def figure_of(value: Any) -> Any:
    figure = getattr(value, "figure", value) if type(value).__module__.startswith(("matplotlib.", "seaborn.")) else None
    return figure if hasattr(figure, "savefig") else None


def png(figure: Any, **options: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight", **options)
    return image.getvalue()


def small_png(figure: Any, most_bytes: int) -> bytes:
    dpi = min(figure.dpi, LONGEST_SIDE / max(figure.get_size_inches()))
    while True:
        image = png(figure, dpi=dpi)
        # Text outside the figure's bounds makes the image larger.
        side = max(int.from_bytes(image[16:20], "big"), int.from_bytes(image[20:24], "big"))
        excess = max(side / (LONGEST_SIDE * 1.25), math.sqrt(len(image) / most_bytes))
        if excess <= 1:
            return image
        dpi /= excess * 1.1


def is_empty(figure: Any) -> bool:
    """Whether it has nothing but bare axes."""
    parts = [figure.artists, figure.images, figure.legends, figure.lines, figure.patches, figure.texts]
    for axes in figure.axes:
        parts += [axes.has_data(), axes.artists, axes.tables, axes.texts, axes.get_title(), axes.get_xlabel(), axes.get_ylabel()]
    return not any(parts)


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
    requests, replies, process = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "wb"), os.getpid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    session = Session()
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
