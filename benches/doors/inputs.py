"""What is sent through the doors: each kind of input at its usual size, at ten times that, past a limit, and in hostile shapes."""

from __future__ import annotations

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
PAST = "past the limit"
CATASTROPHIC = r"/(a+)+\1b/"


def code(size: int) -> str:
    return "x = 0\n" + "x = x + len(f'{x:>8}')\n" * size + "result = x\n"


def text(size: int) -> str:
    return "The lamp burns low, and {{user}} counts {{setvar::n::7}}{{getvar::n}} {{python:6 * 7}} steps.\n" * size


def preset_of(prompts: list[Json], **more: Any) -> Json:
    order = [{"identifier": prompt["identifier"], "enabled": True} for prompt in prompts]
    return {"prompts": prompts, "prompt_order": [{"character_id": 100001, "order": order}], "openai_max_context": 10_000_000, **more}


def preset(size: int) -> Json:
    prompts: list[Json] = [{"identifier": f"p{n}", "role": "system", "system_prompt": False, "content": text(20)} for n in range(size)]
    return preset_of([*prompts, {"identifier": "worldInfoBefore"}, {"identifier": "chatHistory"}])


def card(size: int, key: str = "lamp") -> Json:
    entries = [{"keys": [key, f"key{n}"], "content": text(4), "enabled": True} for n in range(size)]
    return {"spec": "chara_card_v2", "data": {"name": "C", "first_mes": text(4), "character_book": {"entries": entries}}}


def card_file(size: int) -> bytes:
    return json.dumps(card(size)).encode()


def packed_in_png(size: int) -> bytes:
    body = b"chara\0\0" + zlib.compress(base64.b64encode(b" " * size))
    return b"\x89PNG\r\n\x1a\n" + len(body).to_bytes(4, "big") + b"zTXt" + body + bytes(8) + b"IEND" + bytes(4)


def packed_in_archive(size: int) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("card.json", b" " * size)
    return content.getvalue()


def whole(size: int, pattern: str = r"/<think>[\s\S]*?<\/think>/g", said: str = "<think>Hm.</think> Is the lamp lit? " * 16) -> Json:
    script = {"scriptName": "Tidy", "findRegex": pattern, "replaceString": "", "placement": [1], "promptOnly": True}
    history = [{"role": "user", "content": said}] * size
    return {"preset": preset(size), "card": card(size), "regex_scripts": [script], "history": history, "explain": True}


def long_name() -> Json:
    content = "".join(f"{{{{python:{n}+}}}}" for n in range(1000))
    return preset_of([{"identifier": "main", "name": "n" * (4 << 20), "content": content}])


def near_names() -> str:
    name = "n" * 100
    return f"{{{{setvar::{name}::1}}}}" * 100_000 + "".join(f"{{{{getvar::{name}{n}}}}}" for n in range(1000))


def plan(size: int) -> Json:
    return {"steps": [{"op": "assign", "var": f"v{n}", "value": [n, "step"]} for n in range(size)]}


def reply(size: int) -> str:
    return f"<think>Perhaps {{}}.</think>As [1] says:\n```json\n{json.dumps(plan(size))}\n```"


def long_key() -> Json:
    return {"steps": [{"op": "call", "tool": "t", "args": {"k" * 90_000: [{}] * 30_000}}]}


def sizes(make: Callable[[int], Any], usual: int, past: int) -> dict[str, Callable[[], Any]]:
    return {"usual": lambda: make(usual), "ten times": lambda: make(10 * usual), PAST: lambda: make(past)}


# For each kind, how each of its inputs is made.
INPUTS: dict[str, dict[str, Callable[[], Any]]] = {
    "code": {
        **sizes(code, 100, 3_000_000),
        "110,000 keywords": lambda: "max(1, " + "".join(f"k{n}=1," for n in range(110_000)) + ")",
        "a huge result": lambda: "result = ['x' * 10 ** 6] * 10 ** 6",
    },
    "text": {
        **sizes(text, 100, 800_000),
        "1,000 near names": near_names,
        "2,000 findings on 10 MB": lambda: "é" * (5 << 20) + "".join(f"{{{{python:{n}+}}}}" for n in range(2000)),
        "60 MB of openers": lambda: "{{" * 30_000_000,
        "60 MB of macros": lambda: "{{user}}" * 7_500_000,
    },
    "preset": {
        **sizes(preset, 200, 40_000),
        "a name of 4 MB": long_name,
        "190,000 prompts": lambda: preset_of([{"identifier": f"p{n}", "content": "{{x}}", "system_prompt": False} for n in range(190_000)]),
    },
    "card": {
        **sizes(card_file, 200, 210_000),
        "12 million greetings": lambda: b'{"name": "C", "first_mes": "", "alternate_greetings": [' + b'"",' * 12_000_000 + b'""]}',
        "a PNG that unpacks to 1 GB": lambda: packed_in_png(750 << 20),
        "a ZIP that unpacks to 1 GB": lambda: packed_in_archive(1 << 30),
    },
    "prompt": {
        **sizes(whole, 200, 30_000),
        "a name of 4 MB": lambda: {"preset": long_name(), "explain": True},
        "a catastrophic script": lambda: whole(2, CATASTROPHIC, "b" + "a" * 99),
        "a catastrophic key": lambda: {**whole(2, said="b" + "a" * 99), "card": card(2, CATASTROPHIC)},
        "190,000 messages": lambda: {**whole(2), "history": [{"role": "user", "content": "<think></think>a"}] * 190_000},
        "100,000 entries": lambda: {**whole(2), "card": card(100_000)},
    },
    "reply": {
        **sizes(reply, 100, 1_400_000),
        "60 MB of [1": lambda: "[1" * 30_000_000,
        "a key of 90,000 letters": lambda: json.dumps(long_key()),
    },
    "literal": sizes(lambda size: repr(plan(size)), 100, 1_400_000),
    "plan": {**sizes(plan, 100, 1_400_000), "a key of 90,000 letters": long_key},
    "macros": sizes(lambda size: [{"name": f"m{n}", "handler_api": "a/b"} for n in range(size)], 100, 2_000_000),
    "table": {**sizes(lambda size: {"a": [{"n": 1, "s": "x" * 100}] * size}, 1000, 3_000_000), "long integers": lambda: {"a": [10**4299] * 10**5}},
    "program": {
        **sizes(lambda size: f"print(len(b'x' * ({size} << 20)))", 20, 2000),
        "1 GB of output": lambda: "for _ in range(1000): print('x' * 10 ** 6)",
        "300,000 empty files": lambda: "for n in range(300_000): open(f'/tmp/{n}', 'w')",
    },
}
