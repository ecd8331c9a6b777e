"""The MCP server, from the command and from the package."""

import asyncio
import base64
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import BINARY, ROOT, eventually
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

PNG = b"\x89PNG\r\n\x1a\n"
COMMANDS = [[BINARY, "mcp"], [sys.executable, "-m", "hognose.mcp"]]


def talk(command, calls):
    """The names of the tools, and each call's result as JSON."""

    async def main():
        async with stdio_client(StdioServerParameters(command=command[0], args=command[1:])) as streams, ClientSession(*streams) as session:
            await session.initialize()
            names = [tool.name for tool in (await session.list_tools()).tools]
            return names, [(await session.call_tool(*call)).model_dump(by_alias=True) for call in calls]

    return asyncio.run(asyncio.wait_for(main(), 100))


@pytest.mark.parametrize("command", COMMANDS)
def test_mcp_offers_the_vm(command):
    exchanges = [
        ("evaluate", {"code": "vars['n'] * 2", "variables": {"n": 21}}, False, "42"),
        ("evaluate", {"code": "vars['l'][0]"}, True, "column 10: vars['l'][0]\nTo mend it: put the index in the path"),
        ("evaluate", {"code": "getvar('')", "variables": {"z": 10**25, "a": 1}}, False, f"{{'z': {10**25}, 'a': 1}}"),
        ("build_prompt", {"preset": json.loads((ROOT / "examples/preset.json").read_text()), "user": "Mara", "input": "Hi."}, False, '"content":"Hi."'),
        ("build_prompt", {"preset": {}}, True, "it has no 'prompts'"),
        ("evaluate", {"code": "x = 3\nx * 4"}, False, "12"),
        ("evaluate", {"code": "x = 3"}, False, "empty"),
        ("render", {"text": "{{setvar::a::1}}"}, False, "empty"),
        ("evaluate", {"source": "1"}, True, "the arguments are code, variables"),
        ("render", {"text": "{{if 1}}yes{{/if}}", "dialect": "sillytavern"}, False, "yes"),
        ("check", {"text": "{{chra}}"}, False, "char"),
        ("evaluate", {"code": "bool(vars['is_admn'])", "variables": {"is_admin": False}}, True, "KeyError"),
    ]
    names, results = talk(command, [exchange[:2] for exchange in exchanges])
    assert names == ["evaluate", "render", "build_prompt", "check"]
    for result, (*_, is_error, text) in zip(results, exchanges):
        assert result["isError"] == is_error and text in result["content"][0]["text"], result


@pytest.mark.parametrize("command", [[BINARY, "mcp", "--python", sys.executable], [sys.executable, "-m", "hognose.mcp"]])
def test_mcp_offers_the_confined_tools_with_a_flag(confinement, command):
    calls = [
        ("execute_python_code", {"code": "open('n', 'w').write('42')"}),
        ("execute_shell_command", {"command": "cat n; sleep 20", "timeout": 1}),
        ("python_session", {"code": "n = int(open('n').read()); figure, axes = plt.subplots()"}),
        ("python_session", {"code": "axes.plot([0, n]); print(n); figure"}),
    ]
    names, (wrote, late, _, drawn) = talk([*command, "--allow-exec", "--prelude", "import matplotlib.pyplot as plt"], calls)
    assert names[4:] == ["execute_python_code", "execute_shell_command", "python_session"]
    assert not wrote["isError"] and late["isError"] and late["content"][0]["text"].startswith("<returncode>-1</returncode><stdout>42</stdout>")
    assert "<stdout>42\n" in drawn["content"][0]["text"] and base64.b64decode(drawn["content"][1]["data"]).startswith(PNG)


def test_figures_come_once_each_and_within_caps(confinement):
    cells = {
        "shown and closed": "plt.plot([1, 2]); plt.show(); plt.close()",
        "two": "plt.plot([1, 2]); plt.show(); plt.plot([1, 2]); plt.show()",
        "shown and last": "figure, axes = plt.subplots(); axes.plot([1]); figure.show(); figure",
        "empty": "plt.figure(); plt.subplots(); None",
        "many": "for n in range(10): plt.figure(figsize=(1, 1)); plt.plot([n]); plt.show()",
        "large": "plt.figure(figsize=(60, 60)); plt.imshow(np.random.rand(700, 700, 3))",
        "warned": "plt.title('\\U0010fffd')",
        "next": "1",
        "broken": "plt.title(r'$\\nope$'); plt.figure(); plt.plot([1])",
        "chinese": "plt.style.use('ggplot'); plt.rcParams['font.sans-serif'] = ['SimHei', 'DejaVu Sans']; plt.title('销售额')",
    }
    prelude = "import matplotlib; matplotlib.use('Agg'); import matplotlib.pyplot as plt, numpy as np"
    _, results = talk([*COMMANDS[1], "--allow-exec", "--prelude", prelude], [("python_session", {"code": code}) for code in cells.values()])
    texts = {name: result["content"][0]["text"] for name, result in zip(cells, results)}
    images = {name: [base64.b64decode(block["data"]) for block in result["content"][1:]] for name, result in zip(cells, results)}
    assert [len(images[name]) for name in cells] == [1, 2, 1, 0, 8, 1, 1, 0, 1, 1]
    assert images["two"] == images["shown and closed"] * 2
    assert len(images["large"][0]) <= 750_000 and int.from_bytes(images["large"][0][16:20], "big") <= 2000
    assert "2 more figures were left out" in texts["many"] and "could not be drawn" in texts["broken"]
    assert "Glyph" in texts["warned"] and texts["next"].endswith("<stderr></stderr>")
    if subprocess.run("fc-list :lang=zh", shell=True, capture_output=True).stdout:
        assert "Glyph" not in texts["chinese"]


