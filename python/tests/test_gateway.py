"""Registered macros, through the package and through the server alike."""

import threading
import types

import pytest
from conftest import eventually

import hognose


@pytest.fixture(params=["package", "server"])
def host(request, gateway, serve):
    if request.param == "server":
        server = serve("--gateway", gateway.url, "--request-bytes", "100000")
        yield types.SimpleNamespace(
            register=lambda items: server.ask("macro/register", {"macros": items})[1],
            items=lambda: server.ask("macro/list", method="GET")[1]["items"],
            clear=lambda: server.ask("macro/clear")[1],
            handle=lambda body: server.ask("macro/process_text", body)[1],
        )
    else:
        hognose.configure(gateway=gateway.url, engine=hognose.Engine(request_bytes=100_000))
        yield types.SimpleNamespace(
            register=hognose.register_custom_macros,
            items=hognose.list_custom_macros,
            clear=hognose.clear_custom_macros,
            handle=lambda body: hognose.handle({"dialect": "smarttavern", **body}),
        )
        hognose.clear_custom_macros()
        hognose.configure()


def test_names_are_normalised_and_bad_entries_skipped(host):
    pairs = [(" Sky ", "a/b"), ("user", "plugins:c"), ("", "a"), ("up", "../a"), ("back", "a\\b"), ("url", "http://127.0.0.1/a")]
    assert host.register([{"name": name, "handler_api": path} for name, path in pairs]) == {"success": True, "count": 6}
    assert host.items() == {"sky": "a/b", "user": "plugins:c"}
    assert host.handle({"text": "{{user}}", "variables": {"user_name": "Mara"}})["text"] == "Mara"
    assert (host.clear(), host.items(), host.handle({"text": "{{sky}}"})["text"]) == ({"success": True}, {}, "{{sky}}")


def test_a_handler_is_found_called_once_and_replaces_the_table(host, gateway):
    gateway.answers["/api/plugins/a/b"] = 200, {"text": "{{getvar:new}}", "variables": {"new": 1}}
    host.register([{"name": "sky", "handler_api": "a/b"}])
    response = host.handle({"text": "{{setvar:x:1}}{{SKY::a::b,c}}{{python:len('a' * 10 ** 7)}}", "variables": {"old": 0}})
    assert response == {"text": "110000000", "variables": {"initial": {"old": 0}, "final": {"new": 1}}}
    policy = {"undefined_get": "error", "error_token": "[UndefinedVar:{name}]"}
    sent = {"name": "sky", "params": "a::b,c", "variables": {"old": 0, "x": "1"}, "policy": policy}
    assert gateway.calls == [(f"/api/{area}/a/b", sent) for area in ["modules", "workflow", "plugins"]]


def test_each_kind_of_answer(host, gateway):
    host.register([{"name": "sky", "handler_api": "a?%2e"}])
    printed = [("bare", "bare"), (7, "7"), (1e21, "1e+21"), ({"text": 1.0}, "1.0"), ({"text": None}, ""), ({"other": 1}, ""), ("x" * 200_000, "")]
    for answer, text in [((200, body), text) for body, text in printed] + [((500, "no"), ""), ((307, "no"), "")]:
        gateway.answers["/api/modules/a%3F%252e"], gateway.calls[:] = answer, []
        assert (host.handle({"text": "[{{sky}}]"})["text"], len(gateway.calls)) == (f"[{text}]", 1)


def test_a_slow_handler_meets_the_deadline(host, gateway):
    gateway.answers["/api/workflow/slow"] = release = threading.Event()
    host.register([{"name": "slow", "handler_api": "workflow:slow"}])
    response = host.handle({"text": "{{slow}}", "limits": {"timeout_ms": 200}})
    release.set()
    assert response["error"].startswith("TimeoutError")


def test_by_default_there_is_no_gateway():
    hognose.register_custom_macros([{"name": "sky", "handler_api": "a"}])
    response = hognose.process_text_value("[{{sky}}]")
    hognose.clear_custom_macros()
    assert response["text"] == "[]" and "no gateway" in response["diagnostics"][0]["message"]


def test_a_client_that_leaves_frees_its_thread_from_a_slow_handler(serve, gateway):
    server = serve("--gateway", gateway.url, "--jobs", "1", "--timeout-ms", "60000")
    gateway.answers["/api/modules/slow"] = release = threading.Event()
    server.ask("macro/register", {"macros": [{"name": "slow", "handler_api": "slow"}]})
    connection = server.send("macro/process_text", {"text": "{{slow}}"})
    eventually(lambda: gateway.calls)
    connection.close()
    assert any(server.ask("python_sandbox/eval", {"code": "len('a' * 10 ** 7)"})[0] == 200 for _ in range(10))
    release.set()
