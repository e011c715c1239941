"""Reads whole CSV files with pyarrow: a limit to compare with, and not a pipeline."""

from __future__ import annotations

from collections import Counter
from itertools import cycle

import pyarrow as pa
from pyarrow import compute, csv

import harness
from harness import Job, Report

INTEGERS = [f"i{index}" for index in range(4)]
FLOATS = [f"f{index}" for index in range(6)]
STRINGS = ["s0", "s1"]
TYPES = (
    dict.fromkeys(INTEGERS, pa.int32())
    | dict.fromkeys(FLOATS, pa.float32())
    | dict.fromkeys(STRINGS, pa.string())
)


def read(path: str) -> pa.Table:
    return csv.read_csv(path, convert_options=csv.ConvertOptions(column_types=TYPES))


def summarize(paths: list[str]) -> Report:
    check: Counter[str] = Counter()
    for table in map(read, paths):
        check["count"] += table.num_rows
        for name in INTEGERS:
            check["int_sum"] += compute.sum(table[name]).as_py()
        for name in FLOATS:
            thousandths = compute.round(compute.multiply(table[name].cast(pa.float64()), 1000))
            check["float_sum_1000"] += compute.sum(thousandths).as_py()
        for name in STRINGS:
            check["string_bytes"] += compute.sum(compute.binary_length(table[name])).as_py()
    return dict(check)


def run_csv(job: Job) -> Report:
    paths = job["files"]
    figures = harness.measure(lambda: map(read, cycle(paths)), job["rowsPerFile"], job["seconds"])
    return figures | summarize(paths)


if __name__ == "__main__":
    harness.serve({"csv": run_csv})
