"""A sandbox's two runs, as functions for a model to call.

Frameworks build a tool's schema from its annotations, so those here are real objects, and not text.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Optional

if TYPE_CHECKING:
    from ._sandbox import Execution, Sandbox

# Makes a tool's result from the run, the name of its first parameter, and the seconds that it had.
Presenter = Callable[["Execution", str, float], Any]

DOCSTRING = """{summary} It gives the return code, standard output and standard error.

{surroundings}

Args:
    {parameter} (str): {meaning}
    timeout (float, optional): Seconds after which it is stopped. The default, and the most, is {most:g}.
"""


def lowered(asked: Any, most: float) -> float:
    """What a model sends may be of any type, whatever the schema says."""
    try:
        seconds = float(asked)
    except (TypeError, ValueError, OverflowError):
        return most
    return seconds if 0 < seconds < most else most


def make(sandbox: "Sandbox", awaitable: bool, present: Presenter) -> "list[Callable[..., Any]]":
    most = sandbox._native.timeout()

    def python(code: str, timeout: Optional[float] = None) -> Any:
        seconds = lowered(timeout, most)
        return present(sandbox.execute_python_code(code, seconds), "code", seconds)

    def shell(command: str, timeout: Optional[float] = None) -> Any:
        seconds = lowered(timeout, most)
        return present(sandbox.execute_shell_command(command, seconds), "command", seconds)

    async def awaited_python(code: str, timeout: Optional[float] = None) -> Any:
        seconds = lowered(timeout, most)
        return present(await sandbox.execute_python_code_async(code, seconds), "code", seconds)

    async def awaited_shell(command: str, timeout: Optional[float] = None) -> Any:
        seconds = lowered(timeout, most)
        return present(await sandbox.execute_shell_command_async(command, seconds), "command", seconds)

    tools: list[Callable[..., Any]] = [awaited_python, awaited_shell] if awaitable else [python, shell]
    wording = [
        ("execute_python_code", "Runs Python in a fresh confined process.", "code", "The program. Only what it prints is shown."),
        ("execute_shell_command", "Runs a command in a fresh confined process.", "command", "The shell command."),
    ]
    surroundings = sandbox._native.description()
    for tool, (name, summary, parameter, meaning) in zip(tools, wording):
        tool.__name__ = tool.__qualname__ = name
        tool.__doc__ = DOCSTRING.format(summary=summary, surroundings=surroundings, parameter=parameter, meaning=meaning, most=most)
    return tools
