"""The tests need the package installed, and the command built: HOGNOSE names it, or else it is the debug build."""

import contextlib
import http.client
import http.server
import json
import os
import runpy
import subprocess
import threading
import time
from pathlib import Path

import pytest

os.environ["TZ"] = "UTC"  # As the cases assume.

import hognose  # noqa: E402

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("HOGNOSE", str(ROOT / "target/debug/hognose"))
BASE = "/api/modules/smarttavern/"
CASES = [json.loads(line) for path in sorted((ROOT / "tests/cases").glob("*.jsonl")) for line in path.read_bytes().splitlines()]
RUNAWAY = r"re.match(r'(a*)*\1b', 'a' * 99)"
holds = runpy.run_path(str(ROOT / "tests/oracle/check.py"))["holds"]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Server:
    def __init__(self, log, *flags):
        self.log = log
        with log.open("w") as stderr:
            self.process = subprocess.Popen([BINARY, "serve", "--port", "0", *flags], stdout=subprocess.PIPE, stderr=stderr, text=True)
        self.port = int(self.process.stdout.readline().rsplit(":", 1)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def send(self, route, body=None, method="POST", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection.request(method, route if route.startswith("/") else BASE + route, data, headers)
        return connection

    def ask(self, *arguments, **options):
        """The status, and the body as JSON if it is that."""
        with contextlib.closing(self.send(*arguments, **options)) as connection:
            response = connection.getresponse()
            self.headers, text = response.headers, response.read().decode()
        return response.status, json.loads(text) if response.headers["Content-Type"] == "application/json" else text


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*flags):
        servers.append(Server(tmp_path / f"log{len(servers)}", *flags))
        return servers[-1]

    yield start
    for server in servers:
        server.process.kill()
        server.process.communicate()


@pytest.fixture
def gateway():
    """A gateway on loopback. `answers` maps a path to a status and a body, or to an event to wait for. `calls` is what came."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            answer = server.answers.get(self.path, (404, {}))
            if isinstance(answer, threading.Event):
                answer.wait(30)
                answer = (200, "late")
            with contextlib.suppress(OSError):
                self.send_response(answer[0])
                self.send_header("Location", "/api/modules/elsewhere")
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.calls, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def confinement():
    try:
        hognose.Sandbox().execute_shell_command("")
    except hognose.SandboxError as error:
        if "REQUIRE_SANDBOX" in os.environ:
            raise
        pytest.skip(str(error))
