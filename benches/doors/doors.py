"""Every door, with the kind of input that it takes. Each sends one input to a fresh process, and gives what was said."""

from __future__ import annotations

import base64
import http.client
import json
import pickle
import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from process import Run

import hognose

Door = Callable[[Run, Any], bytes]
BINARY = sys.argv[1]
MODULES = "/api/modules/smarttavern/"


def encoded(content: Any) -> bytes:
    return content if isinstance(content, bytes) else (content if isinstance(content, str) else json.dumps(content)).encode()


def same(content: Any) -> Any:
    return content


def field(name: str, wrap: Callable[[Any], Any] = same, /, **more: Any) -> Callable[[Any], Any]:
    return lambda content: {name: wrap(content), **more}


def in_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def shell(program: str) -> str:
    return f"python3 -c {shlex.quote(program)}"


def command(line: str, wrap: Callable[[Any], Any] = same) -> Door:
    def send(run: Run, content: Any) -> bytes:
        schema = run.file("schema.json", encoded(hognose.PLAN_SCHEMA))
        with run.file("input", encoded(wrap(content))).open("rb") as stdin:
            process = run.start([BINARY, *line.format(schema=schema).split()], stdin, subprocess.STDOUT)
            with run.timed():
                return process.communicate()[0]

    return send


def route(path: str, wrap: Callable[[Any], Any]) -> Door:
    def send(run: Run, content: Any) -> bytes:
        body, server = encoded(wrap(content)), run.start([BINARY, "serve", "--port", "0", "--quiet"])
        assert server.stdout
        port = int(server.stdout.readline().rsplit(b":", 1)[1])
        with run.timed():
            connection = http.client.HTTPConnection("127.0.0.1", port)
            try:
                connection.request("POST", path, body)
            except ConnectionError:
                pass  # The server refuses a body that is too large without reading it.
            said = connection.getresponse().read()
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("POST", MODULES + "python_sandbox/eval", b'{"code": "6 * 7"}')
        assert b'"42"' in connection.getresponse().read()
        return said

    return send


def tool(name: str, wrap: Callable[[Any], Any]) -> Door:
    def send(run: Run, content: Any) -> bytes:
        server = run.start([BINARY, "mcp", "--allow-exec", "--python", sys.executable])

        def ask(method: str, parameters: Any) -> bytes:
            assert server.stdin and server.stdout
            line = encoded({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}) + b"\n"
            with run.timed():
                server.stdin.write(line)
                server.stdin.flush()
                return server.stdout.readline()

        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doors", "version": "1"}})
        said = ask("tools/call", {"name": name, "arguments": wrap(content)})
        assert b'"42"' in ask("tools/call", {"name": "evaluate", "arguments": {"code": "6 * 7"}})
        return said

    return send


CALLER = """
import pickle, sys, hognose
x, engine = pickle.load(open(sys.argv[1], "rb")), hognose.Engine()
print(flush=True)
input()
try:
    answer = eval(sys.argv[2])
except hognose.Error as error:
    answer = {"error": str(error)}
if isinstance(answer, dict):
    answer = answer.get("error")
print(repr(answer.stderr if isinstance(answer, hognose.Execution) else answer if isinstance(answer, str) else "")[:2000], flush=True)
input()
"""


def python(call: str) -> Door:
    def send(run: Run, content: Any) -> bytes:
        caller = run.start([sys.executable, "-c", CALLER, str(run.file("input", pickle.dumps(content))), call])
        assert caller.stdin and caller.stdout
        caller.stdout.readline()
        run.leave_out_memory_so_far()
        with run.timed():
            caller.stdin.write(b"\n")
            caller.stdin.flush()
            said = caller.stdout.readline()
        assert said
        return said

    return send


def playground(mode: str, action: str) -> Door:
    return route("/api/playground", field("request" if mode == "prompt" else "source", mode=mode, action=action))


