"""The options that every tf.data pipeline here runs with."""

import tensorflow as tf

Dataset = tf.data.Dataset
AUTOTUNE = tf.data.AUTOTUNE


def tuned(dataset: Dataset, autotune: bool = False, ordered: bool = False) -> Dataset:
    options = tf.data.Options()
    options.deterministic = ordered
    options.autotune.enabled = autotune
    options.threading.max_intra_op_parallelism = 1
    options.experimental_optimization.inject_prefetch = False
    return dataset.with_options(options)
