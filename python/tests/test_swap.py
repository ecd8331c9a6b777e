"""The swap as SmartTavern's maintainer would make it."""

import copy
import datetime
import re
import subprocess
import sys

import pytest
from conftest import CASES, ROOT, holds

import hognose

BOMB = "{{python:'x' * 10**18}}"


@pytest.fixture(autouse=True)
def defaults():
    yield
    hognose.clear_custom_macros()
    hognose.configure()


def a_table():
    world = {"hp": 4, "story": "long " * 100, "bag": ["rope"], "since": datetime.date(2020, 1, 2)}
    return {"chat_history_text": "a dragon " * 1000, "world": world, "log": [[1], [2]]}


@pytest.mark.parametrize("share", [False, True])
def test_what_did_not_change_is_not_made_again(share):
    hognose.configure(share=share)
    table = a_table()
    tables = hognose.eval_expr("vars['world.hp'] += len(vars['log']) + ('a' in vars['chat_history_text'])", table)["variables"]
    initial, final = tables["initial"], tables["final"]
    assert table == a_table() == initial and final == {**table, "world": {**table["world"], "hp": 7}}
    assert len({id(table), id(initial), id(final)}) == 3
    for echoed in [initial, final]:
        assert echoed["chat_history_text"] is table["chat_history_text"] and echoed["world"]["story"] is table["world"]["story"]
        assert [echoed["log"] is table["log"], echoed["world"]["bag"] is table["world"]["bag"]] == [share, share]
    messages = [{"role": "user", "content": "no macros " * 9}]
    (message,) = hognose.process_messages(messages, table)["messages"]
    assert message is not messages[0] and message["content"] is messages[0]["content"]


def test_a_change_through_an_alias_is_reported():
    hognose.configure(share=True)
    table = {"log": [[1], [2]], "other": [0], "lock": object()}
    final = hognose.eval_expr("vars['other']; last = vars['log[-1]']; last += [3]", table)["variables"]["final"]
    assert final == {**table, "log": [[1], [2, 3]]} and table["log"] == [[1], [2]]
    assert final["log"][0] is table["log"][0] and final["other"] is table["other"]


def test_every_case_holds_when_shared():
    hognose.configure(share=True, engine=hognose.Engine(timeout_ms=100_000))
    cases = [case for case in CASES if case["expect"].get("error") != "RequestError"]
    requests = copy.deepcopy([case["request"] for case in cases])
    assert [case for case in cases if not holds(case["request"], case["expect"], hognose.handle(case["request"]))] == []
    assert [case["request"] for case in cases] == requests


@pytest.mark.parametrize("share", [False, True])
def test_a_large_batch_over_a_large_table_is_answered(share):
    hognose.configure(share=share)
    table = {**a_table(), "records": [{"n": n} for n in range(1000)]}
    response = hognose.process_text_batch(["<<keywords:dragon>>", "<<keywords:castle>>"] * 1000 + ["{{setvar:world.hp:0}}"], table)
    assert "error" not in response and response["texts"] == ["true", "false"] * 1000 + [""]
    assert [tables["final"]["world"]["hp"] for tables in response["variables_list"][-2:]] == [4, "0"]


def test_one_bad_macro_does_not_cost_the_prompt():
    contents = ["{{setvar:n:1}}a", f"{{{{user}}}} {BOMB}", "{{getvar:n}}"]
    response = hognose.process_messages([{"content": content} for content in contents], {})
    assert [message["content"] for message in response["messages"]] == ["a", contents[1], "1"]
    assert response["error"].startswith("LimitError") and response["variables"]["final"] == {"n": "1"}
    assert hognose.process_text_value(BOMB)["text"] == BOMB
    response = hognose.process_text_batch(["{{upper:a}}", BOMB, "{{upper:b}}"])
    assert response["texts"] == ["A", BOMB, "B"] and len(response["variables_list"]) == 3 and "error" in response
    assert "text" not in hognose.handle({"text": BOMB})


def test_messages_of_verbatim_roles_run_no_macros():
    messages = [{"role": role, "content": "{{upper:a}}"} for role in ["system", "user", "tool"]]
    hognose.configure(engine=hognose.Engine(verbatim_roles=["tool"]))
    response = hognose.process_messages(messages, verbatim_roles=["user"])
    assert [message["content"] for message in response["messages"]] == ["A", "{{upper:a}}", "{{upper:a}}"]


