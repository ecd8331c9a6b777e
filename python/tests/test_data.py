"""What Python's own values read as, and that every entry gives the same answer for them."""

import collections
import dataclasses
import datetime
import enum
import pickle
import threading
import uuid
import zoneinfo
from decimal import Decimal
from typing import Annotated, Any, Optional, Union

import attrs
import numpy
import pandas
import pydantic
import pydantic.v1
import pytest
from conftest import ROOT
from pydantic import BaseModel, ConfigDict, Field
from test_hosts import script

import hognose
from hognose import Engine, Error, Variables


class Tier(enum.Enum):
    GOLD = "gold"
    BASIC = "basic"


class Level(enum.IntEnum):
    HIGH = 3


Point = collections.namedtuple("Point", "x y count")


@attrs.define
class Parcel:
    weight: int


class Backwards(list):
    def __iter__(self):
        return reversed(self)


class Money:
    def __init__(self, amount):
        self.amount = amount


def convert(value):
    if isinstance(value, Money):
        return {"amount": value.amount}
    raise TypeError("no such value")


class User(BaseModel):
    name: str


class Admin(User):
    password: str = "secret"


class Masked(BaseModel):
    card: str = "secret"
    hidden: str = Field("secret", exclude=True)
    sometimes: str = Field("secret", exclude_if=lambda text: text == "secret")
    typed: list[Annotated[str, pydantic.PlainSerializer(lambda _: "*")]] = ["secret"]

    @pydantic.field_serializer("card")
    def mask(self, _):
        return "****"

    @pydantic.computed_field
    def size(self) -> int:
        return 2


@dataclasses.dataclass
class Inner:
    shown: int = 1
    token: Annotated[str, Field(exclude=True)] = "secret"


@pydantic.dataclasses.dataclass
class Checked:
    shown: int = 1
    token: str = Field("secret", exclude=True)


class Team(BaseModel):
    lead: User = Admin(name="a")
    deputy: Optional[User] = Admin(name="b")
    members: list[User] = [Admin(name="c")]
    by_role: dict[str, tuple[User, ...]] = {"r": (Admin(name="d"),)}
    either: Union[User, Masked] = Admin(name="e")
    anything: Any = Masked()
    inner: Inner = Inner()
    parent: Optional["Team"] = None


class Whole(BaseModel):
    token: str = "secret"

    @pydantic.model_serializer
    def only_length(self):
        return {"length": len(self.token)}


class Overriding(BaseModel):
    shown: int = 1
    token: str = "secret"

    def model_dump(self, **options):
        return super().model_dump(exclude={"token"}, **options)


class Aliased(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)
    first_name: str = Field("a", alias="firstName")


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    n: int = 1


class OldLogin(pydantic.v1.BaseModel):
    name: str = "a"
    password: str = "secret"


class Old(pydantic.v1.BaseModel):
    login: OldLogin = pydantic.v1.Field(OldLogin(), exclude={"password"})
    token: str = "secret"

    class Config:
        fields = {"token": {"exclude": True}}


NEW_YORK = zoneinfo.ZoneInfo("America/New_York")
MODELS = [Team(parent=Team()), Masked(), Whole(), Overriding(), Aliased(), Open(copy=1, json=2, model_dump=3), pydantic.RootModel[list[int]]([1])]

