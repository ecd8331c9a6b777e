"""The Model Context Protocol server, on standard input and output: `python -m hognose.mcp`."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Sequence

from . import Engine, Error, Sandbox, _native

__all__ = ["serve"]


def serve(engine: Engine | None = None, sandbox: Sandbox | None = None, *, prelude: str = "", modules: Sequence[str] | None = None) -> None:
    """Serves one client until it closes standard input. With a sandbox, it also offers real Python and shell."""
    _native.serve_mcp(engine or Engine(), sandbox._native if sandbox else None, prelude, modules)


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
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        sandbox = Sandbox(data=flags.data, workspace=flags.workspace) if flags.allow_exec else None
        serve(Engine(extended=flags.extended), sandbox, prelude=flags.prelude, modules=flags.modules)
    except Error as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
