"""Renders a template for each row of a Parquet data set, on a Dask cluster."""

import argparse
from pathlib import Path

import dask.dataframe
import pandas
import pyarrow
from dask.distributed import Client, LocalCluster

import hognose


def with_text(part: pandas.DataFrame, template: hognose.Template) -> pandas.DataFrame:
    # Dask already keeps every core busy.
    column = template.map_table(part, threads=1, on_error="null")
    return part.assign(text=pandas.arrays.ArrowExtensionArray(pyarrow.chunked_array(column)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", type=Path)
    parser.add_argument("rows", help="a Parquet file, or a folder of them, that every worker can read")
    parser.add_argument("output", help="a folder for the same rows with a column `text`, which is null where the render failed")
    parser.add_argument("--scheduler", help="a cluster's address; its workers need hognose (default: a cluster on this machine)")
    flags = parser.parse_args()
    # The template travels to the workers as its source, and is compiled again there.
    template = hognose.Engine().template(flags.template.read_text(encoding="utf-8-sig"))
    with Client(flags.scheduler or LocalCluster(dashboard_address=None)) as client:
        # With NumPy's types, a column of integers that has a null would turn into floats.
        rows = dask.dataframe.read_parquet(flags.rows, dtype_backend="pyarrow")
        layout = {**rows.dtypes, "text": pandas.ArrowDtype(pyarrow.large_string())}
        rows.map_partitions(with_text, template, meta=layout).to_parquet(flags.output, write_index=False)
        if client.cluster:
            client.shutdown()


if __name__ == "__main__":
    main()