# A value, an expression over it as `x`, and what that gives.
ROWS = [
    (Decimal("54.20"), "[x, x * 3, round(x * 0.15, 2), x == 54.2, f'{x:,.1f}']", [Decimal("54.20"), Decimal("162.60"), Decimal("8.13"), True, "54.2"]),
    (datetime.datetime(2024, 11, 3, 1, 30, fold=1, tzinfo=NEW_YORK), "x.isoformat(), x.hour, x.timestamp()", ("2024-11-03T01:30:00-05:00", 1, 1730615400.0)),
    (pandas.Timestamp("2024-01-02T03:04Z"), "x", datetime.datetime(2024, 1, 2, 3, 4, tzinfo=datetime.timezone.utc)),
    (datetime.time(3, tzinfo=datetime.timezone.utc), "x", datetime.time(3, tzinfo=datetime.timezone.utc)),
    ((1, (2, [3])), "x == (1, (2, [3])), x[1][0], x", (True, 2, (1, (2, [3])))),
    ([Point(1, 2, 3)], "x[0].y, x[0].count, x[0][0], x[0] == (1, 2, 3), x[len(x) - 1].x, vars['x[0].x']", (2, 3, 1, True, 1, 1)),
    ([Tier.GOLD, Level.HIGH], "x[0] == 'gold', x", (True, ["gold", 3])),
    ({Tier.GOLD: 1}, "x.gold", 1),
    (uuid.UUID(int=1), "x", "00000000-0000-0000-0000-000000000001"),
    ({"b", "c", "a"}, "x", ["a", "b", "c"]),
    (frozenset(Tier), "x", ["basic", "gold"]),
    ({1, "a"}, "len(x), 'a' in x", (2, True)),
    (numpy.arange(4).reshape(2, 2), "x[1][0], x", (2, [[0, 1], [2, 3]])),
    (Parcel(3), "x.weight, x", (3, {"weight": 3})),
    ([pandas.NA, pandas.NaT, numpy.datetime64("NaT", "s")], "x[0] is None, x", (True, [None] * 3)),
    (numpy.datetime64("2024-01-02T03:04:05.000006789"), "x", datetime.datetime(2024, 1, 2, 3, 4, 5, 6)),
    (numpy.array(["2024-01-02"], "M8[D]"), "x", [datetime.datetime(2024, 1, 2)]),
    ({"b": 5, 1: "one", 10**30: 0}, "x.b, x[1], vars['x[1]'], x.get(1.0), 10 ** 30 in x, x", (5, "one", "one", "one", True, {"b": 5, 1: "one", 10**30: 0})),
    (Backwards([1, 2]), "x[0], x", (2, [2, 1])),
    ([Money(Decimal("1.10"))], "x[0].amount", Decimal("1.10")),
    *((model, "x", model.model_dump() if not isinstance(model, Open) else Open.model_dump(model)) for model in MODELS),
    (Team(), "x.lead.name, 'x.lead.password' in vars, 'x.members[0].password' in vars, x.anything.card", ("a", False, False, "****")),
    (Masked(), "x.card, x.size, 'x.sometimes' in vars, 'x.hidden' in vars", ("****", 2, False, False)),
    (Open(copy=1, json=2), "x.copy + x.json", 3),
    ([Checked(), Inner()], "x", [{"shown": 1}] * 2),
    (Old(), "x", {"login": {"name": "a"}}),
]
ENGINE = Engine(names=True, extended=True, functions={"call": lambda: ""}, default=convert)


def texts_of_every_entry(code, table):
    """`str()` of the code's value, from each way to run it."""
    text = f"{{{{python:{code}}}}}"
    program, template = ENGINE.compile(code), ENGINE.template(text)
    yield from [ENGINE.eval(code, table), program.eval(table), program.eval(Variables(table, default=convert)), str(next(program.map([table])))]
    yield from [ENGINE.render(text, table), template.render(table), next(template.map([table])), template.run(table)["text"]]
    yield from [program.run(table)["result"], ENGINE.handle({"code": code, "variables": table})["result"], ENGINE.session(table).run(code)]
    yield ENGINE.render_file(text.encode(), table)["text"]
    yield ENGINE.eval(code, program.run(table)["variables"]["final"])
    preset = hognose.Preset({"prompts": [{"identifier": "main", "content": text}], "prompt_order": [{"identifier": "main", "enabled": True}]})
    yield ENGINE.prompt(preset, None, table)["messages"][0]["content"]
    for share in (False, True):
        hognose.configure(engine=ENGINE, share=share)
        yield hognose.eval_expr(code, table)["result"]
        yield hognose.process_text_value(text, table)["text"]
    hognose.configure()


@pytest.mark.parametrize("before", ["", "call(); "])
@pytest.mark.parametrize(("value", "expression", "expected"), ROWS, ids=[f"{at}-{type(row[0]).__name__}" for at, row in enumerate(ROWS)])
def test_every_entry_gives_one_answer(value, expression, expected, before):
    code, table = f"{before}result = {expression} ", {"x": value}
    assert repr(ENGINE.value(code, table)) == repr(expected)
    assert set(texts_of_every_entry(code, table)) == {str(expected)}
    assert ENGINE.check(code, table, code=True) == []


@pytest.mark.parametrize("model", [*MODELS[:-1], Checked(), Old()], ids=lambda model: type(model).__name__)
def test_a_model_as_the_table_shows_its_dump_and_no_more(model):
    whole = ENGINE.value("getvar('')", model)
    assert whole == ENGINE.value("x", {"x": model}) == ENGINE.compile("1").run(model)["variables"]["final"] and "secret" not in str(whole)


