#!/usr/bin/env python3
"""Times the `line` template from Python, beside minijinja's wheel. It needs both installed, in release builds."""

import json
import pathlib
import timeit

import minijinja

import hognose

JINJA = "{{character_name}} nods at {{user_name}}. HP {{hp}}/{{max_hp}}, mood {{mood}}."


def compare(label: str, source: str, table: dict[str, object]) -> None:
    ours, theirs = hognose.Engine().template(source), minijinja.Environment(templates={"line": JINJA})
    names = {"ours": ours, "theirs": theirs, "table": table, "variables": hognose.Variables(table)}
    calls = ["ours.render(variables)", "ours.render(table)", "theirs.render_template('line', **table)"]
    assert len({eval(call, names) for call in calls}) == 1
    rounds = [[timeit.timeit(call, globals=names, number=1000) * 1e6 for call in calls] for _ in range(200)]
    reused, plain, peer = map(min, zip(*rounds))
    print(f"{label}: minijinja {peer:.0f} ns; reusable variables {reused:.0f} ns ({peer / reused:.1f}x); a plain dict {plain:.0f} ns ({peer / plain:.2f}x)")


if __name__ == "__main__":
    workloads = json.loads(pathlib.Path(__file__).with_name("workloads.json").read_bytes())
    line, table = workloads["templates"]["line"], workloads["variables"]
    compare("The whole table", line, table)
    compare("Only the five variables that it reads", line, {name: value for name, value in table.items() if "{{" + name + "}}" in JINJA})
