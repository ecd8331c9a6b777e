#!/usr/bin/env python3
"""Times the command: `batch` beside a CPython loop, its memory over many sources, and its start beside an empty program.

usage: python3.12 benches/command.py target/release/hognose
"""

import json
import pathlib
import subprocess
import sys
import tempfile
import time

LOOP = """
import json, sys
cache, write = {}, sys.stdout.write
for line in sys.stdin:
    request = json.loads(line)
    source, table = request["code"], request["variables"]
    code = cache.get(source) or cache.setdefault(source, compile(source, "", "eval"))
    result = str(eval(code, {"vars": table}))
    write(json.dumps({"success": True, "result": result, "error": None, "variables": {"initial": table, "final": table}}) + "\\n")
"""
SOURCES = ["vars['hp'] * 100 // vars['max_hp']", "'hurt' if vars['hp'] < 30 else 'fine'", "f\"{vars['name']} has {vars['hp']} HP\""]


def least_times(rounds, commands, requests=None):
    least = [float("inf")] * len(commands)
    for _ in range(rounds):
        for at, command in enumerate(commands):
            with open(requests or "/dev/null") as stdin:
                started = time.perf_counter()
                subprocess.run(command, stdin=stdin, stdout=subprocess.DEVNULL, check=True)
                least[at] = min(least[at], time.perf_counter() - started)
    return least


def throughput(hognose, folder):
    count, path = 200_000, folder / "small.jsonl"
    requests = [json.dumps({"code": SOURCES[n % 3], "variables": {"name": "Mara", "hp": n % 120, "max_hp": 120}}) + "\n" for n in range(count)]
    path.write_text("".join(requests))
    commands = [[hognose, "batch"], [sys.executable, "-c", LOOP], [hognose, "batch", "--jobs", "2"]]
    outputs = [subprocess.run(command, input="".join(requests[:360]), capture_output=True, text=True).stdout for command in commands[:2]]
    assert [*map(json.loads, outputs[0].splitlines())] == [*map(json.loads, outputs[1].splitlines())]
    ours, theirs, both = least_times(7, commands, path)
    print(f"batch: {ours / count * 1e9:.0f} ns a request, {theirs / ours:.1f}x the CPython loop; with two jobs, {theirs / both:.1f}x")


def memory(hognose):
    with subprocess.Popen([hognose, "batch"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as child:
        for n in range(1, 1_000_001):
            child.stdin.write(f'{{"code": "{n} + len(re.findall(\'{n}\', \'12\'))"}}\n')
            if n in (100_000, 1_000_000):
                child.stdin.flush()
                status = pathlib.Path(f"/proc/{child.pid}/status").read_text()
                print(f"peak resident memory after {n:,} distinct sources: {int(status.split('VmHWM:')[1].split()[0]) / 1024:.1f} MiB")


def start(hognose, folder):
    (folder / "empty.rs").write_text("fn main() {}")
    subprocess.run(["rustc", "-O", "empty.rs"], cwd=folder, check=True)
    ours, empty = least_times(500, [[hognose, "eval", "1+1"], [folder / "empty"]])
    print(f"eval '1+1': {ours * 1e3:.2f} ms, {ours / empty:.2f}x an empty Rust program")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        throughput(sys.argv[1], pathlib.Path(scratch))
        memory(sys.argv[1])
        start(sys.argv[1], pathlib.Path(scratch))
