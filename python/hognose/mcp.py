"""The Model Context Protocol server, on standard input and output: `python -m hognose.mcp`."""

from __future__ import annotations

import argparse
import signal
import sys
import threading
from collections.abc import Sequence

from . import Engine, Error, Sandbox, _native

__all__ = ["serve"]


def _leave(*_: object) -> None:
    sys.exit()


def serve(engine: Engine | None = None, sandbox: Sandbox | None = None, *, prelude: str = "", modules: Sequence[str] | None = None) -> None:
    """Serves one client until it closes standard input, or SIGTERM raises `SystemExit`. With a sandbox, it also offers real Python and shell."""
    # These would end the process on the spot, and leave the temporary workspace.
    signals = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [number for number in signals if on_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _leave)
    try:
        _native.serve_mcp(engine or Engine(), sandbox._native if sandbox else None, prelude, modules)
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hognose.mcp", description="Serve the Model Context Protocol on standard input and output.")
    parser.add_argument("--extended", action="store_true", help="turn on the extended whitelist")
    parser.add_argument("--allow-exec", action="store_true", help="also offer real Python and shell, in a confined process")
    parser.add_argument("--data", metavar="DIR", help="a folder to show, read-only, as data/")
    parser.add_argument("--workspace", metavar="DIR", help="the working directory (default: a temporary one)")
    parser.add_argument("--prelude", metavar="CODE", default="", help="code that starts the Python session")
    parser.add_argument("--modules", metavar="NAMES", type=lambda names: names.split(","), help="the only modules that the session may import")
    flags = parser.parse_args()
    if not flags.allow_exec and (flags.data or flags.workspace or flags.prelude or flags.modules):
        parser.error("those options need --allow-exec")
    signal.signal(signal.SIGINT, _leave)
    try:
        sandbox = Sandbox(data=flags.data, workspace=flags.workspace) if flags.allow_exec else None
        serve(Engine(extended=flags.extended), sandbox, prelude=flags.prelude, modules=flags.modules)
    except Error as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
