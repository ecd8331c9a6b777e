#!/usr/bin/env python3
"""Times the package on plain dicts, beside simpleeval and minijinja. It needs all three and pydantic, in release builds."""

import random
import resource
import timeit
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import minijinja
import pydantic
import simpleeval

import hognose

WORDS = "the rain had not let up since morning and lamps along quay were already lit harbour keeper climbed stairs".split()
FIVE = {"character_name": "Ilse", "user_name": "Mara", "hit_points": 42, "most_hit_points": 60, "current_mood": "wary"}
RULE = "hit_points * 2 > most_hit_points and current_mood == 'wary'"
OURS = "{{char}} nods at {{user}}. HP {{getvar:hit_points}}/{{getvar:most_hit_points}}, mood {{getvar:current_mood}}."
THEIRS = "{{character_name}} nods at {{user_name}}. HP {{hit_points}}/{{most_hit_points}}, mood {{current_mood}}."


def race(*calls: Callable[[], object], number: int = 500) -> list[float]:
    """The least mean time of each, in microseconds, over rounds in which they take turns."""
    rounds = [[timeit.timeit(call, number=number) / number * 1e6 for call in calls] for _ in range(60)]
    return [min(times) for times in zip(*rounds)]


def records(count: int) -> list[dict[str, Any]]:
    return [{"id": n, "name": f"item {n}", "tags": ["plain", "old"], "stats": {"weight": n / 4}} for n in range(count)]


def history(characters: int) -> str:
    return " ".join(random.Random(1).choices(WORDS, k=characters // 4))[:characters]


def keywords(count: int) -> list[list[str]]:
    """Two words for each condition. One condition in four has a word that is in the history."""
    return [[f"dragon{n}", WORDS[n % len(WORDS)] if n % 4 == 0 else f"castle{n}"] for n in range(count)]


def conditions(pairs: list[list[str]]) -> list[str]:
    return ["<<keywords:" + ",".join(pair) + ">>" for pair in pairs]


def many_conditions() -> None:
    texts, table = conditions(keywords(2000)), {**FIVE, "chat_history_text": history(200_000), "world": records(240)}
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start, response = timeit.default_timer(), hognose.process_text_batch(texts, table)
    seconds, grown = timeit.default_timer() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    assert "error" not in response and response["texts"].count("true") == 500
    print(f"2,000 conditions over 200,000 characters: {seconds * 1000:.0f} ms, and {grown / 1000:.1f} MB more at the peak")


def batch() -> None:
    pairs, text = keywords(200), history(105_000)
    texts, table = conditions(pairs), {**FIVE, "chat_history_text": text}

    def loop() -> list[str]:
        return ["true" if first in text or second in text else "false" for first, second in pairs]

    assert hognose.process_text_batch(texts, table)["texts"] == loop()
    ours, theirs = race(lambda: hognose.process_text_batch(texts, table), loop, number=1)
    print(f"200 conditions over 105,000 characters: {ours / 1000:.2f} ms, and a Python loop {theirs / 1000:.2f} ms ({theirs / ours:.1f}x)")


def unread_data() -> None:
    three = {"user_name": "Mara", "hit_points": 42, "current_mood": "wary"}
    tables = [three, {**three, "world": {"items": records(240)}}, {**three, "chat_history_text": history(105_000)}]
    print("\n| With `share=True` (µs) | 3 variables | Beside 19 KB of nested data | Beside 105,000 characters |\n|---|--:|--:|--:|")
    for function, source in [(hognose.eval_expr, "vars['hit_points'] * 2"), (hognose.process_text_value, "{{user}} is {{getvar:current_mood}}.")]:
        small, *large = race(*(lambda table=table: function(source, table) for table in tables))
        print(f"| `{function.__name__}` | {small:.2f} | " + " | ".join(f"{time:.2f}, {time / small:.2f}x" for time in large) + " |")


def plain_dicts() -> None:
    tables = {"5 variables": FIVE, "55 variables": {**FIVE, **{f"setting_{n}": n for n in range(50)}}, "Beside 500 records": {**FIVE, "records": records(500)}}
    rule, line = hognose.Engine(names=True).compile(RULE), hognose.Engine().template(OURS)
    evaluator, jinja = simpleeval.SimpleEval(), minijinja.Environment(templates={"line": THEIRS, "rule": "{{ " + RULE + " }}"})
    parsed_rule, parsed_line = evaluator.parse(RULE), evaluator.parse("f" + repr(THEIRS.replace("{{", "{").replace("}}", "}")))

    def evaluate(tree: Any, table: dict[str, Any]) -> Any:
        evaluator.names = table
        return evaluator.eval("", tree)

    print("\n| A plain dict (µs) | hognose | simpleeval | minijinja |\n|---|--:|--:|--:|")
    for label, table in tables.items():
        rules = [lambda: rule.value(table), lambda: evaluate(parsed_rule, table), lambda: jinja.render_template("rule", **table)]
        lines = [lambda: line.render(table), lambda: evaluate(parsed_line, table), lambda: jinja.render_template("line", **table)]
        for kind, calls in [("a rule", rules), ("a line", lines)]:
            assert len({str(call()).lower() for call in calls}) == 1
            ours, *peers = race(*calls)
            print(f"| {label}, {kind} | {ours:.2f} | " + " | ".join(f"{time:.2f}, {time / ours:.1f}x" for time in peers) + " |")


class Customer(pydantic.BaseModel):
    country: str = "DE"
    orders: int = 4


class Line(pydantic.BaseModel):
    price: Decimal = Decimal("9.90")
    count: int = 2


class Order(pydantic.BaseModel):
    total: Decimal = Decimal("54.20")
    weight: float = 1.5
    count: int = 3
    customer: Customer = Customer()
    lines: list[Line] = [Line()] * 10


def models() -> None:
    order = Order()
    dumped = order.model_dump()
    print("\n| A rule (µs) | Over a dict | Over a pydantic model |\n|---|--:|--:|")
    for source in ["weight < 2 and count > 1", "customer.country == 'DE' and customer.orders > 3", "round(total * 0.15, 2)", "len(lines) > 5"]:
        rule = hognose.Engine(names=True).compile(source)
        assert rule.value(order) == rule.value(dumped)
        plain, modelled = race(lambda rule=rule: rule.value(dumped), lambda rule=rule: rule.value(order))
        print(f"| `{source}` | {plain:.2f} | {modelled:.2f}, {modelled / plain:.1f}x |")


if __name__ == "__main__":
    hognose.configure(share=True)
    many_conditions()
    batch()
    unread_data()
    plain_dicts()
    models()
