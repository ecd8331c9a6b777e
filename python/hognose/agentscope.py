"""A sandbox's tools for AgentScope 1.0 and 2.0, which must be installed.

`execute_python_code` and `execute_shell_command` take the place of AgentScope's own, and share one default `Sandbox`.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

from . import _tools
from ._sandbox import Execution, Sandbox

__all__ = ["execute_python_code", "execute_shell_command", "tools"]

# These are made when one of them is first asked for.
execute_python_code: Callable[..., Any]
execute_shell_command: Callable[..., Any]


def _text(execution: Execution, parameter: str, seconds: float) -> str:
    if execution.timed_out:
        # The sandbox's own notice is the last line. AgentScope's agents know this one.
        before, line_end, _ = execution.stderr.removesuffix("\n").rpartition("\n")
        notice = f"TimeoutError: The {parameter} execution exceeded the timeout of {seconds:g} seconds."
        execution = dataclasses.replace(execution, stderr=before + line_end + notice)
    return str(execution)


def _as_function_tool(function: Callable[..., Any], function_tool: Any) -> Callable[..., Any]:
    """A tool of AgentScope 2.0 that can still be called and inspected as the function that it is."""

    class Tool(function_tool):  # type: ignore[misc]
        async def __call__(self, *arguments: Any, **keywords: Any) -> Any:
            return await super().__call__(**inspect.signature(function).bind(*arguments, **keywords).arguments)

    return functools.update_wrapper(Tool(function), function)


def tools(sandbox: Sandbox) -> list[Callable[..., Any]]:
    """Awaitable `execute_python_code` and `execute_shell_command`, as from `Sandbox.tools`, with AgentScope's results.

    In AgentScope 1.0, pass each to `Toolkit.register_tool_function`. In 2.0, pass the list as `Toolkit(tools=...)`.
    """
    tool, message = importlib.import_module("agentscope.tool"), importlib.import_module("agentscope.message")

    def present(execution: Execution, parameter: str, seconds: float) -> Any:
        content = [message.TextBlock(type="text", text=_text(execution, parameter, seconds))]
        if not hasattr(tool, "ToolChunk"):
            return tool.ToolResponse(content=content)
        states = message.ToolResultState
        return tool.ToolChunk(content=content, state=states.SUCCESS if execution.returncode == 0 else states.ERROR)

    functions = _tools.make(sandbox, True, present)
    if not hasattr(tool, "FunctionTool"):
        return functions
    return [_as_function_tool(function, tool.FunctionTool) for function in functions]


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    made = {function.__name__: function for function in tools(Sandbox())}
    globals().update(made)
    return made[name]