def test_a_named_tuple_can_be_the_table():
    rows = pandas.DataFrame({"n": [1, 2]}).itertuples()
    assert list(ENGINE.compile("n * 2").map(rows)) == [2, 4] and Variables(Point(1, 2, 3))["y"] == 2


def test_decimals_cross_every_border_as_decimals():
    engine = Engine(names=True, functions={"double": lambda price: price * 2})
    response = engine.compile("vars['total'] = double(price)").run({"price": Decimal("1.10")})
    assert repr(response["variables"]["final"]) == "{'price': Decimal('1.10'), 'total': Decimal('2.20')}"
    session = engine.session()
    session.set_global("price", Decimal("1.10"))
    assert repr(session.get_global("price")) == repr(pickle.loads(pickle.dumps(Variables({"p": Decimal("1.10")})))["p"]) == "Decimal('1.10')"


@dataclasses.dataclass
class Faulty:
    fine: int = 1
    broken: int = dataclasses.field(init=False)
    file: object = dataclasses.field(default_factory=object)
    raises: Any = ValueError

    def __getattr__(self, name):
        raise self.raises("no connection")


@pytest.mark.parametrize("before", ["", "call(); "])
def test_a_field_that_no_run_reads_is_never_an_error(before):
    table = {"rows": [Faulty(), {"fine": 2, "file": object()}], "file": object(), "big": 10**5000, "odd": {1.5: 0}}
    code = f"{before}result = rows[0].fine + rows[len(rows) - 1].fine + len(rows[1])"
    assert ENGINE.value(code, table) == 5 and ENGINE.check(code, table, code=True) == []
    assert ENGINE.compile(code).run(table)["result"] == ENGINE.handle({"code": code, "variables": table})["result"] == "5"
    assert ENGINE.render("{{#each row in rows}}{{row.fine}}{{/each}}", table) == "12"
    reads = ["result = rows", "str(rows)", "rows[1] == {'fine': 2, 'file': 0}", "bool(rows[len(rows) - 1].file)", "bool(rows[1].get('file'))", "call(rows)"]
    for read in [*reads, "all(rows[1].values())", "a, b = rows[1].values()", "sum(rows[1].values())", "0 in rows[1].values()", "big + 1", "len(odd)"]:
        with pytest.raises(Error) as caught:
            ENGINE.value(before + read, table)
        assert caught.value.kind == "RequestError", read


@pytest.mark.parametrize("before", ["", "call(); "])
@pytest.mark.parametrize("read", ["x.broken", "x", "'x.broken' in vars"])
def test_no_exception_of_the_callers_is_lost(before, read):
    with pytest.raises(Error, match="ValueError: no connection") as caught:
        ENGINE.value(f"{before}result = {read}", {"x": Faulty()})
    assert isinstance(caught.value.__cause__, ValueError)
    code, table = f"{before}result = {read}", {"x": Faulty(raises=KeyboardInterrupt)}
    for run in [ENGINE.value, lambda code, table: ENGINE.compile(code).run(table), lambda code, table: ENGINE.handle({"code": code, "variables": table})]:
        with pytest.raises(KeyboardInterrupt):
            run(code, table)
    with pytest.raises(KeyboardInterrupt):
        ENGINE.template(f"{{{{python:{code}}}}}", "sillytavern").render(table)
    assert ENGINE.value("1") == 1


def test_without_a_default_an_unknown_object_is_refused():
    with pytest.raises(Error, match="type Money is not data"):
        Engine().value("vars['x']", {"x": Money(1)})
    with pytest.raises(Error, match="cyclic"):
        Engine(default=lambda value: value).value("vars['x']", {"x": Money(1)})
    with pytest.raises(Error, match="deep"):
        Engine(default=lambda value: Money(1)).value("vars['x']", {"x": Money(1)})
    assert pickle.loads(pickle.dumps(Engine(default=convert).compile("vars['x.amount']"))).value({"x": Money(1)}) == 1


class IgnoringCase(collections.abc.Mapping):
    def __init__(self, count):
        self.count, self.read = count, set()

    def __getitem__(self, name):
        self.read.add(name.lower())
        return [int(name.lower().removeprefix("v"))]

    def __iter__(self):
        return (f"v{number}" for number in range(self.count))

    def __len__(self):
        return self.count


