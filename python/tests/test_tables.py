"""`map_table`, which is held to `map`, and the rows of `map` itself."""

import dataclasses
import datetime as dt
import gc
import os
import random
import signal
import threading
import uuid
import weakref
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hognose

ENGINE = hognose.Engine(names=True, extended=True)
WORDS = ["", "a", "Mara", "渡口", "{{name}}", " padded ", "longer than the twelve bytes of a view", "é" * 200, "nul\0"]


def listed(column):
    chunks = pa.chunked_array(column)
    chunks.validate(full=True)
    return chunks.to_pylist()


def moment(dice):
    return dt.datetime(1970, 1, 1) + dt.timedelta(seconds=dice.randrange(-10**8, 2 * 10**9))


def word(dice):
    return dice.choice(WORDS)


def small(dice):
    return dice.randrange(100)


def several(item):
    return lambda dice: [item(dice) for _ in range(dice.randrange(4))]


def point(dice):
    return {"x": dice.choice([small(dice), None]), "tag": word(dice)}


POINT = pa.struct([("x", pa.int16()), ("tag", pa.string())])
KINDS = [
    *((kind, word) for kind in [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]),
    *((kind, small) for kind in [pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32()]),
    (pa.run_end_encoded(pa.int32(), pa.int64()), lambda dice: dice.randrange(2)),
    (pa.int64(), lambda dice: dice.randrange(-(2**40), 2**40)),
    (pa.uint64(), lambda dice: dice.choice([3, 2**64 - 1])),
    *((kind, lambda dice: dice.uniform(-9, 9)) for kind in [pa.float16(), pa.float32(), pa.float64()]),
    (pa.bool_(), lambda dice: dice.random() < 0.5),
    (pa.null(), lambda dice: None),
    *((kind(9, 2), lambda dice: Decimal(dice.randrange(-999, 999)).scaleb(-2)) for kind in [pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256]),
    *((kind, lambda dice: moment(dice).date()) for kind in [pa.date32(), pa.date64()]),
    *((kind, lambda dice: moment(dice).time()) for kind in [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")]),
    *((pa.timestamp(unit, zone), moment) for unit, zone in [("s", None), ("ms", "UTC"), ("us", "America/New_York"), ("ns", "+05:30")]),
    *((pa.duration(unit), lambda dice: dt.timedelta(seconds=small(dice) - 50)) for unit in ["s", "ms", "us", "ns"]),
    *((kind(pa.string()), several(word)) for kind in [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]),
    (pa.list_(pa.int8(), 2), lambda dice: [small(dice), None]),
    (POINT, point),
    (pa.list_(POINT), several(point)),
    (pa.struct([("x", POINT), ("tag", pa.list_(pa.int8()))]), lambda dice: {"x": dice.choice([point(dice), None]), "tag": [1]}),
    (pa.map_(pa.string(), pa.int8()), lambda dice: [(key, small(dice)) for key in dice.sample(["x", "tag", "y"], 2)]),
    (pa.uuid(), lambda dice: uuid.UUID(int=dice.getrandbits(128)).bytes),
]
PATHS = ["a", "b", "c", "a", "b", "a.x", "b.tag", "a[0]", "b[-1]", "c[0].tag", "a.x.x", "nope"]
TEMPLATES = {
    "standard": [
        "{{P}}", "{{#if P}}y{{else}}n{{/if}}", "{{#each b in P}}{{loop.index}}{{b}}{{/each}}", "{{str(P).upper()}}", "{{P == Q}}",
        "{{setvar:a:7}}", "{{getvar:P}}", "{{'P' in vars}}", "{{python:vars['a' + '']}}", "{{len(getvar(''))}}", "港 ",
    ],
    "sillytavern": ["{{getvar::P}}", "{{if .a}}y{{else}}n{{/if}}", "{{.b}}", "{{setvar::a::7}}", "{{incvar::b}}", "{{python:vars['P']}}", "{{hasvar::c}} "],
    "smarttavern": ["{{getvar:P}}", "{{setvar:a:7}}", "{{python:vars['P']}}", "港 "],
}
RULES = ["P", "P == Q", "P + Q", "[P, P]", "{'k': P, 'n': 1}", "str(P) + 'x'", "P < Q", "len(P)", "vars['a'] = Q\nresult = a", "P or None"]


def random_table(dice):
    count = dice.choice([1, 40, 300])
    columns = {}
    for name in "abc":
        kind, make = dice.choice(KINDS)
        share = dice.choice([0, 0, 0.2])
        columns[name] = pa.array([None if dice.random() < share else make(dice) for _ in range(count + 3)], kind)
    whole = pa.table(columns).slice(3)
    return pa.Table.from_batches(whole.to_batches(max_chunksize=dice.choice([7, 1000])))


def filled(dice, text):
    return text.replace("P", dice.choice(PATHS)).replace("Q", dice.choice(PATHS))


def each_or_error(mapped, count):
    outcomes = []
    for _ in range(count):
        try:
            outcomes.append(next(mapped))
        except hognose.Error as error:
            outcomes.append(error)
    return outcomes


@pytest.mark.parametrize("seed", range(4))
def test_map_table_gives_what_map_gives(seed):
    dice = random.Random(seed + int(os.environ.get("TABLE_SEED", 0)))
    compared = 0
    for _ in range(400):
        table = random_table(dice)
        rows = table.to_pylist(maps_as_pydicts="strict")
        dialect = dice.choice([*TEMPLATES, "standard", None, None])
        if dialect:
            compiled = ENGINE.template("".join(filled(dice, dice.choice(TEMPLATES[dialect])) for _ in range(3)), dialect)
        else:
            compiled = ENGINE.compile(filled(dice, dice.choice(RULES)))
        expected = each_or_error(compiled.map(rows), len(rows))
        # A converted table has no slots, so this holds those of `map` to the plain way.
        assert list(map(str, expected)) == list(map(str, each_or_error(compiled.map(map(hognose.Variables, rows)), len(rows))))
        case = (compiled.source, table.schema)
        failures = [outcome for outcome in expected if isinstance(outcome, hognose.Error)]
        if "18446744073709551615" in str(rows) and not dialect:
            continue
        if failures:
            with pytest.raises(hognose.Error) as raised:
                compiled.map_table(table, dice.choice([1, 3]))
            assert str(raised.value) == str(failures[0]), case
        try:
            column = compiled.map_table(table, dice.choice([1, 3]), on_error="null")
        except hognose.Error as error:
            assert "a column has one type" in error.message and any(pa.types.is_map(kind) for kind in table.schema.types), case
            continue
        assert listed(column) == [None if isinstance(outcome, hognose.Error) else outcome for outcome in expected], case
        compared += len(rows) - len(failures)
    assert compared > 10_000


def test_each_library_gives_a_table_and_takes_the_column():
    columns = {"name": ["Mara", "Ilse", None], "hp": [42, 7, 1], "none": [None] * 3, "nested": [[None], [], None]}
    line = ENGINE.template("{{name}}:{{hp}}{{none}}")
    frame = pl.DataFrame(columns)
    tables = [
        frame,
        frame.with_columns(pl.col("name").cast(pl.Categorical)),
        pd.DataFrame(columns),
        pa.table(columns),
        pa.record_batch(columns),
        duckdb.from_arrow(pa.table(columns)),
    ]
    for table in tables:
        column = line.map_table(table)
        assert len(column) == 3 and listed(column) == ["Mara:42", "Ilse:7", ":1"]
        with pytest.raises(TypeError, match="map_table"):
            line.map(table)
    assert pl.Series(column).to_list() == pd.Series.from_arrow(column).to_list() == listed(column)
    assert list(line.map(frame.to_struct())) == listed(column)
    with pytest.raises(TypeError, match="map takes dicts"):
        line.map_table([{"name": "Mara"}])
    with pytest.raises(hognose.Error, match="named columns"):
        line.map_table(frame["hp"])
    assert pl.Series(line.map_table(frame.head(0))).dtype == pl.String
    assert listed(ENGINE.template("{{1 + 1}}").map_table(pa.table(columns).select([]))) == ["2"] * 3


@pytest.mark.parametrize(
    "rule, kind",
    [
        ("n > 1", pa.bool_()),
        ("n if n > 70_000 else None", pa.int64()),
        ("n / 2", pa.float64()),
        ("str(n)", pa.large_string()),
        ("None", pa.null()),
        ("price * n if n < 70_000 else price * price", pa.decimal128(38, 4)),
        ("[n] if n > 70_000 else []", pa.large_list(pa.int64())),
        ("{'a': n, 'b': None} if n < 70_000 else {'b': 'x', 'a': n}", pa.struct([("a", pa.int64()), ("b", pa.large_string())])),
    ],
)
def test_a_rules_column_has_the_type_of_its_values(rule, kind):
    table = pa.table({"n": range(69_900, 70_100), "price": [Decimal("1.50")] * 200})
    column = ENGINE.compile(rule).map_table(table, 2)
    assert pa.chunked_array(column).type == kind
    assert listed(column) == pl.Series(column).to_list() == list(ENGINE.compile(rule).map(table.to_pylist()))


@pytest.mark.parametrize("threads", [1, 4])
def test_values_that_share_no_type_are_an_error_at_the_first_that_differs(threads):
    table = pa.table({"n": range(50_000)})
    for rule in ["n if n < 33_333 else 0.5", "True if n < 33_333 else 1", "[n] if n < 33_333 else ['x']", "{'a': 1} if n < 33_333 else {'b': 1}"]:
        with pytest.raises(hognose.Error, match="TypeError: a column has one type.*in row 33333"):
            ENGINE.compile(rule).map_table(table, threads, on_error="null")
    large = ENGINE.compile("2 ** 70 if n == 5 else n")
    with pytest.raises(hognose.Error, match="OverflowError.*in row 5"):
        large.map_table(table, threads)
    assert listed(large.map_table(table, threads, on_error="null"))[4:7] == [4, None, 6]


def test_the_answer_does_not_depend_on_threads_or_batches():
    table = pa.table({"n": range(60_000)})
    roll = hognose.Engine(seed=7).template("{{n}}:{{roll:1d1000}}-{{roll:1d1000}}")
    expected = listed(roll.map_table(table, 1))
    assert len({text.split(":")[1] for text in expected}) > 50_000 and expected[0] == roll.render({"n": 0})
    assert listed(roll.map_table(table.to_reader(max_chunksize=777), 5)) == expected
    assert listed(roll.map_table(table, seed=8)) != expected
    for threads in [1, 2, 9]:
        with pytest.raises(hognose.Error) as raised:
            ENGINE.compile("1 // (n % 20_000 - 19_999)").map_table(table, threads)
        assert (raised.value.kind, raised.value.row) == ("ZeroDivisionError", 19_999)


def test_each_row_has_the_limits_and_the_column_has_one_too():
    table = pa.table({"n": [900, 900, 10**6, 900]})
    line = hognose.Engine(memory_bytes=10_000).template("{{'x' * n}}")
    assert [text and len(text) for text in listed(line.map_table(table, on_error="null"))] == [900, 900, None, 900]
    for compiled in [ENGINE.template("{{'x' * n}}"), ENGINE.compile("'x' * n")]:
        with pytest.raises(hognose.Error, match="LimitError.*column_bytes"):
            compiled.map_table(pa.table({"n": [10**6] * 10**6}), on_error="null", column_bytes=10**7)


def test_a_cell_that_is_not_data_fails_only_a_row_that_reads_it():
    broken = pa.array([b"ok", b"\xff"]).view(pa.string())
    table = pa.table({"n": [0, 1], "raw": [b"a", b"b"], "text": broken, "day": pa.array([0, 2**30], pa.date32())})
    assert listed(ENGINE.compile("n").map_table(table)) == [0, 1]
    for name, problem in [("raw", "Binary is not data"), ("text", "not UTF-8"), ("day", "out of range")]:
        with pytest.raises(hognose.Error, match=f"{problem}, in the column '{name}'"):
            ENGINE.template("{{%s}}" % name).map_table(table)


def test_a_stream_that_fails_says_so():
    def batches():
        yield pa.record_batch({"n": [1]})
        raise OSError("the disk is gone")

    with pytest.raises(hognose.Error, match="the disk is gone"):
        ENGINE.compile("n").map_table(pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches()))


def test_the_hosts_functions_are_called_from_any_thread():
    engine = hognose.Engine(names=True, functions={"half": lambda n: n // 2})
    assert listed(engine.compile("half(n)").map_table(pa.table({"n": range(20_000)}), 3)) == [n // 2 for n in range(20_000)]


@pytest.mark.parametrize("rule", ["len('ab' * 5000)", r"re.match(r'(a*)*\1b', 'a' * 99) is None"])
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_stops_an_endless_table_and_other_threads_run_meanwhile(rule, threads):
    endless = duckdb.sql("select * from range(1000000000000)")
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        hognose.Engine(instructions=10**15, timeout_ms=10**7).compile(rule).map_table(endless, threads, on_error="null")
    assert ENGINE.compile("1 + 1").value() == 2


def test_a_run_keeps_the_strings_that_it_reads_in_place():
    row = {"name": "".join(["Ma", "ra"] * 50)}

    def churn():
        row.clear()
        return len([str(n) * 50 for n in range(1000)])

    line = hognose.Engine(functions={"churn": churn}).template("{{churn()}} {{name}}")
    assert line.render(row) == "1000 " + "Mara" * 50


def test_a_field_with_code_behind_it_is_read_only_if_the_run_reads_it():
    @dataclasses.dataclass
    class Order:
        total: int
        rush: bool

    reads = []
    order = Order(5, False)
    Order.total = property(lambda _: reads.append("total") or 9)
    assert ENGINE.compile("total if rush else 0").value(order) == 0 and not reads


def test_a_map_in_a_cycle_is_collected():
    class Rows(list):
        pass

    rows = Rows([{}])
    rows.mapped = ENGINE.compile("1").map(rows)
    alive = weakref.ref(rows)
    del rows
    gc.collect()
    assert alive() is None
