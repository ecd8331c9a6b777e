"""The hosts that hognose lives in: their limits, their Pythons, their forks and their exits."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import BINARY, eventually

import hognose

BASE_PYTHON = sys._base_executable


def script(code, timeout=100):
    done = subprocess.run([sys.executable, "-c", "import hognose, os, threading, time\n" + textwrap.dedent(code)], capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_regression_on_48_mb_fits_the_default_limits(confinement):
    code = """
import numpy as np, pandas as pd, seaborn
from sklearn.linear_model import LinearRegression
x = np.random.default_rng(1).normal(size=(300_000, 20))
print(round(LinearRegression().fit(x, x @ np.arange(20)).coef_[7]))
"""
    assert str(hognose.Sandbox(timeout=200).execute_python_code(code)) == "<returncode>0</returncode><stdout>7\n</stdout><stderr></stderr>"


def test_node_starts(confinement):
    node = shutil.which("node", path="/usr/local/bin:/usr/bin")
    if not node or not os.path.realpath(node).startswith("/usr/"):
        pytest.skip("there is no Node under /usr")
    assert hognose.Sandbox().execute_shell_command("node -p '6 * 7'").stdout == "42\n"


def own_memory_cgroup():
    """This process's cgroup, where that is of version 1, in which one with processes can still have children."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers == "memory" and os.access(f"/sys/fs/cgroup/memory{path}", os.W_OK):
            return f"/sys/fs/cgroup/memory{path}"
    pytest.skip("this process can make no cgroup under its own")


@pytest.mark.parametrize("has_cgroup", [True, False])
def test_memory_is_held_as_a_total(confinement, monkeypatch, has_cgroup):
    monkeypatch.setenv("SANDBOX_CGROUP", own_memory_cgroup() if has_cgroup else "")
    sandbox = hognose.Sandbox(memory_mb=128)
    for code in [
        "import os, time; os.fork(); os.fork(); held = b'x' * (60 << 20); time.sleep(20)",
        "import mmap, time; shared = mmap.mmap(-1, 200 << 20)\nfor _ in range(200): shared.write(b'x' * (1 << 20))\ntime.sleep(20)",
    ]:
        execution = sandbox.execute_python_code(code)
        assert execution.returncode == 137 and "128 MiB (the setting memory_mb)" in execution.stderr, execution
    shared_by_forks = "import os, time; held = b'x' * (60 << 20); os.fork(); os.fork(); time.sleep(0.3)"
    assert sandbox.execute_python_code(shared_by_forks).returncode == 0


def test_a_socket_that_the_host_inherited_stays_outside(confinement):
    with socket.socket() as listener:
        listener.set_inheritable(True)
        code = f"import os; print(os.path.realpath('/proc/self/fd/{listener.fileno()}'))"
        sandbox = hognose.Sandbox()
        for execution in [sandbox.execute_python_code(code), sandbox.session().run(code)]:
            assert execution.returncode == 0 and str(os.fstat(listener.fileno()).st_ino) not in execution.stdout
        assert listener.get_inheritable()


