"""The functions of SmartTavern's `python_sandbox` and `macro` modules. They share one engine and one list of macros."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Optional, Union

from ._errors import Error
from ._native import Engine, Registry, Variables, answer

Table = Union[Mapping[str, Any], Variables, None]
Policy = Optional[Mapping[str, Any]]

_lock = threading.RLock()
_base = _engine = Engine()
_registry = Registry()
_gateway: str | None = None
_call: Callable[..., Any] | None = None
_share = False


def configure(*, gateway: str | None = None, engine: Engine | None = None, call: Callable[..., Any] | None = None, share: bool = False) -> None:
    """Sets all four of these at once, so what is left out goes back to its default. Registered macros are kept.

    - `engine` has the limits and other settings.
    - `call(path, payload, namespace=...)` answers custom macros, or else `gateway` is the address at which their handlers
      are called. With neither, a custom macro prints nothing.
    - With `share=True`, `initial` and `final` are shallow copies that hold the caller's own objects for what did not change.
    """
    global _base, _engine, _gateway, _call, _share
    if call is not None and not callable(call):
        raise TypeError("call: expected a function, such as core.call_api")
    if call is not None and gateway is not None:
        raise ValueError("give call or gateway, not both")
    with _lock:
        base = engine or Engine()
        _engine = _registry.install(base, gateway, call)
        _base, _gateway, _call, _share = base, gateway, call, bool(share)


def handle(request: Mapping[str, Any]) -> dict[str, Any]:
    """Answers a request of any kind, with the defaults of any JSON request. Every failure is a response too."""
    return answer(_engine, request, _share, False)


def eval_expr(code: str, variables: Table = None, policy: Policy = None) -> dict[str, Any]:
    """Runs a snippet, and gives `{success, result, error, variables: {initial, final}}`."""
    return answer(_engine, {"code": code, "variables": variables, "policy": policy}, _share, False)


def process_text_value(text: str, variables: Table = None, policy: Policy = None) -> dict[str, Any]:
    """Renders a text, and gives `{text, variables: {initial, final}}`. At a limit, `text` is as typed, beside `error`."""
    return answer(_engine, {"text": text, "variables": variables, "policy": policy}, _share, True)


def process_messages(
    messages: Sequence[Mapping[str, Any]], variables: Table = None, policy: Policy = None, *, verbatim_roles: Sequence[str] | None = None
) -> dict[str, Any]:
    """Renders each message's content, in order over one table, and gives `{messages, variables: {initial, final}}`.

    A message that reaches a limit stays as typed, and adds `error`. Those of `verbatim_roles` run no macros.
    """
    return answer(_engine, {"messages": messages, "variables": variables, "policy": policy, "verbatim_roles": verbatim_roles}, _share, True)


def process_text_batch(texts: Sequence[str], variables: Table = None, policy: Policy = None) -> dict[str, Any]:
    """Renders each text from the same table, and gives `{texts, variables_list}`.

    A text that reaches a limit stays as typed, and adds `error`.
    """
    return answer(_engine, {"texts": texts, "variables": variables, "policy": policy}, _share, True)


def sub(pattern: str, replacement: str, text: str, count: int = 0, flags: int = 0) -> str:
    """`re.sub` under the limits of the configured engine. A bad pattern, or a limit, raises `Error`."""
    arguments = {"pattern": pattern, "replacement": replacement, "text": text, "count": count, "flags": flags}
    try:
        return _base.eval("re.sub(vars['pattern'], vars['replacement'], vars['text'], vars['count'], vars['flags'])", arguments)
    except Error as error:
        # The line and the column are of no code that the caller has seen.
        raise Error(error.kind, error.message, help=error.help) from None


def _install() -> None:
    configure(gateway=_gateway, engine=_base, call=_call, share=_share)


def register_custom_macros(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Registers a list of `{name, handler_api}`, and gives `{success, count}`. `configure` says who answers them."""
    with _lock:
        count = _registry.register(items or [])
        _install()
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
        _install()
    return {"success": True}
