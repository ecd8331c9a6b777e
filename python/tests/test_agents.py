"""The confined process from Python, its tools, and the examples."""

import asyncio
import inspect
import json
import os
import re
import signal
import subprocess
import sys
import threading

import pyarrow.parquet
import pytest
from conftest import ROOT

import hognose

PNG = b"\x89PNG\r\n\x1a\n"


def example(name, *arguments):
    done = subprocess.run([sys.executable, ROOT / "examples" / name, *arguments], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_run_gives_its_parts_and_its_text(confinement, monkeypatch):
    assert str(hognose.Sandbox().execute_python_code("print('港')", 20)) == "<returncode>0</returncode><stdout>港\n</stdout><stderr></stderr>"
    late = hognose.Sandbox().execute_shell_command(command="echo so far; sleep 20", timeout=1)
    assert (late.returncode, late.stdout, late.stderr.split(":")[0]) == (-1, "so far\n", "TimeoutError")
    monkeypatch.setenv("ENABLE_SANDBOX", "false")
    with pytest.raises(hognose.SandboxError, match="turned off"):
        hognose.Sandbox().execute_python_code("1")


def test_awaited_runs_overlap_and_can_be_cancelled(confinement):
    async def main():
        sandbox = hognose.Sandbox(timeout=20)
        waiting = sandbox.execute_shell_command_async("until [ -e flag ]; do sleep 0.01; done; echo seen")
        seen, _ = await asyncio.gather(waiting, sandbox.execute_python_code_async("open('flag', 'w')"))
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(hognose.Sandbox().execute_shell_command_async("sleep 20"), 0.1)
        return seen.stdout, (await hognose.Sandbox().execute_python_code_async("print(1)")).stdout

    assert asyncio.run(main()) == ("seen\n", "1\n")


def test_a_session_gives_its_data_whole(confinement):
    with hognose.Sandbox().session(prelude="import numpy as np, pandas as pd") as session:
        for code, expected in [
            ("pd.Series([1, 2], index=['a', 'a'])", [["a", 1], ["a", 2]]),
            ("pd.DataFrame({'n': [1.0, 3.0]}).agg(['min', 'max'])", [{"index": "min", "n": 1.0}, {"index": "max", "n": 3.0}]),
            ("pd.DataFrame({'n': [1, 3]}).query('n > 1')", [{"n": 3}]),
            ("np.array(['2020-01-01'], 'M8[ns]'), np.inf, np.int8(1), np.nan", [["2020-01-01T00:00:00"], "inf", 1, None]),
        ]:
            assert (session.run(f"x = {code}").returncode, session.get_global("x")) == (0, expected)
        session.run("big = 'a' * 2 ** 26")
        with pytest.raises(hognose.Error, match="64 MiB"):
            session.get_global("big")
        assert session.run("len(x)").stdout == "4\n"


def test_a_cancelled_session_says_that_it_was_restarted(confinement):
    with hognose.Sandbox().session() as session:
        session.run("x = 1")
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            session.run("import time; time.sleep(20)")
        execution = session.run("'x' in globals()")
        assert execution.stdout == "False\n" and "restarted" in execution.stderr


def test_a_fork_leaves_the_sandbox_alone(confinement):
    code = "session = hognose.Sandbox().session(); session.run('x = 1'); os.fork() or sys.exit(); os.wait(); print(session.run('open(\"a\", \"w\") and x'))"
    done = subprocess.run([sys.executable, "-c", f"import hognose, os, sys; {code}"], capture_output=True, text=True, timeout=60)
    assert done.stdout == "<returncode>0</returncode><stdout>1\n</stdout><stderr></stderr>\n"


@pytest.mark.parametrize("awaitable", [False, True])
def test_a_model_can_lower_the_timeout_and_set_nothing_else(confinement, awaitable):
    python, shell = hognose.Sandbox(timeout=1, data=ROOT / "examples/data").tools(awaitable=awaitable)
    finished = asyncio.run if awaitable else str
    assert [(tool.__name__, *inspect.signature(tool).parameters) for tool in (python, shell)] == [
        ("execute_python_code", "code", "timeout"),
        ("execute_shell_command", "command", "timeout"),
    ]
    assert all(words in python.__doc__ for words in ["pandas", "sales.csv", "no network", "512 MiB", "the most, is 1."])
    assert finished(python("print(7)")) == "<returncode>0</returncode><stdout>7\n</stdout><stderr></stderr>"
    for asked, given in [(60, 1), (0.1, 0.1), (float("nan"), 1), (-1, 1)]:
        assert f"time limit of {given} s" in finished(shell("sleep 20", timeout=asked))
    with pytest.raises(TypeError):
        shell("ls", workspace="/")


def test_nothing_that_a_model_could_call_takes_a_setting(confinement):
    assert [name for name in dir(hognose) if name.startswith("execute")] == []
    sandbox = hognose.Sandbox(timeout=1)
    for late in [sandbox.execute_shell_command("sleep 20", timeout=60), asyncio.run(sandbox.execute_shell_command_async("sleep 20", timeout=60))]:
        assert "time limit of 1 s" in late.stderr


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize("way", ["tools", "imported", "wrapped"])
def test_agentscopes_toolkit_takes_the_tools(confinement, tmp_path, version, way):
    python = os.environ.get(f"AGENTSCOPE_{version}_PYTHON")
    if not python:
        pytest.skip(f"AGENTSCOPE_{version}_PYTHON names no Python that has hognose and that version")
    settings = {**os.environ, "SANDBOX_MAX_EXECUTION_TIME": "2", "TMPDIR": str(tmp_path)}
    done = subprocess.run([python, ROOT / "python/tests/with_agentscope.py", way], capture_output=True, text=True, timeout=200, env=settings)
    assert done.returncode == 0 and not list(tmp_path.glob("hognose-*")), done.stderr
    seen = json.loads(done.stdout.splitlines()[-1])
    assert seen["version"].startswith(version)
    assert seen["parameters"] == {"execute_python_code": ["code", "timeout"], "execute_shell_command": ["command", "timeout"]}
    printed, late_code, late_command, widened = seen["texts"]
    assert printed == "<returncode>0</returncode><stdout>42\n</stdout><stderr></stderr>"
    assert late_code == "<returncode>-1</returncode><stdout></stdout><stderr>TimeoutError: The code execution exceeded the timeout of 2 seconds.</stderr>"
    assert late_command.endswith("<stderr>so far\nTimeoutError: The command execution exceeded the timeout of 0.5 seconds.</stderr>")
    assert "workspace" in widened and "<returncode>" not in widened


def test_the_sales_example(confinement, tmp_path):
    printed = example("sales.py", tmp_path)
    assert "{'east': 610, 'north': 510, 'south': 380}" in printed and "Read-only file system" in printed
    assert (tmp_path / "workspace/totals.csv").read_text() == "region,amount\neast,610\nnorth,510\nsouth,380\n"
    assert (tmp_path / "totals.png").read_bytes().startswith(PNG) and not (ROOT / "examples/data/x.csv").exists()


def test_the_plan_example():
    printed = example("plan.py")
    assert '/steps: the object is not of type "array"' in printed and printed.endswith("lit: ['hall', 'attic']\n")


def test_the_dask_example(tmp_path):
    (tmp_path / "in").mkdir()
    points = [None, *range(1, 20_000)]
    rows = pyarrow.table({"user_name": [f"U{n}" for n in range(20_000)], "hp": points})
    for part in range(4):
        pyarrow.parquet.write_table(rows.slice(5000 * part, 5000), tmp_path / f"in/{part}.parquet")
    (tmp_path / "line.txt").write_text("{{user}}: {{hp * 2}}")
    example("render_on_dask.py", tmp_path / "line.txt", tmp_path / "in", tmp_path / "out")
    rendered = pyarrow.parquet.read_table(tmp_path / "out")
    assert rendered["hp"].to_pylist() == points and rendered["text"].to_pylist() == [n and f"U{n}: {2 * n}" for n in points]


def test_the_docs_examples_run(confinement, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = [block for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)]
    # Those that are files of SmartTavern's are run in a stand-in for it, by test_swap.py.
    examples = [block for block in blocks if "hognose" in block and not block.startswith("# api/")]
    assert len(examples) > 5
    for code in examples:
        exec(code, {})
