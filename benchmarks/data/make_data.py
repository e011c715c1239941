"""Makes the data of workloads B, C and D. Usage: python make_data.py FOLDER [PART ...]

Every part is seeded. `FOLDER/<part>.json` holds the check values that one
full pass over the part must give, computed here from the source values.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

SEED = 1729
Check = dict[str, int]


def make_words(rng: np.random.Generator, count: int) -> list[str]:
    """Lower-case words with English letter frequencies, the shortest first."""
    letters = np.array(list("etaoinshrdlcumwfgypbvkjxqz"))
    weights = 0.87 ** np.arange(len(letters))
    lengths = 2 + (np.log1p(np.arange(count)) * rng.uniform(0.1, 0.9, count)).astype(int)
    pool = "".join(rng.choice(letters, lengths.sum(), p=weights / weights.sum()))
    return [pool[end - size : end] for end, size in zip(np.cumsum(lengths), lengths)]


def write_records(out: Path, rng: np.random.Generator) -> Check:
    """16 uncompressed TFRecord shards of 32,000 tf.train.Example records."""
    import tensorflow as tf

    check = dict.fromkeys(("count", "id_sum", "label_sum", "name_bytes", "x_sum_1024"), 0)
    words = make_words(rng, 5000)
    rows = 32_000
    example = tf.train.Example()
    feature = example.features.feature
    for shard in range(16):
        ids = range(shard * rows, (shard + 1) * rows)
        labels = rng.integers(0, 1000, rows).tolist()
        names = [f"{words[a]}-{words[b]}".encode() for a, b in rng.integers(0, 5000, (rows, 2))]
        # Multiples of 1/1024 are exact in float32, so their sum does not depend on order.
        steps = rng.integers(-4096, 4096, (rows, 64))
        with tf.io.TFRecordWriter(str(out / f"{shard:02d}.tfrecord")) as writer:
            for row_id, label, name, x in zip(ids, labels, names, (steps / 1024).tolist()):
                feature["id"].int64_list.value[:] = [row_id]
                feature["label"].int64_list.value[:] = [label]
                feature["name"].bytes_list.value[:] = [name]
                feature["x"].float_list.value[:] = x
                writer.write(example.SerializeToString(deterministic=True))
        check["count"] += rows
        check["id_sum"] += sum(ids)
        check["label_sum"] += sum(labels)
        check["name_bytes"] += sum(map(len, names))
        check["x_sum_1024"] += int(steps.sum())
    return check


def write_text(out: Path, rng: np.random.Generator) -> Check:
    """16 shards of 41,600 lines of 4 to 36 words from a Zipf-distributed vocabulary."""
    check = dict.fromkeys(("count", "tokens", "length_squares"), 0)
    words = np.array(make_words(rng, 50_000), dtype=object)
    weights = 1 / np.arange(1, len(words) + 1)
    for shard in range(16):
        lengths = rng.integers(4, 37, 41_600)
        tokens = rng.choice(words, lengths.sum(), p=weights / weights.sum()).tolist()
        lines = (" ".join(tokens[end - n : end]) for end, n in zip(np.cumsum(lengths), lengths))
        (out / f"{shard:02d}.txt").write_bytes(("\n".join(lines) + "\n").encode())
        check["count"] += len(lengths)
        check["tokens"] += len(tokens)
        check["length_squares"] += int((lengths**2).sum())
    return check


def write_csv(out: Path, rng: np.random.Generator) -> Check:
    """8 files of a header and 128,000 rows: 4 int32, 6 float32 and 2 string columns."""
    check = dict.fromkeys(("count", "int_sum", "float_sum_1000", "string_bytes"), 0)
    words = np.array(make_words(rng, 2000), dtype=object)
    rows = 128_000
    header = "i0,i1,i2,i3,f0,f1,f2,f3,f4,f5,s0,s1\n"
    layout = "%d," * 4 + "%.3f," * 6 + "%s,%s\n"
    for shard in range(8):
        ids = np.arange(shard * rows, (shard + 1) * rows)
        ints = [ids, *(rng.integers(0, limit, rows) for limit in (2, 1000, 100_000))]
        thousandths = rng.integers(-999_999, 1_000_000, (6, rows))
        categories = rng.choice(words[:50], rows).tolist()
        places = rng.choice(words, rows).tolist()
        for row in range(0, rows, 50):  # One row in 50 needs quoting.
            places[row] += ", x"
        quoted = [f'"{place}"' if "," in place else place for place in places]
        columns = [*(c.tolist() for c in ints), *(thousandths / 1000).tolist(), categories, quoted]
        body = "".join(layout % row for row in zip(*columns))
        (out / f"{shard}.csv").write_bytes((header + body).encode())
        check["count"] += rows
        check["int_sum"] += int(np.sum(ints))
        check["float_sum_1000"] += int(thousandths.sum())
        check["string_bytes"] += sum(map(len, categories + places))
    return check


PARTS: dict[str, Callable[[Path, np.random.Generator], Check]] = {
    "records": write_records,
    "text": write_text,
    "csv": write_csv,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    args = parser.parse_args()
    for index, (part, write) in enumerate(PARTS.items(), start=1):
        if args.parts and part not in args.parts:
            continue
        out = args.folder / part
        out.mkdir(parents=True, exist_ok=True)
        check = json.dumps(write(out, np.random.default_rng([SEED, index])))
        (args.folder / f"{part}.json").write_text(check + "\n")
        print(part, check)


if __name__ == "__main__":
    main()
