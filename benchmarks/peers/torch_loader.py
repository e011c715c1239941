"""Runs one job on PyTorch's DataLoader or torchdata's. See docs/performance.md."""

from __future__ import annotations

import pickle
import random
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, count, islice
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, IterableDataset, RandomSampler, get_worker_info
from torchvision import io, transforms
from torchvision.transforms.v2 import functional

import harness
from harness import BATCH_SIZE, CORES, HASH_BUCKETS, MEAN, SIDE, STD, Job, Report

SCALE = 1 / torch.tensor(STD).view(3, 1, 1)
SHIFT = torch.tensor(MEAN).view(3, 1, 1)
OUTPUT = torch.empty(BATCH_SIZE, 3, SIDE, SIDE)  # A new 19 MB tensor a batch bloats the heap.
USUAL = transforms.Compose(
    [
        transforms.Resize(SIDE),
        transforms.CenterCrop(SIDE),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([m / 255 for m in MEAN], [s / 255 for s in STD]),
    ]
)


def load_usual(path: str) -> Tensor:
    return USUAL(Image.open(path).convert("RGB"))


def resize_square(image: Tensor) -> Tensor:
    """Centre square, resize and flip, in uint8 so that the SIMD resize kernel runs."""
    height, width = image.shape[1:]
    side = min(height, width)
    image = functional.crop(image, (height - side) // 2, (width - side) // 2, side, side)
    image = functional.resize(image, [SIDE, SIDE], antialias=False).contiguous()
    return image.flip(2) if random.random() < 0.5 else image


def load_torchvision(path: str) -> Tensor:
    return resize_square(io.decode_jpeg(io.read_file(path), io.ImageReadMode.RGB))


def load_pil_draft(path: str) -> Tensor:
    image = Image.open(path)
    image.draft("RGB", (SIDE, SIDE))
    pixels = np.array(image if image.mode == "RGB" else image.convert("RGB"))
    return resize_square(torch.from_numpy(pixels).permute(2, 0, 1))


LOADERS: dict[str, Callable[[str], Tensor]] = {
    "torchvision": load_torchvision,
    "pil_draft": load_pil_draft,
    "usual": load_usual,
}


def normalise(batch: Tensor) -> Tensor:
    """Workers send uint8, a quarter of the bytes. The result is valid until the next call."""
    if batch.dtype != torch.uint8:
        return batch
    return OUTPUT[: len(batch)].copy_(batch).sub_(SHIFT).mul_(SCALE)


class Images(Dataset[Tensor]):
    def __init__(self, paths: list[str], variant: str) -> None:
        self.paths = paths
        self.load = LOADERS[variant]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Tensor:
        return self.load(self.paths[index])


class ShuffledImages(IterableDataset[Tensor]):
    """Decoded images through a 1,000-element shuffle buffer, split among the workers."""

    def __init__(self, images: Images) -> None:
        self.images = images
        self.buffer: list[Tensor] = []
        self.position = 0

    def __iter__(self) -> Iterator[Tensor]:
        worker, workers = worker_share()
        while True:
            index = (self.position * workers + worker) % len(self.images)
            self.buffer.append(self.images[index])
            self.position += 1
            if len(self.buffer) >= 1000 // workers:
                yield self.buffer.pop(random.Random(self.position).randrange(len(self.buffer)))

    def state_dict(self) -> dict[str, Any]:
        return {"buffer": [image.numpy() for image in self.buffer], "position": self.position}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.buffer = [torch.from_numpy(image) for image in state["buffer"]]
        self.position = state["position"]


class Text(IterableDataset[list[np.ndarray]]):
    """Padded batches, sent 32 at a time as NumPy arrays: a message costs more than a batch."""

    def __init__(self, paths: list[str], endless: bool) -> None:
        self.paths = paths
        self.endless = endless

    def lines(self) -> Iterator[bytes]:
        worker, workers = worker_share()
        for _ in count() if self.endless else range(1):
            with ExitStack() as stack:
                shards = [stack.enter_context(open(p, "rb")) for p in self.paths[worker::workers]]
                yield from chain.from_iterable(zip(*shards, strict=True))

    def batches(self) -> Iterator[np.ndarray]:
        lines = self.lines()
        while rows := list(map(bytes.split, islice(lines, 64))):
            lengths = np.fromiter(map(len, rows), np.int64)
            hashes = np.fromiter(map(zlib.crc32, chain.from_iterable(rows)), np.uint32)
            batch = np.zeros((len(rows), lengths.max()), np.int32)
            batch[np.arange(batch.shape[1]) < lengths[:, None]] = hashes % HASH_BUCKETS + 1
            yield batch

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        batches = self.batches()
        while group := list(islice(batches, 32)):
            yield group


def worker_share() -> tuple[int, int]:
    info = get_worker_info()
    return (info.id, info.num_workers) if info else (0, 1)


def run_photos(job: Job) -> Report:
    paths = harness.photo_paths(job)

    def batches(chosen: list[str], total: int) -> Iterator[Tensor]:
        images = Images(chosen, job["variant"])
        # One long sampler, so that the workers never drain at the end of an epoch.
        sampler = RandomSampler(images, num_samples=total)
        return map(normalise, DataLoader(images, BATCH_SIZE, sampler=sampler, num_workers=CORES))

    figures = harness.measure(lambda: batches(paths, 10**9), BATCH_SIZE, job["seconds"])
    sample = batches(paths[: job["checkCount"]], job["checkCount"])
    return figures | harness.summarize_images(batch.numpy() for batch in sample)


def run_text(job: Job) -> Report:
    workers = min(CORES, len(job["files"])) if job["variant"] == "workers" else 0

    def batches(endless: bool) -> Iterator[Tensor]:
        loader = DataLoader(Text(job["files"], endless), None, num_workers=workers, collate_fn=list)
        return map(torch.from_numpy, chain.from_iterable(loader))

    figures = harness.measure(lambda: batches(True), 64, job["seconds"])
    return figures | harness.summarize_text(batch.numpy() for batch in batches(False))


def run_checkpoint(job: Job) -> Report:
    """Saves twice, takes a batch, and restores into a new loader."""
    from torchdata.stateful_dataloader import StatefulDataLoader  # Only this workload needs it.

    def make_loader() -> StatefulDataLoader:
        dataset = ShuffledImages(Images(harness.photo_paths(job), "torchvision"))
        return StatefulDataLoader(dataset, BATCH_SIZE, num_workers=CORES, snapshot_every_n_steps=10)

    loader = make_loader()
    batches = iter(loader)
    report: Report = {}
    for figure in ("firstSaveMs", "saveMs"):
        for _ in range(10):
            next(batches)
        time.sleep(0.3)  # Buffers fill up, as they do behind a training step.
        start = time.perf_counter()
        state = pickle.dumps(loader.state_dict())
        report[figure] = harness.ms_since(start)
    expected = next(batches)
    del batches, loader
    start = time.perf_counter()
    loader = make_loader()
    loader.load_state_dict(pickle.loads(state))
    batches = iter(loader)
    actual = next(batches)
    normalise(actual)
    report["restoreMs"] = harness.ms_since(start)
    # The flips' random state is not saved, so the images are compared by their sums.
    resumes = torch.equal(expected.sum((1, 2, 3)), actual.sum((1, 2, 3)))
    return report | {"bytes": len(state), "resumes": int(resumes)}


if __name__ == "__main__":
    torch.set_num_threads(1)
    harness.serve({"photos": run_photos, "text": run_text, "checkpoint": run_checkpoint})
