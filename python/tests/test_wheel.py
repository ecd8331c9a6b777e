"""The package's own API, and the functions that stand in for SmartTavern's."""

import collections
import copy
import dataclasses
import gc
import inspect
import pickle
import signal
import threading
import weakref

import numpy
import pytest
from conftest import CASES, ROOT, RUNAWAY, holds

import hognose
from hognose import Engine, Error, Variables


def test_every_case_holds():
    engine = Engine(timeout_ms=100_000)  # So that a slow build changes no answer.
    requests = copy.deepcopy([case["request"] for case in CASES])
    assert [case for case in CASES if not holds(case["request"], case["expect"], engine.handle(case["request"]))] == []
    assert [case["request"] for case in CASES] == requests


def test_the_originals_functions_take_its_keywords():
    table, policy = {"l": [1]}, {"undefined_get": "empty"}
    tables = {"initial": table, "final": table}
    changed = hognose.eval_expr(code="vars['l'] += [2]", variables=table, policy=None)
    assert changed == {"success": True, "result": "", "error": None, "variables": {"initial": {"l": [1]}, "final": {"l": [1, 2]}}}
    assert hognose.eval_expr("1 / 0")["error"] == "ZeroDivisionError: division by zero"
    assert hognose.process_text_value(text="<{{user}}>", variables=table, policy=policy) == {"text": "<>", "variables": tables}
    assert hognose.process_messages(messages=[{"content": "{{getvar:l}}"}], variables=table) == {"messages": [{"content": "[1]"}], "variables": tables}
    batch = hognose.process_text_batch(texts=["a"], variables=Variables(table))
    assert batch == {"texts": ["a"], "variables_list": [tables]}
    assert batch["variables_list"][0]["initial"]["l"] is not batch["variables_list"][0]["final"]["l"]


def test_values_are_converted_exactly():
    ordered = collections.OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    table = {"n": -(10**30), "f": [1.0, float("inf")], "t": (True, None), "o": ordered, "s": "🙂\ud83d"}
    expected = "{'n': -1000000000000000000000000000000, 'f': [1.0, inf], 't': (True, None), 'o': {'b': 2, 'a': 1}, 's': '🙂\ufffd'}"
    assert Engine().eval("getvar('')", table) == str(Variables(table).to_dict()) == expected


def test_what_is_not_data_gets_a_clear_error():
    cyclic, deep = [], []
    cyclic.append(cyclic)
    for _ in range(99):
        deep = [deep]
    assert Variables({"a": deep})["a"] == deep
    for value, cause in [(cyclic, "cyclic"), ([deep], "more than 100 deep"), ([b''], r'type bytes .* at .*\["a"\]\[0\]'), ({1.5: 2}, "key"), (10**5000, "4300")]:
        with pytest.raises(Error, match=cause):
            Variables({"a": value})
        assert hognose.eval_expr("vars['a']", {"a": value})["error"].startswith("RequestError")
    assert "request_bytes" in Engine(request_bytes=1000).handle({"code": "1", "variables": {"a": ["x" * 100] * 100}})["error"]


def test_an_exception_has_its_place():
    with pytest.raises(Error) as caught:
        Engine().compile("a = 1\nb = vars['l'][0]")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.line, error.column) == ("NotAllowedError", 2, 14) and "vars['l[0]']" in error.help
    for settings in [{"seeed": 1}, {"verbatim": "name"}, {"functions": {"f": 1}}]:
        with pytest.raises(TypeError, match=next(iter(settings))):
            Engine(**settings)


def count(parameters, variables):
    variables["n"] += int(parameters)
    return variables["n"]


def test_callables_run_once_and_can_fail():
    calls = []
    functions = {"note": lambda *a, **k: calls.append((a, k)), "item": {}.__getitem__, "dear": (int, 10**9), "odd": object, "open": open}
    engine = Engine(functions=functions | {"inner": lambda code: engine.eval(code)}, macros={"count": count})
    assert engine.eval("note(1, k=[2]); len('a' * 10 ** 7); result = inner('note(3) or 4')") == "4"
    assert calls == [((1,), {"k": [2]}), ((3,), {})]
    for code, kind in [("item('a')", "KeyError"), ("dear()", "LimitError"), ("odd()", "HostError"), ("inner('1 / 0')", "ZeroDivisionError"), ("open('')", "HostError")]:
        with pytest.raises(Error) as caught:
            engine.eval(code)
        assert caught.value.kind == kind
    assert isinstance(caught.value.__cause__, FileNotFoundError)
    response = engine.template("{{count:2}} {{count:x}}{{getvar:n}}", "smarttavern").run({"n": 1})
    assert (response["text"], response["variables"]["final"], response["diagnostics"][0]["kind"]) == ("3 3", {"n": 3}, "ValueError")


def test_compiled_objects_pickle_with_their_engines_settings():
    engine = Engine(extended=True, seed=1, macros={"count": count}, undefined_get="empty")
    originals = engine.compile("'a'.upper(), random.random()"), engine.template("{{count:1}}{{.n}}{{user}}", "sillytavern"), Variables({"n": 1})
    program, template, variables = pickle.loads(pickle.dumps(originals))
    assert (program.eval(), template.render(variables)) == (originals[0].eval(), "22")


