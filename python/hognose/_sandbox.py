"""Real Python and shell, in a process that the kernel confines."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

from . import _native, _tools

AnyPath = Union[str, "os.PathLike[str]"]


@dataclass(frozen=True)
class Execution:
    """What came of a confined run. After a timeout, `returncode` is -1. Its str() is the form that AgentScope's agents expect."""

    returncode: int
    stdout: str
    stderr: str
    timed_out: bool = False
    truncated: bool = False

    def __str__(self) -> str:
        return f"<returncode>{self.returncode}</returncode><stdout>{self.stdout}</stdout><stderr>{self.stderr}</stderr>"


class Sandbox:
    """A workspace, a read-only data folder and limits, for any number of runs. It needs Linux and bubblewrap.

    Confined code has no network, none of the host's environment but its time zone, and no other files but the system's and the interpreter's.
    Where that cannot be had, `SandboxError` says why.

    Args:
        python: The interpreter. By default this one, with its packages.
        workspace: The working directory. By default a temporary one, which goes with the sandbox.
        data: A folder that is seen as `data/`.
        timeout: The most seconds that a run has. By default SANDBOX_MAX_EXECUTION_TIME, or 30.
        memory_mb: For all of a run's processes. By default SANDBOX_MAX_MEMORY_MB, or 512.
        processes: Processes and threads at once. By default 64.
        file_mb: For each file. By default 64.
        workspace_mb: How much the workspace may grow. By default 8 times `file_mb`, and at least 512.
        output_bytes: What is kept of stdout, and of stderr, from their start and their end. By default 1 MiB.
        audit_log: A file that gets a line of JSON for each run. By default SANDBOX_AUDIT_LOG.
        log_level: DEBUG, INFO, WARNING or ERROR, for a log on standard error. By default SANDBOX_LOG_LEVEL.
        enabled: If false, it refuses. By default ENABLE_SANDBOX, or true.
    """

    def __init__(
        self,
        *,
        python: AnyPath | None = None,
        workspace: AnyPath | None = None,
        data: AnyPath | None = None,
        timeout: float | None = None,
        memory_mb: int | None = None,
        processes: int | None = None,
        file_mb: int | None = None,
        workspace_mb: int | None = None,
        output_bytes: int | None = None,
        audit_log: AnyPath | None = None,
        log_level: str | None = None,
        enabled: bool | None = None,
    ) -> None:
        settings = dict(
            python=python or sys.executable or None,
            workspace=workspace,
            data=data,
            timeout=timeout,
            memory_mb=memory_mb,
            processes=processes,
            file_mb=file_mb,
            workspace_mb=workspace_mb,
            output_bytes=output_bytes,
            audit_log=audit_log,
            log_level=log_level,
            enabled=enabled,
        )
        self._native = _native.Sandbox(settings)

    @property
    def workspace(self) -> Path:
        """Where the workspace is. What is in it was made by confined code, and may be links to anywhere."""
        return self._native.workspace()

    def execute_python_code(self, code: str, timeout: float | None = None) -> Execution:
        """Runs Python in a fresh process. `timeout` can only lower the sandbox's. Code that fails or times out raises nothing."""
        return Execution(**self._native.execute(False, code, timeout, None))

    def execute_shell_command(self, command: str, timeout: float | None = None) -> Execution:
        """Runs a command in a fresh process, with bash, or with /bin/sh on a host that lacks it."""
        return Execution(**self._native.execute(True, command, timeout, None))

    async def execute_python_code_async(self, code: str, timeout: float | None = None) -> Execution:
        """As `execute_python_code`. Cancelling the task kills the process."""
        return await self._on_a_thread(False, code, timeout)

    async def execute_shell_command_async(self, command: str, timeout: float | None = None) -> Execution:
        """As `execute_shell_command`. Cancelling the task kills the process."""
        return await self._on_a_thread(True, command, timeout)

    async def _on_a_thread(self, is_shell: bool, code: str, timeout: float | None) -> Execution:
        # These take longer to import than all the rest.
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        # The loop's own few threads would make runs wait for one another.
        cancel, thread = _native.Cancel(), ThreadPoolExecutor(1)
        try:
            return Execution(**await asyncio.wrap_future(thread.submit(self._native.execute, is_shell, code, timeout, cancel)))
        finally:
            cancel.cancel()
            thread.shutdown(wait=False)

    def tools(self, *, awaitable: bool = False) -> list[Callable[..., Any]]:
        """`execute_python_code` and `execute_shell_command` as functions to hand to a model.

        Each takes only the code or the command, and a timeout that cannot be above this sandbox's. It gives the text of the
        `Execution`, and its docstring tells the model what is there.
        """
        return _tools.make(self, awaitable, lambda execution, *_: str(execution))

    def session(self, *, prelude: str = "", modules: Sequence[str] | None = None) -> PythonSession:
        """A Python whose globals last from one call to the next.

        `prelude` runs whenever its process starts. With `modules`, code that imports any other is refused; that steers a
        model, and is no security boundary.
        """
        return PythonSession(self._native.session(prelude, modules))


class PythonSession:
    """A confined Python for data work, from `Sandbox.session`. It serves one call at a time. Use it in a `with` block."""

    def __init__(self, native: _native.PythonSession) -> None:
        self._native: _native.PythonSession | None = native

    def _open(self) -> _native.PythonSession:
        if self._native is None:
            raise ValueError("the session is closed")
        return self._native

    def run(self, code: str, timeout: float | None = None) -> Execution:
        """Runs code, and prints the value of a last expression. After a timeout, `stderr` says that the session was restarted."""
        return Execution(**self._open().run(code, timeout))

    def get_global(self, name: str) -> Any:
        """What a global holds, as plain data, or as PNG bytes for a matplotlib figure. One that is not set raises `KeyError`."""
        return self._open().get_global(name)

    def take_figures(self) -> list[bytes]:
        """The figures that were shown, are open or were the last expression, as PNGs. They are then closed."""
        return self._open().take_figures()

    def save_figure(self, name: str, path: AnyPath) -> None:
        """Writes the figure in a global to a PNG file, which must be outside the workspace."""
        self._open().save_figure(name, path)

    def close(self) -> None:
        """Ends its process."""
        self._native = None

    def __enter__(self) -> PythonSession:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