def test_after_a_host_call_only_what_is_read_is_read():
    table = IgnoringCase(5000)
    assert ENGINE.value("call(); result = " + " + ".join(f"sum(V{number})" for number in range(40)), table) == sum(range(40))
    assert len(table.read) == 40


def test_a_busy_thread_changes_no_answer():
    table, done = {f"v{number}": number for number in range(3000)}, threading.Event()

    def spin():
        while not done.is_set():
            pass

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        total = ENGINE.value("call(); result = " + " + ".join(f"{name} + 0 * len(legacy_upper('x' * 999))" for name in table), table)
    finally:
        done.set()
        thread.join()
    assert total == sum(table.values())


def test_an_error_from_map_names_its_row():
    for results in [ENGINE.compile("1 / n").map([{"n": 1}, {"n": 0}, {"n": 1}]), ENGINE.template("{{1 / n}}").map([{"n": 1}, {}, {"n": 1}])]:
        first = next(results)
        with pytest.raises(Error, match="in row 1") as caught:
            next(results)
        assert (pickle.loads(pickle.dumps(caught.value)).row, list(results)) == (1, [first])


def test_files_and_schemas_pickle():
    preset, card = hognose.Preset(ROOT / "examples/preset.json"), hognose.Card(ROOT / "examples/card.json")
    lorebook, scripts = hognose.Lorebook(ROOT / "examples/lorebook.json"), hognose.RegexScripts(ROOT / "examples/regex.json")
    chat = hognose.Chat(ROOT / "examples/chat.jsonl", card=card, user="Mara", lorebooks=[lorebook], regex_scripts=[scripts, card.regex_scripts])
    chat = chat.replace(input="Is the lamp lit?", settings={"note_prompt": "A note."}).replace(settings={"note_depth": 0})
    engine = Engine(seed=1, now="2025-03-09T21:15:00Z")
    unswitched = engine.prompt(preset, chat)
    preset.switch("Style: lush", True)
    lorebook.switch(lorebook.entries()[0][0], False)
    assert engine.prompt(*pickle.loads(pickle.dumps((preset, chat)))) == engine.prompt(preset, chat) != unswitched
    history = [{"role": "user", "content": "Hi."}]
    chat = hognose.Chat(history=history)
    history.clear()
    assert engine.prompt(preset, pickle.loads(pickle.dumps(chat))) == engine.prompt(preset, chat)
    assert len(pickle.loads(pickle.dumps(hognose.Schema({"type": "integer"}))).validate("a")) == 1


ROWS_THAT_RUN_PYTHON = """
import collections, dataclasses, pydantic, signal
@dataclasses.dataclass
class Row:
    n: int
class Model(pydantic.BaseModel):
    n: int
rows = [Row(1), collections.ChainMap({"n": 1}), Model(n=1)]
rule = hognose.Engine(names=True, undefined_get="empty").compile("vars['n'] + n")
"""


def test_ctrl_c_is_never_lost_over_rows_that_run_python():
    printed = script(ROWS_THAT_RUN_PYTHON + """
signal.signal(signal.SIGALRM, signal.default_int_handler)
interrupts = 0
for row in rows[:2] * 50:
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        for _ in range(2_000_000):
            assert rule.value(row) == 2
    except KeyboardInterrupt:
        interrupts += 1
print(interrupts)
""")
    assert printed == "100\n"


@pytest.mark.parametrize("row", ["rows[0]", "rows[1]", "rows[2]", "{}"])
def test_python_exits_while_a_daemon_thread_loops_on_a_rule(row):
    for _ in range(6):
        script(ROWS_THAT_RUN_PYTHON + f"""
def loop(row):
    while True:
        try:
            rule.value(row)
        except hognose.Error:
            pass
class SlowToGo:
    def __del__(self, sleep=time.sleep):
        sleep(0.05)
import sys; sys.slow = SlowToGo()
threading.Thread(target=loop, args=[{row}], daemon=True).start()
time.sleep(0.02)
""")


def test_the_repeated_hour_is_its_earlier_pass_unless_it_is_folded():
    printed = script("""
        import datetime
        os.environ["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
        first, second = (datetime.datetime(2024, 11, 3, 1, 30, fold=fold) for fold in (0, 1))
        print(hognose.Engine(names=True, extended=True).value("a.strftime('%s'), a.timestamp(), b.timestamp()", {"a": first, "b": second}))
    """)
    assert printed == "('1730611800', 1730611800.0, 1730615400.0)\n"