class Pipes:
    """A server that is spoken to line by line."""

    def __init__(self, command, version="2025-06-18", **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
        client = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.version = self.ask(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}))["result"]["protocolVersion"]
        self.send('{"jsonrpc": "2.0", "method": "notifications/initialized"}')

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def ask(self, line):
        self.send(line)
        return json.loads(self.process.stdout.readline())


def call(name, arguments, identifier=7):
    return f'{{"jsonrpc": "2.0", "method": "tools/call", "params": {{"name": "{name}", "arguments": {arguments}}}, "id": {identifier}}}'


def test_every_request_gets_a_reply():
    server = Pipes([BINARY, "mcp", "--request-bytes", "100000"])
    for line, identifier, code in [
        ('{"jsonrpc": "2.0", "id": 1, "method"', None, -32700),
        ("[]", None, -32600),
        ('{"id": "a", "method": "ping"}', "a", -32600),
        ('{"jsonrpc": "2.0", "id": 1.5, "method": "ping"}', 1.5, -32600),
        ('{"jsonrpc": "2.0", "id": 2, "method": "nope"}', 2, -32601),
        (call("evaluate", json.dumps({"code": '}"' * 900_000})), 7, -32600),
    ]:
        reply = server.ask(line)
        assert (reply["id"], reply["error"]["code"]) == (identifier, code), reply
    assert "error" in server.ask(call("evaluate", "[1]"))
    for value, said in [("1e999", "too large for a float"), ("[" * 140 + "]" * 140, "nested more than 100")]:
        result = server.ask(call("evaluate", f'{{"code": "1", "variables": {{"a": {value}}}}}'))["result"]
        assert result["isError"] and said in result["content"][0]["text"]
    last, _ = server.process.communicate(call("evaluate", '{"code": "6 * 7"}'), timeout=30)
    assert json.loads(last)["result"]["content"][0]["text"] == "42" and server.process.returncode == 0


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGHUP])
def test_the_end_stops_running_calls_and_removes_the_workspace(confinement, tmp_path, command, ending):
    server = Pipes([*command, "--allow-exec"], env={**os.environ, "TMPDIR": str(tmp_path), "SANDBOX_MAX_EXECUTION_TIME": "200"})
    server.send(call("execute_shell_command", '{"command": "touch begun; sleep 100"}'))
    eventually(lambda: list(tmp_path.glob("*/workspace/begun")))
    if ending:
        server.process.send_signal(ending)
        server.process.wait(30)
    replies, _ = server.process.communicate(timeout=30)
    assert server.process.returncode == 0 and not list(tmp_path.iterdir())
    assert ending or "cancelled" in replies


@pytest.mark.parametrize(("asked", "agreed"), [("2024-11-05", "2024-11-05"), ("2025-03-26", "2024-11-05"), ("2025-11-25", "2025-11-25")])
def test_the_version_that_requires_batches_is_not_agreed_to(asked, agreed):
    server = Pipes([BINARY, "mcp"], asked)
    assert (server.version, server.ask(call("evaluate", '{"code": "6 * 7"}'))["result"]["content"][0]["text"]) == (agreed, "42")
    server.process.communicate(timeout=30)


@pytest.fixture(params=["this user", "nobody"])
def session_server(request, confinement):
    if request.param == "nobody" and (os.geteuid() or not os.path.exists("/usr/bin/python3")):
        pytest.skip("it takes root to become another user, who needs the system's Python")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        other = {"user": 65534, "group": 65534, "extra_groups": [], "env": {"PATH": "/usr/bin:/bin"}} if request.param == "nobody" else {}
        server = Pipes([shutil.copy(BINARY, folder), "mcp", "--allow-exec", "--workspace", f"{folder}/workspace"], **other)
        server.workspace = Path(folder, "workspace")
        yield server
        server.process.communicate(timeout=30)


def cell(code, identifier):
    return call("python_session", json.dumps({"code": code}), identifier)


def test_queued_cells_run_in_order_and_a_cancel_stops_only_its_own(session_server):
    server = session_server
    server.send(cell("import os, time\nseen = []\nwhile not os.path.exists('go'): time.sleep(0.01)", 1000))
    for number in range(200):
        server.send(cell(f"seen.append({number})", number + 1))
    for number in (0, 50):
        server.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number + 1}}))
    # Other tools do not wait for the queue.
    assert server.ask(call("evaluate", '{"code": "1"}', 2000))["id"] == 2000
    (server.workspace / "go").touch()
    reply = server.ask(cell("seen", 3000))
    while reply["id"] != 3000:
        assert "restarted" not in str(reply)
        reply = json.loads(server.process.stdout.readline())
    expected = [number for number in range(200) if number not in (0, 50)]
    assert reply["result"]["content"][0]["text"] == f"<returncode>0</returncode><stdout>{expected}\n</stdout><stderr></stderr>"


def test_the_docs_configuration_has_pandas(confinement):
    block = re.search(r"```json\n(.*?)```", (ROOT / "docs/agents.md").read_text(), re.S)[1]
    block = block.replace("/srv/analyst/venv", sys.prefix).replace("/srv/analyst/tables", str(ROOT / "examples/data"))
    server = json.loads(block)["mcpServers"]["hognose"]
    _, [result] = talk([server["command"], *server["args"]], [("python_session", {"code": "import pandas; len(pandas.read_csv('data/sales.csv'))"})])
    assert "<stdout>12\n" in result["content"][0]["text"]
