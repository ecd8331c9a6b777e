"""Renders a template for each line of a large JSONL file of variables, on a Dask cluster."""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import dask.bag
from dask.distributed import Client, LocalCluster

import hognose


def render_lines(lines: Iterable[str], template: hognose.Template) -> Iterator[str]:
    for line in filter(str.strip, lines):
        try:
            yield json.dumps({"text": template.render(json.loads(line.removeprefix("\ufeff")))})
        except (hognose.Error, ValueError, RecursionError) as error:
            yield json.dumps({"error": str(error)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", type=Path)
    parser.add_argument("variables", help="a UTF-8 JSONL file that every worker can read")
    parser.add_argument("output", help="a folder for the parts, which sort in the order of the input")
    parser.add_argument("--scheduler", help="a cluster's address; its workers need hognose (default: a cluster on this machine)")
    parser.add_argument("--block-size", default="16MB")
    flags = parser.parse_args()
    # The template travels to the workers as its source, and is compiled again there.
    template = hognose.Engine().template(flags.template.read_text(encoding="utf-8-sig"))
    with Client(flags.scheduler or LocalCluster(dashboard_address=None)) as client:
        lines = dask.bag.read_text(flags.variables, blocksize=flags.block_size, encoding="utf-8")
        lines.map_partitions(render_lines, template).to_textfiles(f"{flags.output}/*.jsonl", last_endline=True)
        if client.cluster:
            client.shutdown()


if __name__ == "__main__":
    main()
