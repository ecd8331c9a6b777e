#!/usr/bin/env python3
"""Fills fuzz/corpus with starting inputs, taken from the test cases."""

import base64
import json
import pathlib
import re

ROOT = pathlib.Path(__file__).parent
LITERAL = re.compile(r"'([^']*)'")


def seeds(request):
    yield "request", json.dumps(request)
    yield "extract_json", f"As [1] says, {json.dumps(request)}\n```json\n[]"
    if isinstance(request.get("text"), str):
        yield "sillytavern" if request.get("dialect") else "template", request["text"]
    if isinstance(code := request.get("code"), str):
        yield "source", code
        yield "literal_eval", code
        yield "session", f"x = [s, 1]\n{code}\nx.append('a b'.split() + list(range(2)))\nvars['o'].items()"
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

files = {path.stem: json.dumps(json.loads(path.read_bytes())).encode() for path in (ROOT.parent / "examples").glob("*.json")}
text = b"chara\0" + base64.b64encode(b'{"name": "C", "first_mes": "<user>"}')
files["png"] = b"\x89PNG\r\n\x1a\n" + len(text).to_bytes(4, "big") + b"tEXt" + text + bytes(8) + b"IEND" + bytes(4)
plans = [json.loads(line)["plan"] for line in (ROOT.parent / "tests/suite/plans.jsonl").read_bytes().splitlines()]
for target, contents in [("file", files.values()), ("plan", [json.dumps(plan).encode() for plan in plans])]:
    (ROOT / "corpus" / target).mkdir(exist_ok=True)
    for number, content in enumerate(contents):
        (ROOT / "corpus" / target / str(number)).write_bytes(content)
