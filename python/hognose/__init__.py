"""Runs untrusted Python-subset snippets and renders {{macro}} prompt templates: exactly, fast, and within a budget.

>>> line = Engine().template("{{name}} has {{hp}} HP.")
>>> line.render({"name": "Mara", "hp": 42})
'Mara has 42 HP.'

`eval_expr`, `process_text_value` and their kin stand in for SmartTavern's modules. `Sandbox` runs real Python and shell.
"""

import json as _json
from typing import Any as _Any

from . import _data, _files, _native, agentscope  # noqa: F401  The native half calls the first two.
from ._errors import Error, SandboxError
from ._native import (
    Card,
    Chat,
    Column,
    Engine,
    Lorebook,
    Plan,
    Preset,
    Program,
    RegexScripts,
    Schema,
    Session,
    Template,
    Variables,
    extract_json,
    literal_eval,
)
from ._sandbox import Execution, PythonSession, Sandbox
from ._smarttavern import (
    clear_custom_macros,
    configure,
    eval_expr,
    handle,
    list_custom_macros,
    process_messages,
    process_text_batch,
    process_text_value,
    register_custom_macros,
    sub,
)

__version__ = _native.VERSION

PLAN_SCHEMA: dict[str, _Any] = _json.loads(_native.PLAN_SCHEMA)
"""The JSON Schema of a plan, for a prompt and for validation."""

__all__ = [
    "PLAN_SCHEMA",
    "Card",
    "Chat",
    "Column",
    "Engine",
    "Error",
    "Execution",
    "Lorebook",
    "Plan",
    "Preset",
    "Program",
    "PythonSession",
    "RegexScripts",
    "Sandbox",
    "SandboxError",
    "Schema",
    "Session",
    "Template",
    "Variables",
    "agentscope",
    "clear_custom_macros",
    "configure",
    "eval_expr",
    "extract_json",
    "handle",
    "list_custom_macros",
    "literal_eval",
    "process_messages",
    "process_text_batch",
    "process_text_value",
    "register_custom_macros",
    "sub",
]
