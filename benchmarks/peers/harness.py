"""Timing and process accounting shared by the Python peers (Linux: reads /proc)."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

Job = dict[str, Any]
Report = dict[str, float]

SIDE = 224
BATCH_SIZE = 32
MEAN = (123.675, 116.28, 103.53)
STD = (58.395, 57.12, 57.375)
HASH_BUCKETS = 2**20 - 1
CORES = len(os.sched_getaffinity(0))


def serve(workloads: Mapping[str, Callable[[Job], Report]]) -> None:
    """Takes a job as JSON in the one argument, and prints its report."""
    job = json.loads(sys.argv[1])
    print(json.dumps(workloads[job["workload"]](job)))


def photo_paths(job: Job) -> list[str]:
    return json.loads(Path(job["list"]).read_text(encoding="utf-8"))


def process_tree() -> list[Path]:
    """The /proc folders of this process and its live descendants."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            children.setdefault(int(stat_fields(stat)[1]), []).append(int(stat.parent.name))
        except OSError:
            continue  # The process has just ended.
    pids = [os.getpid()]
    for pid in pids:
        pids.extend(children.get(pid, []))
    return [Path("/proc", str(pid)) for pid in pids]


def stat_fields(stat: Path) -> list[str]:
    return stat.read_text().rpartition(")")[2].split()


def cpu_seconds(tree: list[Path]) -> float:
    ticks = sum(int(field) for folder in tree for field in stat_fields(folder / "stat")[11:13])
    return ticks / os.sysconf("SC_CLK_TCK")


def peak_rss() -> float:
    """The sum of the processes' peaks, in MiB."""
    statuses = ((folder / "status").read_text() for folder in process_tree())
    lines = (line for status in statuses for line in status.splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM:")) / 1024


def ms_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def measure(open_stream: Callable[[], Iterator[Any]], per_item: int, seconds: float) -> Report:
    """Times an endless stream whose items each stand for `per_item` elements.

    The first item's time includes building the pipeline but not imports.
    """
    start = time.perf_counter()
    stream = open_stream()
    next(stream)
    first_ms = ms_since(start)

    def read_for(length: float) -> tuple[int, float]:
        begin = now = time.perf_counter()
        items = 0
        while now - begin < length:
            next(stream)
            items += 1
            now = time.perf_counter()
        return items * per_item, now - begin

    # Found before the warm-up, or the stream would get ahead while /proc is searched.
    tree = process_tree()
    read_for(seconds / 3)
    cpu_before, main_before = cpu_seconds(tree), time.thread_time()
    elements, elapsed = read_for(seconds)
    cpu = cpu_seconds(tree) - cpu_before
    return {
        "rate": elements / elapsed,
        "cpuEach": cpu * 1e6 / elements,
        "mainPercent": 100 * (time.thread_time() - main_before) / cpu,
        "firstMs": first_ms,
        "peakRss": peak_rss(),
    }


def summarize_images(batches: Iterable[Any]) -> Report:
    """Count, mean and mean square of float32 NumPy batches; flips and layout do not matter."""
    count, total, squares = 0, 0.0, 0.0
    for batch in batches:
        count += len(batch)
        total += float(batch.sum(dtype="float64"))
        squares += float((batch * batch).sum(dtype="float64"))
    values = count * SIDE * SIDE * 3
    return {"count": count, "mean": total / values, "meanSquare": squares / values}


def summarize_text(batches: Iterable[Any]) -> Report:
    """Line and token counts of zero-padded NumPy batches; the hash function does not matter."""
    check = dict.fromkeys(("count", "tokens", "length_squares"), 0)
    for batch in batches:
        lengths = (batch != 0).sum(axis=1)
        check["count"] += len(lengths)
        check["tokens"] += int(lengths.sum())
        check["length_squares"] += int((lengths**2).sum())
    return check