@pytest.mark.parametrize("run", [Engine.eval, lambda engine, code: engine.handle({"code": code}), lambda engine, code: engine.session().run(code)])
def test_a_long_run_releases_the_gil_and_ctrl_c_stops_it(run):
    begun = threading.Event()
    engine = Engine(instructions=2**62, timeout_ms=20_000, functions={"begin": begun.set, "finish": lambda: pytest.fail("it went on")})
    # This thread can do its part only while the run does not hold the GIL.
    thread = threading.Thread(target=lambda: begun.wait(20) and sum(range(10**6)) and signal.raise_signal(signal.SIGINT))
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        run(engine, f"begin(); {RUNAWAY}; finish()")
    thread.join()
    assert engine.eval("len('a' * 10 ** 7)") == "10000000"


def test_files_are_rendered_and_checked():
    preset, card = ((ROOT / "examples" / name).read_bytes() for name in ["preset.json", "card.json"])
    messages = Engine().render_file(preset, card=card, user="Mara", history=[{"role": "user", "content": "{{user}}"}])["messages"]
    assert "Ilse" in messages[0]["content"] and {"role": "user", "content": "{{user}}"} in messages
    assert [finding["rule"] for finding in Engine().check("{{rol:6}}") + Engine().check("1 +", code=True)] == ["unknown-macro", "bad-python"]
    assert [finding["help"] for finding in Engine().check("{{chra}} {{totl}}", variables={"total": 1})] == ["did you mean 'char'?", "did you mean 'total'?"]


def test_the_engines_keywords_show_in_its_signature():
    parameters = inspect.signature(Engine).parameters
    assert {"names", "dialect", "timeout_ms", "functions"} <= set(parameters)
    assert Engine(**{name: parameter.default for name, parameter in parameters.items()}).value("6 * 7") == 42
    with pytest.raises(Error, match=r"Engine\(instructions="):
        Engine(instructions=10).value("'a' * 10 ** 6")


def test_a_session_keeps_its_names():
    session = Engine().session({"hp": 40})
    session.set_global("gain", [2])
    session.run("vars['hp'] += sum(gain); gain += [3]")
    with pytest.raises(Error):
        session.run("1 / 0")
    assert (session.get_global("gain"), session.variables(), session.names()) == ([2, 3], {"hp": 42}, ["gain"])


@dataclasses.dataclass
class Door:
    width: int
    secret: str = "hidden"

    def widen(self, by):
        self.width += by


class Gate(Door):
    pass


def test_a_plan_reaches_only_what_is_registered():
    def run(target, name):
        steps = [
            {"op": "call", "tool": "find", "save_as": "it"},
            {"op": "assign", "var": "seen", "value": {"ref": "attr", "obj": {"var": "it"}, "name": name}},
            {"op": "call_method", "target": {"var": "it"}, "method": "widen", "args": {"by": {"ref": "step"}}},
        ]
        assert hognose.Schema(hognose.PLAN_SCHEMA).validate({"steps": steps}) == []
        allowed = {"methods": {Door: ["widen"]}, "attributes": {Door: ["width"]}, "refs": {"step": lambda: 2}}
        return Engine().plan({"steps": steps}, {"find": lambda: target}, **allowed).run()

    gate = Gate(1)
    assert run(gate, "width") == {"variables": {"it": Gate(3), "seen": 1}, "steps": 3, "error": None} and gate.width == 3
    for target, name in [(gate, "secret"), (gate, "__class__"), (type("Door", (), {"width": 1})(), "width")]:
        error = run(target, name)["error"]
        assert (error.kind, error.field) == ("AttributeError", "steps[1]")


def test_truth_in_a_plan_is_pythons():
    steps = {"steps": [{"op": "call", "tool": "get", "save_as": "x"}, {"op": "if", "cond": {"var": "x"}, "then": [{"op": "assign", "var": "x", "value": "yes"}]}]}
    for value in [numpy.int64(3) > 5, numpy.float32(2), set(), {0}, object()]:
        assert (Engine().plan(steps, {"get": lambda: value}).run()["variables"]["x"] == "yes") == bool(value)

    async def later():
        pass

    assert "async" in Engine().plan(steps, {"get": later}).run()["error"].message


def test_an_engine_in_a_cycle_is_collected():
    owner = Door(1)
    owner.engine = Engine(functions={"widen": owner.widen})
    owner.parts = owner.engine.session(), owner.engine.template(""), owner.engine.plan({"steps": []}, {"widen": owner.widen})
    program, watch = owner.engine.compile("widen(1)"), weakref.ref(owner)
    del owner
    gc.collect()
    assert (program.eval(), watch().width) == ("", 2)
    del program
    gc.collect()
    assert watch() is None


def test_data_is_taken_from_a_reply():
    assert hognose.extract_json('Sure: {"a": [1.0]}!') == {"a": [1.0]}
    assert hognose.extract_json('{"a": 1} or {"a": 22}', strict=False) == {"a": 22}
    with pytest.raises(Error, match="give exactly one"):
        hognose.extract_json('{"a": 1} or {"a": 22}')
    assert repr(hognose.literal_eval("{(1, 2): [1e999, -3]}", dict)) == "{(1, 2): [inf, -3]}"
    with pytest.raises(Error, match="type list"):
        hognose.literal_eval("()", list)
    schema = hognose.Schema({"items": {"type": "string"}})
    assert schema.validate(["a", 1]) == [{"path": "/1", "keyword": "type", "message": '1 is not of type "string"'}]
    assert "/1" in schema.feedback(["a", 1])
