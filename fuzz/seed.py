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
    if isinstance(request.get("text"), str):
        yield "sillytavern" if request.get("dialect") else "template", request["text"]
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

files = {path.stem: json.dumps(json.loads(path.read_bytes())).encode() for path in (ROOT.parent / "examples").glob("*.json")}
text = b"chara\0" + base64.b64encode(b'{"name": "C", "first_mes": "<user>"}')
files["png"] = b"\x89PNG\r\n\x1a\n" + len(text).to_bytes(4, "big") + b"tEXt" + text + bytes(8) + b"IEND" + bytes(4)
(ROOT / "corpus/file").mkdir(exist_ok=True)
for name, content in files.items():
    (ROOT / "corpus/file" / name).write_bytes(content)
