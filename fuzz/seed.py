#!/usr/bin/env python3
"""Fills fuzz/corpus with starting inputs, taken from the test cases."""

import json
import pathlib
import re

ROOT = pathlib.Path(__file__).parent
LITERAL = re.compile(r"'([^']*)'")


def seeds(request):
    yield "request", json.dumps(request)
    if isinstance(request.get("text"), str):
        yield "template", request["text"]
    if isinstance(code := request.get("code"), str):
        yield "source", code
        literals = LITERAL.findall(code)
        for mark, target in [("re.", "pattern"), ("var", "path"), ("time", "date_format"), ("' %", "format_spec")]:
            if mark in code:
                yield target, "\n".join(literals[::-1] if "strptime" in code else literals)
        for spec in re.findall(r":([^{}]*)}", code):
            yield "format_spec", spec


lines = [line for path in (ROOT.parent / "tests/cases").iterdir() for line in path.read_bytes().splitlines()]
for number, (target, text) in enumerate(seed for line in lines for seed in seeds(json.loads(line)["request"])):
    folder = ROOT / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / str(number)).write_bytes(text.encode(errors="replace")[:2000])