def test_custom_macros_are_answered_by_the_hosts_function():
    calls, lock = [], object()

    def call_api(path, payload, namespace=None):
        calls.append((path, payload["params"], namespace, payload["variables"]["lock"]))
        return {"a/dict": {"text": "{{getvar:n}}", "variables": {**payload["variables"], "n": 2}}, "a/text": "t", "a/number": 1.5}[path]

    hognose.configure(call=call_api, share=True)
    handlers = {"d": "plugins:a/dict", "t": "a/text", "n": "modules:a/number", "e": "a/error"}
    hognose.register_custom_macros([{"name": name, "handler_api": path} for name, path in handlers.items()])
    response = hognose.process_text_value("{{d:p}} {{t}} {{n}} [{{e}}]", {"n": 1, "lock": lock})
    assert (response["text"], response["variables"]["final"]) == ("2 t 1.5 []", {"n": 2, "lock": lock})
    assert calls[:2] == [("a/dict", "p", "plugins", lock), ("a/text", "", None, lock)] and len(calls) == 4


def test_sub_is_pythons_within_the_limits():
    for arguments in [(r"(?P<w>\w+) (\d)", r"\2-\g<w>", "a 1, b 2"), ("", "-", "ab"), ("A", "b", "aaa", 2, re.I)]:
        assert hognose.sub(*arguments) == re.compile(arguments[0], *arguments[4:]).sub(*arguments[1:4])
    hognose.configure(engine=hognose.Engine(instructions=100_000))
    for pattern, kind in [(r"(a*)*\1b", "LimitError"), ("(", "PatternError")]:
        with pytest.raises(hognose.Error) as caught:
            hognose.sub(pattern, "", "a" * 99)
        assert (caught.value.kind, caught.value.line) == (kind, None)


# SmartTavern's layout: each wrapper imports from `.impl` under other names, and that of `macro` has a batch of its own.
STAND_IN = {
    "core.py": "def call_api(path, payload, namespace=None):\n    return {'text': f'{namespace}/{path}/' + payload['params']}\n",
    "api/modules/SmartTavern/python_sandbox/python_sandbox.py": """
from .impl import eval_expr as _eval_expr

def eval(code, variables=None, policy=None):
    return _eval_expr(code=code, variables=variables, policy=policy)
""",
    "api/modules/SmartTavern/macro/macro.py": """
from concurrent.futures import ThreadPoolExecutor

from .impl import clear_custom_macros as _clear_custom_macros, list_custom_macros as _list_custom_macros
from .impl import process_messages as _process_messages, process_text_value as _process_text_value
from .impl import register_custom_macros as _register_custom_macros

def process_text_batch(texts, variables=None, policy=None):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda text: _process_text_value(text=text, variables=dict(variables or {}), policy=policy), texts))
    return {"texts": [result["text"] for result in results], "variables_list": [result["variables"] for result in results]}
""",
}
USE = """
from api.modules.SmartTavern.macro import macro
from api.modules.SmartTavern.python_sandbox import python_sandbox

table = {"hp": 21, "bag": []}
assert python_sandbox.eval("vars['hp'] * 2", table)["variables"]["final"]["bag"] is table["bag"]
macro._register_custom_macros(items=[{"name": "getCtxVar", "handler_api": "plugins:context/get"}])
assert macro._list_custom_macros() == {"getctxvar": "plugins:context/get"}
assert macro._process_messages(messages=[{"content": "{{getCtxVar:a}}"}], variables=table)["messages"] == [{"content": "plugins/context/get/a"}]
assert macro.process_text_batch(texts=["{{getvar:hp}}", "{{getCtxVar:b}}"], variables=table)["texts"] == ["21", "plugins/context/get/b"]
assert macro._clear_custom_macros() == {"success": True}
"""


def test_the_recipe_works_as_written(tmp_path):
    sandbox, macro, body = re.findall(r"```python\n(.*?)```", (ROOT / "docs/smarttavern.md").read_text(), re.S)
    files = {**STAND_IN, **{re.match(r"# (\S+)", text)[1]: text for text in [sandbox, macro]}}
    wrapper = "api/modules/SmartTavern/macro/macro.py"
    for batch in [files[wrapper], files[wrapper].partition("    with ThreadPool")[0] + body]:
        for name, text in {**files, wrapper: batch}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        subprocess.run([sys.executable, "-B", "-c", USE], cwd=tmp_path, check=True)
