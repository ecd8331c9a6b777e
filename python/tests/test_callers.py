"""Values, plain names, the caller's own data, and mistakes that fail."""

import collections
import copy
import dataclasses
import datetime
import decimal
import itertools
import re

import pydantic
import pytest
from conftest import CASES

from hognose import Engine, Error, Variables

LONG = "len('a' * 10 ** 7) and "  # A run that starts with this lets go of the GIL.


def failure(call, *arguments, **keywords):
    with pytest.raises(Error) as caught:
        call(*arguments, **keywords)
    return caught.value


@pytest.mark.parametrize(
    "code",
    [
        "None",
        "1 < 2",
        "-7 ** 40",
        "[1.0, float('-inf'), 'é', (), (1, [2])]",
        "{1: 'a', '1': 'b', None: (), (1, (2.5,)): {True: 0}}",
        "datetime.date(1, 2, 3), datetime.time(4, 5, 6, 7), datetime.datetime(9999, 1, 2, 3)",
        "{datetime.date(2020, 1, 2): datetime.timedelta(-999999999, 0, 1)}",
    ],
)
def test_a_value_is_the_one_that_python_makes(code):
    engine = Engine(extended=True)
    assert repr(engine.value(code)) == repr(engine.compile(code).value()) == repr(eval(code))


def test_what_has_no_value_says_so():
    assert Engine().value("x = 1") is None
    assert "not a re.Match" in failure(Engine().value, "re.match('', '')").message
    assert failure(Engine().value, "a = [1]; " + "a = [a, a]; " * 60 + "result = a").kind == "LimitError"


def test_a_typo_fails_and_names_what_was_meant():
    engine, table = Engine(undefined_get="raise"), {"order": {"total": 9, "lines": [{"price": 1}]}, "user": "Mara"}
    for path, nearest in [("ordr.total", "order.total"), ("order.totl", "order.total"), ("order.lines[0].prise", "order.lines[0].price"), ("order.lines[3]", "order.lines")]:
        for given in [table, Variables(table)]:
            error = failure(engine.eval, f"vars['{path}']", given)
            assert (error.kind, error.message) == ("KeyError", f"'{path}' is not defined; the nearest is '{nearest}'")
    assert engine.value("'ordr' in vars", table) is False
    assert Engine().handle({"code": "getvar('x')", "policy": {"undefined_get": "raise"}})["error"] == "KeyError: 'x' is not defined"


def test_a_strict_render_fails_with_its_first_failed_macro():
    engine, text = Engine(undefined_get="raise", dialect="smarttavern"), "a\n{{getvar:nmae}}{{python:1/0}}"
    assert engine.render(text, {"name": 1}) == "a\n"
    for error in [failure(engine.render, text, {"name": 1}, strict=True), failure(engine.template(text).render, strict=True)]:
        assert (error.kind, error.line) == ("KeyError", 2)
    assert failure(engine.template("{{.nmae}}", "sillytavern").render, strict=True).kind == "KeyError"


@dataclasses.dataclass
class Order:
    total: decimal.Decimal
    placed: datetime.date
    connection: object = dataclasses.field(default_factory=object)


class Customer(pydantic.BaseModel):
    name: str
    since: datetime.datetime
    password: str = pydantic.Field("secret", exclude=True)

    @pydantic.computed_field
    def initial(self) -> str:
        return self.name[0]


@pytest.mark.parametrize("prefix", ["", LONG])
def test_the_callers_own_types_are_read(prefix):
    order, customer = Order(decimal.Decimal("12.5"), datetime.date(2026, 1, 2)), Customer(name="Mara", since="2020-03-04T05:06")
    engine, table = Engine(names=True), {"order": order, "customer": customer, "wait": datetime.timedelta(1)}
    assert engine.value(prefix + "(order.total * 2, order.placed + wait, order.placed.year)", table) == (25.0, datetime.date(2026, 1, 3), 2026)
    assert engine.value(prefix + "customer", table) == customer.model_dump()
    assert engine.value(prefix + "total", order) == 12.5
    for code in ["customer.password", "order.__class__", "customer.model_dump"]:
        assert failure(engine.value, prefix + code, table).kind in ("NameError", "NotAllowedError")


@pytest.mark.parametrize("prefix", ["", LONG])
def test_only_what_is_read_must_be_data(prefix):
    cyclic = {"n": 1}
    cyclic["left"] = cyclic["right"] = cyclic
    engine, table = Engine(), {"file": object(), "cyclic": cyclic, "state": {"hp": 4, "bag": [1], "lock": object(), "by_number": {1.5: 2}}}
    assert engine.value(prefix + "(vars['state.bag'], vars['state.hp'], vars['cyclic.n'], 'file' in vars)", table) == ([1], 4, 1, True)
    for path, cause in [("file", r'object is not data.*at \["file"\]'), ("state", r'at \["state"\]\["(lock|by_number)"\]'), ("cyclic", "cyclic"), ("", "at ")]:
        error = failure(engine.eval, f"{prefix}vars['{path}']", table)
        assert error.kind == "RequestError" and re.search(cause, error.message)
    assert failure(engine.render, "{{getvar:file}}", table).kind == "RequestError"


def test_a_table_is_asked_only_for_what_is_read_and_never_changed():
    class Watched(collections.UserDict):
        def __getitem__(self, name):
            asked.append(name)
            return super().__getitem__(name)

    asked, counts = [], collections.defaultdict(int)
    assert Engine().render("{{getvar:a}}", Watched(a=1, b=2)) == "1" and asked == ["a"]
    assert Engine(undefined_get="empty").render("{{getvar:x}}{{getvar:c.x}}", {"c": counts}) == "" and not counts


def test_a_long_run_reads_many_variables():
    table = {f"v{n}": n for n in range(100)}
    assert Engine(names=True).value(LONG + "+".join(table) + " + ('w' in vars)", table) == 4950


def test_a_callers_data_is_not_charged_to_the_run():
    assert Engine(memory_bytes=10_000).value("'z' in vars['text'], len(vars['rows'])", {"text": "a" * 10**6, "rows": [[]] * 10**4}) == (False, 10**4)


def test_a_plain_dict_answers_as_a_converted_one_does():
    engine = Engine(seed=1, now="2026-01-02T03:04:05Z", timeout_ms=100_000)
    for request in (case["request"] for case in CASES if case["expect"].get("error") not in ("RequestError", "LimitError")):
        if isinstance(request.get("variables"), dict) and "limits" not in request:
            assert repr(engine.handle(request)) == repr(engine.handle({**request, "variables": Variables(request["variables"])}))


def test_rows_are_mapped_lazily_and_in_order():
    engine = Engine(names=True)
    rows = ({"n": n} for n in itertools.count())
    assert list(itertools.islice(engine.compile("n * 2").map(rows), 3)) == [0, 2, 4] and next(rows) == {"n": 3}
    lines = engine.template("#{{n}}").map([{"n": 1}, {}, Variables({"n": 3})], strict=True)
    assert (next(lines), failure(next, lines).kind, list(lines)) == ("#1", "NameError", ["#3"])


def test_usage_comes_on_request():
    program, table = Engine().compile("vars['s'] * 1000"), {"s": "ab"}
    before = copy.deepcopy(table)
    assert "usage" not in program.run(table) and program.run(table, usage=True)["usage"]["peak_memory_bytes"] >= 2000 and table == before
    assert Engine().handle({"text": "{{noop}}", "usage": True})["usage"]["instructions"] > 0
