#!/usr/bin/env python3
"""Times the doors for many rows beside polars, DuckDB, minijinja, Jinja2, `str.format_map` and jq. It needs all of those.

usage: benches/tables.py HOGNOSE, with a release build of the command and of the package
"""

import collections
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

os.environ["POLARS_MAX_THREADS"] = "1"

import duckdb
import jinja2
import minijinja
import polars

import hognose

ROWS = 1_000_000
# The doors that take a row at a time are timed on fewer.
DICTS = 100_000
ENGINE = hognose.Engine(names=True)
WORDS = "the rain had not let up since morning and lamps along quay were already lit harbour keeper climbed stairs".split()
LINES = {
    "Texts and integers": "{name} of {city} has {hit_points} HP at level {level}, and is {mood}.",
    "With a float": "Order {number} for {name} in {city}: {level} items, {total} in all.",
    "Long texts": "You are {name}, and {mood}. Answer in {level} words.\n\n{passage}\n\nQuestion: {question}",
    "Chinese": "【{inn}】{companion}看着{name}，好感度{hit_points}，等级{level}。",
}
RULES = ["total >= 50 and city in ('Berlin', 'Lyon') and level > 3", "hit_points * 2 + level - number % 7"]


def table(count: int) -> polars.DataFrame:
    dice = random.Random(1)

    def among(*choices: Any) -> list[Any]:
        return dice.choices(choices, k=count)

    def sentences(words: int) -> list[str]:
        return among(*(" ".join(dice.choices(WORDS, k=words)) for _ in range(5000)))

    return polars.DataFrame({
        "number": range(count),
        "name": among(*(f"{word.title()} {n}" for word in WORDS for n in range(300))),
        "city": among("Berlin", "Lyon", "Rio de Janeiro", "Kuala Lumpur"),
        "mood": among("wary", "calm", "cross"),
        "hit_points": among(*range(1000)),
        "level": among(*range(1, 60)),
        "total": among(*(cents / 100 for cents in range(1, 20_000))),
        "passage": sentences(50),
        "question": sentences(9),
        "inn": among("雾隐客栈", "临江楼"),
        "companion": among("林晚秋", "沈青", "顾长风"),
    })


def race(calls: dict[str, tuple[int, Callable[[], object]]], rounds: int = 7) -> dict[str, float]:
    """The least time of each for a row, in nanoseconds, over rounds in which they take turns."""
    least = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, (count, call) in calls.items():
            started = time.perf_counter()
            call()
            least[name] = min(least[name], (time.perf_counter() - started) / count * 1e9)
    return least


def drain(items: Iterable[object]) -> None:
    collections.deque(items, maxlen=0)


def show(title: str, lines: dict[str, dict[str, float]]) -> None:
    print(f"\n| {title} | " + " | ".join(lines) + " |\n|---|" + "--:|" * len(lines))
    for name in next(iter(lines.values())):
        print(f"| {name} | " + " | ".join(f"{times[name]:.0f}" for times in lines.values()) + " |")


def time_line(line: str, whole: polars.DataFrame, command: str, folder: Path) -> dict[str, float]:
    texts = line.replace("}", "{").split("{")
    names = texts[1::2]
    frame = whole.select(names)
    rows = frame.head(DICTS).to_dicts()
    source = line.replace("{", "{{").replace("}", "}}")
    template = ENGINE.template(source)
    formatted = polars.format("{}".join(texts[::2]), *names)
    database = duckdb.connect(config={"threads": 1})
    database.register("rows", frame.to_arrow())
    query = "select concat(" + ", ".join(text if at % 2 else f"'{text}'" for at, text in enumerate(texts)) + ") from rows"
    mini = minijinja.Environment(templates={"line": source})
    jinja = jinja2.Template(source)
    (folder / "line.txt").write_text(source, encoding="utf-8")
    frame.head(2 * DICTS).write_ndjson(folder / "rows.jsonl")
    ours = [command, "render", str(folder / "line.txt"), "--rows", str(folder / "rows.jsonl")]
    filter_text = "".join(f"\\(.{text})" if at % 2 else json.dumps(text)[1:-1] for at, text in enumerate(texts))

    expected = [line.format_map(row) for row in rows]
    for column in [template.map_table(frame), frame.select(formatted).to_series(), database.sql(query).pl().to_series()]:
        assert polars.Series(column).head(DICTS).to_list() == expected
    assert list(template.map(rows)) == [mini.render_template("line", **row) for row in rows] == list(map(jinja.render, rows)) == expected
    assert list(map(json.loads, subprocess.check_output(ours).splitlines()[:DICTS])) == expected

    def run(*arguments: str) -> Callable[[], object]:
        return lambda: subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True)

    return race({
        "`map_table`": (ROWS, lambda: template.map_table(frame)),
        "`map_table`, one thread": (ROWS, lambda: template.map_table(frame, threads=1)),
        "polars' `format`, one thread": (ROWS, lambda: frame.select(formatted)),
        "DuckDB's `concat`, one thread": (ROWS, lambda: database.sql(query).to_arrow_table()),
        "`map`": (DICTS, lambda: drain(template.map(rows))),
        "`str.format_map`": (DICTS, lambda: drain(map(line.format_map, rows))),
        "minijinja": (DICTS, lambda: drain(mini.render_template("line", **row) for row in rows)),
        "Jinja2": (DICTS // 10, lambda: drain(map(jinja.render, rows[: DICTS // 10]))),
        "`--rows`": (2 * DICTS, run(*ours)),
        "`--rows`, one job": (2 * DICTS, run(*ours, "--jobs", "1")),
        "`jq -r`": (2 * DICTS, run("jq", "-r", f'"{filter_text}"', str(folder / "rows.jsonl"))),
    })


def time_rule(source: str, frame: polars.DataFrame) -> dict[str, float]:
    rule = ENGINE.compile(source)
    rows = frame.head(DICTS).select(name for name in frame.columns if name in source).to_dicts()
    assert polars.Series(rule.map_table(frame)).head(DICTS).to_list() == list(rule.map(rows))
    return race({
        "`map_table`": (ROWS, lambda: rule.map_table(frame)),
        "`map_table`, one thread": (ROWS, lambda: rule.map_table(frame, threads=1)),
        "`map`": (DICTS, lambda: drain(rule.map(rows))),
    })


def growth(frame: polars.DataFrame) -> None:
    template = ENGINE.template(LINES["Texts and integers"].replace("{", "{{").replace("}", "}}"))
    tenfold = polars.concat([frame] * 10)
    few, many = race({"few": (1, lambda: template.map_table(frame)), "many": (1, lambda: template.map_table(tenfold))}).values()
    print(f"\nTen million rows take {many / few:.1f} times as long as a million.")


if __name__ == "__main__":
    whole = table(ROWS)
    with tempfile.TemporaryDirectory() as folder:
        show("A template, ns a row", {name: time_line(line, whole, sys.argv[1], Path(folder)) for name, line in LINES.items()})
    show("A rule, ns a row", {f"`{source}`": time_rule(source, whole) for source in RULES})
    growth(whole)
