"""tf.data's pipelines for TFRecords, text and CSV. tfdata.py runs them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

import harness
from harness import CORES, HASH_BUCKETS, Job, Report
from tfdata_options import AUTOTUNE, Dataset, tuned

READ_BUFFER = 1 << 18


@dataclass(frozen=True)
class Setup:
    shards: Dataset
    variant: str
    autotune: bool

    @property
    def parallel(self) -> int:
        return AUTOTUNE if self.autotune else CORES

    def finish(self, dataset: Dataset, prefetch: int) -> Dataset:
        return tuned(dataset.prefetch(AUTOTUNE if self.autotune else prefetch), self.autotune)


def records(setup: Setup) -> Dataset:
    features = {
        "x": tf.io.FixedLenFeature([64], tf.float32),
        "id": tf.io.FixedLenFeature([], tf.int64),
        "label": tf.io.FixedLenFeature([], tf.int64),
        "name": tf.io.FixedLenFeature([], tf.string),
    }
    dataset = setup.shards.interleave(
        lambda path: tf.data.TFRecordDataset(path, buffer_size=READ_BUFFER),
        cycle_length=16,
        num_parallel_calls=setup.parallel if setup.variant == "parallel_read" else None,
    )
    dataset = dataset.shuffle(10_000, seed=1).batch(256)
    dataset = dataset.map(lambda batch: tf.io.parse_example(batch, features), setup.parallel)
    return setup.finish(dataset, prefetch=8)


def token_ids(tokens: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.to_hash_bucket_fast(tokens, HASH_BUCKETS), tf.int32) + 1


def padded_ids(lines: tf.Tensor) -> tf.Tensor:
    indices, tokens, shape = tf.raw_ops.StringSplitV2(input=lines, sep="")
    return tf.scatter_nd(indices, token_ids(tokens), shape)


def text(setup: Setup) -> Dataset:
    shards = setup.shards
    read = partial(tf.data.TextLineDataset, buffer_size=READ_BUFFER)
    if setup.variant == "per_line":
        dataset = shards.interleave(lambda path: read(path), 16)
        dataset = dataset.map(lambda line: token_ids(tf.strings.split(line)), setup.parallel)
        dataset = dataset.padded_batch(64)
    elif setup.variant == "vectorised":
        dataset = shards.interleave(lambda path: read(path), 16).batch(64)
        dataset = dataset.map(padded_ids, setup.parallel)
    else:
        dataset = shards.interleave(
            lambda path: read(path).batch(64).map(padded_ids), 16, num_parallel_calls=setup.parallel
        )
    return setup.finish(dataset, prefetch=32)


def csv(setup: Setup) -> Dataset:
    defaults = [[0]] * 4 + [[0.0]] * 6 + [[""]] * 2

    def read(path: tf.Tensor) -> Dataset:
        if setup.variant == "csv_dataset":
            rows = tf.data.experimental.CsvDataset(path, defaults, None, READ_BUFFER, header=True)
            return rows.batch(1024)
        lines = tf.data.TextLineDataset(path, buffer_size=READ_BUFFER).skip(1).batch(1024)
        return lines.map(lambda batch: tuple(tf.io.decode_csv(batch, defaults)))

    dataset = setup.shards.interleave(read, 8, num_parallel_calls=setup.parallel)
    return setup.finish(dataset, prefetch=8)


def summarize_records(batches: Iterable[Any]) -> Report:
    check: Counter[str] = Counter()
    for batch in batches:
        check["count"] += len(batch["id"])
        check["id_sum"] += int(batch["id"].sum())
        check["label_sum"] += int(batch["label"].sum())
        check["name_bytes"] += sum(map(len, batch["name"]))
        check["x_sum_1024"] += int(batch["x"].sum(dtype=np.float64) * 1024)
    return dict(check)


def summarize_csv(batches: Iterable[Any]) -> Report:
    check: Counter[str] = Counter()
    for columns in batches:
        check["count"] += len(columns[0])
        check["int_sum"] += int(np.sum(columns[:4], dtype=np.int64))
        check["float_sum_1000"] += int(np.rint(np.array(columns[4:10], np.float64) * 1000).sum())
        check["string_bytes"] += sum(len(b"".join(column)) for column in columns[10:])
    return dict(check)


def run(
    build: Callable[[Setup], Dataset],
    summarize: Callable[[Iterable[Any]], Report],
    batch_size: int,
    job: Job,
) -> Report:
    def batches(epochs: int) -> Dataset:
        shards = Dataset.from_tensor_slices(job["files"]).repeat(epochs)
        return build(Setup(shards, job["variant"], job["autotune"]))

    # The consumer takes eager tensors: converting them to NumPy would only slow tf.data down.
    figures = harness.measure(lambda: iter(batches(-1)), batch_size, job["seconds"])
    return figures | summarize(batches(1).as_numpy_iterator())


WORKLOADS = {
    "records": partial(run, records, summarize_records, 256),
    "text": partial(run, text, harness.summarize_text, 64),
    "csv": partial(run, csv, summarize_csv, 1024),
}
