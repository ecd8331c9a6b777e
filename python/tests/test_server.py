"""`hognose serve`, over real sockets."""

import contextlib
import datetime
import json
import os
import socket
import subprocess
import sys
import threading

import pytest
from conftest import BASE, BINARY, CASES, RUNAWAY, eventually, holds

import hognose

ROUTES = {"code": "python_sandbox/eval", "messages": "macro/process", "text": "macro/process_text", "texts": "macro/process_text_batch"}
EVAL = ROUTES["code"]


def test_every_case_holds_and_fits_the_openapi_document(serve):
    server = serve("--timeout-ms", "100000")
    document = server.ask("/openapi.json", method="GET")[1]
    routes = {field: BASE + route for field, route in ROUTES.items()} | {"preset": "/api/prompt"}
    run = "/api/run"
    answers = {route: document["paths"][route]["post"]["responses"]["200"] for route in [*routes.values(), run]}
    schemas = {route: hognose.Schema(answer["content"]["application/json"]["schema"] | {"components": document["components"]}) for route, answer in answers.items()}
    for case in CASES:
        request, expect = case["request"], case["expect"]
        own_route = next((route for field, route in routes.items() if field in request), BASE + EVAL)
        is_standard = "dialect" not in request and {"text", "texts", "messages"} & set(request)
        for route in [run] if is_standard else [run, own_route]:
            status, response = server.ask(route, request)
            assert status == (400 if expect.get("error") == "RequestError" else 200), case
            assert response.get("error_code") == "MISSING_REQUIRED" or holds(request, expect, response), case
            assert status == 400 or schemas[route].validate(response) == [], case
    for path, methods in document["paths"].items():
        assert all(server.ask(path, method=method.upper())[0] in (200, 400) for method in methods)


def test_only_smarttaverns_routes_default_to_its_dialect(serve):
    server, request = serve(), {"text": "{{getvar:a}} <<getvar:b>>", "variables": {"a": "{{getvar:b}}", "b": 1}}
    assert server.ask("/api/run", request)[1]["text"] == "{{getvar:b}} <<getvar:b>>"
    assert server.ask(ROUTES["text"], request)[1]["text"] == "1 1"
    assert server.ask("/api/run", {"code": "1 > 2", "value": True})[1]["value"] is False
    assert server.ask(ROUTES["messages"], {"preset": {"prompts": [], "prompt_order": []}})[0] == 400


def test_bad_requests_get_json_errors(serve):
    server = serve("--request-bytes", "1000")
    assert server.ask(EVAL, {"text": "a"}) == (400, {"error_code": "MISSING_REQUIRED", "message": "the request needs 'code'", "missing": ["code"]})
    assert [server.ask(route)[1]["missing"] for route in [*ROUTES.values(), "macro/register"]] == [[field] for field in [*ROUTES, "macros"]]
    for route, body, expected in [
        (EVAL, b'{"code": ', (400, "INVALID_JSON")),
        (EVAL, b'{"code": "\xff"}', (400, "INVALID_JSON")),
        (EVAL, [], (400, "INVALID_REQUEST")),
        (EVAL, {"code": 1}, (400, "INVALID_REQUEST")),
        ("macro/register", {"macros": 1}, (400, "INVALID_REQUEST")),
        (EVAL, b" " * 20_000_000, (413, "BODY_TOO_LARGE")),
        ("/nowhere", None, (404, "NOT_FOUND")),
        ("/api/health", None, (405, "METHOD_NOT_ALLOWED")),
    ]:
        status, response = server.ask(route, body)
        assert (status, response["error_code"]) == expected
    assert [server.ask(EVAL, '{"code": "1"}'.encode(encoding))[1]["result"] for encoding in ["utf-8-sig", "utf-16"]] == ["1", "1"]


