#!/usr/bin/env python3
"""Fills fuzz/corpus with starting inputs, taken from the test cases."""

import base64
import io
import json
import pathlib
import re
import zipfile
import zlib

ROOT = pathlib.Path(__file__).parent
LITERAL = re.compile(r"'([^']*)'")


def seeds(request):
    yield "request", json.dumps(request)
    yield "extract_json", f"As [1] says, {json.dumps(request)}\n```json\n[]"
    for lorebook in request.get("lorebooks", []):
        yield "lorebook", json.dumps(lorebook)
    for script in request.get("regex_scripts", []):
        if isinstance(script, dict):
            yield "js_pattern", f"{script.get('findRegex')}\n{script.get('replaceString')}\n<a>Fjörd 🔥</a> b\n*12*"
    if "chat" in request:
        yield "chat", "\n".join(map(json.dumps, request["chat"]))
    if isinstance(request.get("text"), str):
        yield "template", request["text"]
        if request.get("dialect") in ("smarttavern", "sillytavern"):
            yield request["dialect"], request["text"]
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
card = b'{"name": "C", "first_mes": "<user>"}'
text = base64.b64encode(card)


def png(kind, body):
    return b"\x89PNG\r\n\x1a\n" + len(body).to_bytes(4, "big") + kind + body + bytes(8) + b"IEND" + bytes(4)


def archive(method, large):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as packed:
        packed.writestr("assets/a.png", "x" * 40)
        with packed.open("card.json", "w", force_zip64=large) as entry:
            entry.write(card)
    return content.getvalue()


pngs = [
    png(b"tEXt", b"chara\0" + text),
    png(b"zTXt", b"ccv3\0\0" + zlib.compress(text)),
    png(b"iTXt", b"chara\0\1\0en\0\0" + zlib.compress(text)),
]
archives = [archive(method, large) for method in [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED] for large in [False, True]]
plans = [json.loads(line)["plan"] for line in (ROOT.parent / "tests/suite/plans.jsonl").read_bytes().splitlines()]
for target, contents in [
    ("file", [*files.values(), pngs[0]]),
    ("plan", [json.dumps(plan).encode() for plan in plans]),
    ("png", [card, *pngs]),
    ("archive", [card, *archives, b"\xff\xd8\xff\xe0" + archives[2]]),
    ("chat", [(ROOT.parent / "examples/chat.jsonl").read_bytes()]),
]:
    (ROOT / "corpus" / target).mkdir(exist_ok=True)
    for number, content in enumerate(contents):
        (ROOT / "corpus" / target / str(number)).write_bytes(content)
