"""Times Python functions for the comparison. Each line in is a command, and each line out its answer."""

import itertools
import json
import re
import sys
import time

assert sys.version_info[:2] == (3, 12), "the comparison is with CPython 3.12"
CLOCK = re.compile(r"(\d+):(\d+)")


def define(source):
    scope = {"CLOCK": CLOCK}
    exec(source, scope)
    return scope["run"]


def warm(source, run, variables, count):
    writes, started = {}, time.perf_counter_ns()
    for _ in itertools.repeat(None, count):
        output = run(variables, writes)
    return time.perf_counter_ns() - started, output


def cold(source, run, variables, count):
    writes, started = {}, time.perf_counter_ns()
    for _ in itertools.repeat(None, count):
        output = define(source)(variables, writes)
    return time.perf_counter_ns() - started, output


defined = []
for line in sys.stdin.buffer:
    match json.loads(line):
        case ["define", source, variables]:
            # Interned keys are found by identity, as they would be in a dict that a program wrote.
            variables = json.loads(json.dumps(variables), object_pairs_hook=lambda pairs: {sys.intern(key): value for key, value in pairs})
            defined.append((source, define(source), variables))
            answer = len(defined) - 1
        case [mode, number, count]:
            answer = (warm if mode == "Warm" else cold)(*defined[number], count)
    print(json.dumps(answer), flush=True)
