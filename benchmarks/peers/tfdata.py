"""Runs one job on tf.data. See docs/performance.md."""

from __future__ import annotations

import os
import statistics
import tempfile
import time
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.data.ops import map_op

import harness
import tfdata_files
from harness import BATCH_SIZE, CORES, MEAN, SIDE, STD, Job, Report
from tfdata_options import AUTOTUNE, Dataset, tuned


def centre_square(height: tf.Tensor, width: tf.Tensor) -> list[tf.Tensor]:
    side = tf.minimum(height, width)
    return [(height - side) // 2, (width - side) // 2, side, side]


def decode_square(data: tf.Tensor, variant: str) -> tf.Tensor:
    """The centre square of a JPEG as uint8 RGB."""
    if variant == "usual":
        image = tf.io.decode_jpeg(data, channels=3)
        top, left, side, _ = centre_square(tf.shape(image)[0], tf.shape(image)[1])
        return tf.slice(image, [top, left, 0], [side, side, 3])
    shape = tf.io.extract_jpeg_shape(data)
    if variant == "fused":
        return tf.io.decode_and_crop_jpeg(data, centre_square(shape[0], shape[1]), channels=3)

    def decode(ratio: int) -> tf.Tensor:
        window = centre_square(shape[0] // ratio, shape[1] // ratio)
        return tf.io.decode_and_crop_jpeg(
            data, window, channels=3, ratio=ratio, fancy_upscaling=False, dct_method="INTEGER_FAST"
        )

    # The largest DCT down-scaling that leaves at least SIDE pixels.
    fits = tf.minimum(shape[0], shape[1]) >= [2 * SIDE, 4 * SIDE, 8 * SIDE]
    branches = [partial(decode, ratio) for ratio in (1, 2, 4, 8)]
    return tf.switch_case(tf.reduce_sum(tf.cast(fits, tf.int32)), branches)


def images(paths: list[str], variant: str, parallel: int, epochs: int = -1) -> Dataset:
    # Whole-image constants avoid a slow broadcast over an innermost dimension of 3.
    shape = (3,) if variant == "usual" else (SIDE, SIDE, 3)
    mean = np.broadcast_to(np.float32(MEAN), shape)
    scale = np.broadcast_to(1 / np.float32(STD), shape)

    def load(index: tf.Tensor, path: tf.Tensor) -> tf.Tensor:
        image = decode_square(tf.io.read_file(path), variant)
        image = tf.image.resize(image, (SIDE, SIDE))
        image = tf.image.stateless_random_flip_left_right(image, tf.stack([index, 1]))
        return (image - mean) * scale

    # With enumerate() after shuffle(), a second symbolic restore fails in TensorFlow 2.19.
    dataset = Dataset.from_tensor_slices(paths).repeat(epochs).enumerate()
    return dataset.shuffle(len(paths), seed=1).map(load, num_parallel_calls=parallel)


def run_photos(job: Job) -> Report:
    paths, autotune = harness.photo_paths(job), job["autotune"]

    def batches(chosen: list[str], epochs: int) -> Dataset:
        dataset = images(chosen, job["variant"], AUTOTUNE if autotune else CORES, epochs)
        return tuned(dataset.batch(BATCH_SIZE).prefetch(AUTOTUNE if autotune else 2), autotune)

    # The consumer takes eager tensors: converting them to NumPy would only slow tf.data down.
    figures = harness.measure(lambda: iter(batches(paths, -1)), BATCH_SIZE, job["seconds"])
    sample = batches(paths[: job["checkCount"]], 1)
    return figures | harness.summarize_images(sample.as_numpy_iterator())


def square(value: tf.Tensor) -> tf.Tensor:
    return value * value


def run_squares(job: Job, dataset: Dataset, per_item: int, items_per_pass: int) -> Report:
    figures = harness.measure(lambda: iter(tuned(dataset)), per_item, job["seconds"])
    one_pass = dataset.take(items_per_pass).reduce(
        np.int64(0), lambda total, item: total + tf.reduce_sum(item)
    )
    return figures | {"sum": int(one_pass)}


def run_batched(job: Job) -> Report:
    """Rewritten to batch first, which is many times faster than a filter on each element."""
    block = 500
    squares = Dataset.range(job["size"]).repeat().batch(block).map(square)
    evens = squares.map(lambda values: values[tf.equal(values % 2, 0)])
    return run_squares(job, evens, block, job["size"] // block)


def run_each(job: Job) -> Report:
    # Both settings save a thread hand-over for each element. The public map() has no such switch.
    tf.config.threading.set_inter_op_parallelism_threads(-1)
    numbers = Dataset.range(job["size"]).repeat()
    squares = map_op._MapDataset(numbers, square, use_inter_op_parallelism=False)
    return run_squares(job, squares, 1, job["size"])


def run_listing(job: Job) -> Report:
    patterns = [os.path.join(job["folder"], pattern) for pattern in job["patterns"]]
    deadline = time.perf_counter() + job["seconds"]
    times: list[float] = []
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        batches = list(Dataset.list_files(patterns, shuffle=False).batch(4096))
        times.append(harness.ms_since(start))
    paths = sorted(path for batch in batches for path in batch.numpy())
    return {
        "listMs": statistics.median(times),
        "firstMs": times[0],
        "peakRss": harness.peak_rss(),
        "count": len(paths),
        "checksum": zlib.crc32(b"\n".join(paths)),
    }


def run_checkpoint(job: Job) -> Report:
    """Saves twice, takes a batch, and restores into a new iterator."""
    options = tf.data.Options()
    options.experimental_symbolic_checkpoint = job["symbolic"]
    dataset = images(harness.photo_paths(job), "scaled", CORES).shuffle(1000, seed=2)
    dataset = tuned(dataset.batch(BATCH_SIZE).prefetch(2), ordered=True).with_options(options)
    iterator = iter(dataset)
    report: Report = {}
    with tempfile.TemporaryDirectory(dir=job["scratch"]) as folder:
        for figure in ("firstSaveMs", "saveMs"):
            for _ in range(10):
                next(iterator)
            time.sleep(0.3)  # Buffers fill up, as they do behind a training step.
            start = time.perf_counter()
            prefix = tf.train.Checkpoint(iterator=iterator).write(f"{folder}/{figure}")
            report[figure] = harness.ms_since(start)
        report["bytes"] = sum(path.stat().st_size for path in Path(folder).glob("saveMs*"))
        expected = next(iterator)
        del iterator
        start = time.perf_counter()
        iterator = iter(dataset)
        tf.train.Checkpoint(iterator=iterator).read(prefix).assert_consumed()
        actual = next(iterator)
        report["restoreMs"] = harness.ms_since(start)
    return report | {"resumes": int(np.array_equal(expected, actual))}


if __name__ == "__main__":
    harness.serve(
        {
            "photos": run_photos,
            "batched": run_batched,
            "each": run_each,
            "listing": run_listing,
            "checkpoint": run_checkpoint,
            **tfdata_files.WORKLOADS,
        }
    )
