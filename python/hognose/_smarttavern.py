"""The functions of SmartTavern's `python_sandbox` and `macro` modules. They share one engine and one list of macros."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import Any, Optional, Union

from ._native import Engine, Registry, Variables

Table = Union[Mapping[str, Any], Variables, None]
Policy = Optional[Mapping[str, Any]]

_lock = threading.RLock()
_base = _engine = Engine()
_registry = Registry()
_gateway: str | None = None


def configure(*, gateway: str | None = None, engine: Engine | None = None) -> None:
    """Sets both the address at which custom macros' handlers are called, and the engine whose settings these functions have.

    By default there is no gateway, so a custom macro prints nothing. Registered macros are kept.
    """
    global _base, _engine, _gateway
    with _lock:
        base = engine or Engine()
        _engine = _registry.install(base, gateway)
        _base, _gateway = base, gateway


def handle(request: Mapping[str, Any]) -> dict[str, Any]:
    """Answers a request of any kind. Every failure is a response too."""
    return _engine.handle(request)


def eval_expr(code: str, variables: Table = None, policy: Policy = None) -> dict[str, Any]:
    """Runs a snippet, and gives `{success, result, error, variables: {initial, final}}`."""
    return _engine.handle({"code": code, "variables": variables, "policy": policy})


def process_text_value(text: str, variables: Table = None, policy: Policy = None) -> dict[str, Any]:
    """Renders a text, and gives `{text, variables: {initial, final}}`."""
    return _engine.handle({"text": text, "variables": variables, "policy": policy})


def process_messages(messages: Sequence[Mapping[str, Any]], variables: Table = None, policy: Policy = None) -> dict[str, Any]:
    """Renders each message's content, in order over one table, and gives `{messages, variables: {initial, final}}`."""
    return _engine.handle({"messages": messages, "variables": variables, "policy": policy})


def process_text_batch(texts: Sequence[str], variables: Table = None, policy: Policy = None) -> dict[str, Any]:
    """Renders each text from the same table, and gives `{texts, variables_list}`."""
    return _engine.handle({"texts": texts, "variables": variables, "policy": policy})


def register_custom_macros(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Registers a list of `{name, handler_api}`, and gives `{success, count}`. See `configure` for the gateway."""
    with _lock:
        count = _registry.register(items or [])
        configure(gateway=_gateway, engine=_base)
    return {"success": True, "count": count}


def list_custom_macros() -> dict[str, str]:
    """Each registered name, and its handler."""
    with _lock:
        return dict(_registry.items())


def clear_custom_macros() -> dict[str, Any]:
    """Forgets the registered macros, and gives `{success}`."""
    global _registry
    with _lock:
        _registry = Registry()
        configure(gateway=_gateway, engine=_base)
    return {"success": True}