def test_packages_from_pip_install_user_are_there(confinement, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PYTHONUSERBASE", raising=False)
    packages = Path(subprocess.run([BASE_PYTHON, "-m", "site", "--user-site"], capture_output=True, text=True).stdout.strip())
    packages.mkdir(parents=True)
    (packages / "mine.py").write_text("n = 7")
    (tmp_path / ".local/secret").write_text("")
    code = f"import mine, os; print(mine.n, os.path.exists({str(tmp_path / '.local/secret')!r}))"
    assert hognose.Sandbox(python=BASE_PYTHON).execute_python_code(code).stdout == "7 False\n"


def test_a_virtual_environment_made_under_umask_077_works(confinement, tmp_path):
    make = f"umask 077; {BASE_PYTHON} -m venv --without-pip venv; echo 'n = 7' > $(echo venv/lib/*/site-packages)/mine.py"
    run = f"{BINARY} exec --python venv/bin/python"
    command = f"""{make}; {run} 'import mine; print(mine.n)'; {run} --shell 'python -c "import mine; print(mine.n)"'"""
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "7\n7\n", done.stderr


def test_a_hosts_lower_ulimits_stand(confinement):
    limits = ["prlimit", f"--data={400 << 20}", f"--as={4 << 30}", f"--fsize={1 << 20}"]
    done = subprocess.run([*limits, BINARY, "exec", "print(7); open('a', 'wb').write(bytes(2 << 20))"], capture_output=True, text=True)
    assert done.stdout == "7\n" and "1 MiB (the setting file_mb, which the host's own ulimit lowers)" in done.stderr


def test_apparmors_refusal_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(hognose.SandboxError, match="apparmor_restrict_unprivileged_userns"):
        hognose.Sandbox().execute_shell_command("")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_removes_execs_temporary_folder(confinement, tmp_path, ending):
    process = subprocess.Popen([BINARY, "exec", "--shell", "touch begun; sleep 20"], env={**os.environ, "TMPDIR": str(tmp_path)})
    eventually(lambda: list(tmp_path.glob("*/workspace/begun")))
    process.send_signal(ending)
    assert process.wait(30) == 130 and not list(tmp_path.iterdir())


def test_forks_roll_their_own_dice_unless_they_are_seeded():
    printed = script("""
        runs = [hognose.Engine().eval, hognose.Engine().session().run, hognose.Engine(seed=1).session().run]
        roll = lambda: [run("random.random()") for run in runs]
        roll()
        for _ in range(4):
            if not os.fork():
                print(*roll(), flush=True)
                os._exit(0)
            os.wait()
    """)
    assert [len(set(rolls)) for rolls in zip(*map(str.split, printed.splitlines()))] == [4, 4, 1]


def test_a_fork_beside_a_thread_that_compiles_patterns_does_not_hang():
    printed = script("""
        import itertools, signal
        engine = hognose.Engine()
        search = lambda n: engine.eval("len('x' * 600_000); " + "; ".join(f"re.search('a{n}b{k}+', 'x')" for k in range(50)))
        threading.Thread(target=lambda: [search(n) for n in itertools.count()], daemon=True).start()
        for n in range(200):
            if not os.fork():
                signal.alarm(20)
                search(-n)
                os._exit(0)
            assert os.wait()[1] == 0
        print("all ended")
    """)
    assert printed == "all ended\n"


@pytest.mark.parametrize("work", ["hognose.Engine(functions={'nap': nap}).eval('nap()')", "hognose.Engine(macros={'nap': nap}).render('{{nap}}')"])
def test_python_exits_while_a_daemon_thread_sleeps_in_a_host_function(work):
    printed = script(f"""
        begun = threading.Event()
        def nap(*_, sleep=time.sleep):
            begun.set()
            while True:
                sleep(0.001)
        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        import sys; sys.slow = SlowToGo()
        threading.Thread(target=lambda: {work}, daemon=True).start()
        print(begun.wait(30))
    """)
    assert printed == "True\n"


def test_the_digits_of_long_integers_are_counted():
    numbers = [10**4299] * 10**5
    for table in [{"a": numbers}, {f"v{n}": numbers[:500] for n in range(200)}]:
        with pytest.raises(hognose.Error, match="digits"):
            hognose.Engine().eval("len(str(getvar('')))", table)
    assert "limit" in hognose.handle({"code": "len(vars['a'])", "variables": {"a": numbers}})["error"]
    assert hognose.eval_expr("vars['a'] % 7", {"a": 10**4299})["result"] == str(10**4299 % 7)


def test_ctrl_c_ends_an_extraction():
    printed = script("""
        import signal
        reply = "[1" * 30_000_000
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            hognose.extract_json(reply)
        except KeyboardInterrupt as interrupt:
            print(interrupt.__context__)
    """)
    assert printed == "None\n"