COMMANDS = {
    "code": ["eval", "eval --json", "check --code", "dis"],
    "text": ["render", "render --dialect sillytavern", "check", "check --dialect sillytavern --json"],
    "preset": ["render", "render --json", "render --explain", "render --list", "check", "check --json"],
    "card": ["render", "check"],
    "reply": ["extract", "extract --strict", "extract --schema {schema}"],
    "literal": ["extract --literal"],
    "plan": ["plan", "plan --check"],
    "table": ["eval len(vars['a']) --vars -"],
    "program": [f"exec --python {sys.executable}"],
}
CALLS = {
    "code": ["engine.eval(x)", "engine.compile(x).run()", "engine.compile(x).disassemble()", "engine.check(x, code=True)", "engine.session().run(x)", "hognose.eval_expr(x)"],
    "text": [
        "engine.render(x)",
        "engine.template(x, 'sillytavern').run()",
        "engine.check(x)",
        "hognose.process_text_value(x)",
        "hognose.process_text_batch([x])",
        "hognose.process_messages([{'role': 'user', 'content': x}])",
    ],
    "preset": ["engine.prompt(hognose.Preset(x), explain=True)"],
    "card": ["hognose.Card(x)", "engine.render_file(x)"],
    "prompt": ["engine.handle(x)"],
    "reply": ["hognose.extract_json(x)"],
    "literal": ["hognose.literal_eval(x)"],
    "plan": ["engine.plan(x).run()", "hognose.Schema(hognose.PLAN_SCHEMA).feedback(x)"],
    "macros": ["hognose.register_custom_macros(x)"],
    "table": ["hognose.Variables(x)", "engine.value(\"len(vars['a'])\", x)", "hognose.eval_expr('1', x)", "engine.session(x)"],
    "program": ["hognose.Sandbox().execute_python_code(x)", "hognose.Sandbox().session().run(x)"],
}

# Each is a name, a kind of input, and the door.
DOORS: list[tuple[str, str, Door]] = [
    *[(f"hognose {line.split(' --python')[0]}", kind, command(line)) for kind, lines in COMMANDS.items() for line in lines],
    ("hognose repl", "code", command("repl", lambda code: code.replace("\n", "; ").removesuffix("; "))),
    ("hognose batch", "code", command("batch", field("code"))),
    ("hognose batch", "text", command("batch", field("text"))),
    ("hognose batch", "prompt", command("batch")),
    ("hognose bench", "code", command("bench", field("code"))),
    ("POST python_sandbox/eval", "code", route(MODULES + "python_sandbox/eval", field("code"))),
    ("POST python_sandbox/eval", "table", route(MODULES + "python_sandbox/eval", field("variables", code="1"))),
    ("POST macro/process", "text", route(MODULES + "macro/process", field("messages", lambda text: [{"role": "user", "content": text}]))),
    ("POST macro/process_text", "text", route(MODULES + "macro/process_text", field("text"))),
    ("POST macro/process_text_batch", "text", route(MODULES + "macro/process_text_batch", field("texts", lambda text: [text]))),
    ("POST macro/register", "macros", route(MODULES + "macro/register", field("macros"))),
    ("POST /api/prompt", "prompt", route("/api/prompt", same)),
    *[
        (f"POST /api/playground, {action}", kind, playground(mode, action))
        for action in ["run", "check"]
        for kind, mode in [("code", "code"), ("text", "sillytavern"), ("prompt", "prompt")]
    ],
    ("POST /api/playground, identify", "card", route("/api/playground", field("file", in_base64, action="identify", name="card"))),
    ("MCP evaluate", "code", tool("evaluate", field("code"))),
    ("MCP evaluate", "table", tool("evaluate", field("variables", code="1"))),
    ("MCP render", "text", tool("render", field("text"))),
    ("MCP build_prompt", "prompt", tool("build_prompt", same)),
    ("MCP check", "code", tool("check", field("code"))),
    ("MCP check", "text", tool("check", field("text"))),
    ("MCP execute_python_code", "program", tool("execute_python_code", field("code"))),
    ("MCP execute_shell_command", "program", tool("execute_shell_command", field("command", shell))),
    ("MCP python_session", "program", tool("python_session", field("code"))),
    *[(call, kind, python(call)) for kind, calls in CALLS.items() for call in calls],
]