def test_only_its_own_host_and_origin_are_served(serve):
    server = serve("--allow-host", "proxy.test", "--allow-origin", "https://page.test")
    own = [{"Host": f"localhost:{server.port}"}, {"Host": "proxy.test"}, {"Origin": f"http://localhost:{server.port}"}, {"Origin": "https://page.test"}]
    foreign = [{"Host": "other.test"}, {"Host": "localhost.other.test"}, {"Origin": "null"}, {"Origin": "http://localhost:1"}, {"Origin": "http://page.test"}]
    assert [server.ask(EVAL, {"code": "1"}, **headers)[0] for headers in own + foreign] == [200] * 4 + [403] * 5
    assert "Access-Control-Allow-Origin" not in server.headers
    assert server.ask(EVAL, method="OPTIONS", Origin="https://page.test")[0] == 204
    assert server.headers["Access-Control-Allow-Origin"] == "https://page.test"


def test_another_address_needs_the_flag_and_a_token(serve):
    for flags in [[], ["--allow-nonlocal"], ["--token", "t"], ["--allow-nonlocal", "--token", " "]]:
        refused = subprocess.run([BINARY, "serve", "--host", "0.0.0.0", "--port", "0", *flags], capture_output=True, text=True, timeout=20)
        assert refused.returncode == 2 and "--allow-nonlocal" in refused.stderr
    server = serve("--token", "secret")
    assert [server.ask("macro/list", Authorization=given)[0] for given in ["", "Bearer secre", "secret", "Bearer secret"]] == [401, 401, 401, 200]
    assert [server.ask(route, method="GET")[0] for route in ["/metrics", "/api/health"]] == [401, 200]


def test_slow_snippets_and_clients_hold_up_nothing(serve):
    server, medium = serve("--jobs", "2", "--instructions", str(2**62), "--timeout-ms", "60000"), {"code": "len('a' * 10 ** 7)"}
    with contextlib.ExitStack() as stack:
        for start in [b"POST / HT", f"POST {BASE}{EVAL} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{{".encode()] * 50:
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(start)
        for _ in range(2):
            stack.callback(server.send(EVAL, {"code": RUNAWAY}).close)
        eventually(lambda: server.ask(EVAL, medium)[1].get("error_code") == "OVERLOADED")
        assert server.ask(EVAL, {"code": "6 * 7"})[1]["result"] == "42"
        health = server.ask("/api/health", method="GET")[1]
        assert health["status"] == "healthy" and datetime.datetime.fromisoformat(health["timestamp"])
    # The runaways end when their clients go.
    eventually(lambda: server.ask(EVAL, medium)[0] == 200)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_long_requests_keep_the_usual_priority(serve):
    """Their deadline is on the wall's clock, so a lower one would time them out beside busy processes."""
    server = serve()
    assert server.ask(EVAL, {"code": "len('a' * 10 ** 7)"})[0] == 200
    with contextlib.closing(server.send(EVAL, {"code": RUNAWAY})):
        server.ask("/api/health", method="GET")
        threads = os.listdir(f"/proc/{server.process.pid}/task")
        assert {os.getpriority(os.PRIO_PROCESS, int(thread)) for thread in threads} == {os.getpriority(os.PRIO_PROCESS, 0)}


def test_it_stops_gracefully_and_logs_no_users_text(serve, gateway):
    server = serve("--gateway", gateway.url)
    gateway.answers["/api/modules/private"] = release = threading.Event()
    server.ask("macro/register", {"macros": [{"name": "private", "handler_api": "private"}]})
    server.ask(EVAL, {"code": "private"})
    server.ask("/private?private")
    metrics = server.ask("/metrics", method="GET")[1]
    assert f'hognose_requests_total{{route="{BASE}{EVAL}",status="200"}} 1' in metrics and 'hognose_failures_total{kind="NameError"} 1' in metrics
    with contextlib.closing(server.send("macro/process_text", {"text": "{{private}}"})) as pending:
        eventually(lambda: gateway.calls)
        server.process.terminate()
        eventually(lambda: "stopping" in server.log.read_text())
        release.set()
        assert json.load(pending.getresponse())["text"] == "late"
    assert server.process.wait(20) == 0
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert [line["status"] for line in lines if "status" in line] == [200, 200, 404, 200, 200] and "private" not in str(lines) + metrics
