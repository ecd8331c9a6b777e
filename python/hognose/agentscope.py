"""A sandbox's tools for AgentScope 1.0 and 2.0, which must be installed."""

from __future__ import annotations

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any

from . import _tools
from ._sandbox import Execution, Sandbox

__all__ = ["tools"]


def _text(execution: Execution, parameter: str, seconds: float) -> str:
    if execution.timed_out:
        # The sandbox's own notice is the last line. AgentScope's agents know this one.
        before, line_end, _ = execution.stderr.removesuffix("\n").rpartition("\n")
        notice = f"TimeoutError: The {parameter} execution exceeded the timeout of {seconds:g} seconds."
        execution = dataclasses.replace(execution, stderr=before + line_end + notice)
    return str(execution)


def tools(sandbox: Sandbox) -> list[Callable[..., Any]]:
    """Awaitable `execute_python_code` and `execute_shell_command`, as from `Sandbox.tools`, with AgentScope's results.

    In AgentScope 1.0, pass each to `Toolkit.register_tool_function`. In 2.0, wrap each in a `FunctionTool`.
    """
    tool, message = importlib.import_module("agentscope.tool"), importlib.import_module("agentscope.message")

    def present(execution: Execution, parameter: str, seconds: float) -> Any:
        content = [message.TextBlock(type="text", text=_text(execution, parameter, seconds))]
        if not hasattr(tool, "ToolChunk"):
            return tool.ToolResponse(content=content)
        states = message.ToolResultState
        return tool.ToolChunk(content=content, state=states.SUCCESS if execution.returncode == 0 else states.ERROR)

    return _tools.make(sandbox, True, present)
