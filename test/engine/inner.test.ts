import test from 'ava';
import { Dataset, Tensor, type MillraceError } from '../../src/index.ts';
import * as kernels from '../support/kernels.ts';
import { createWords } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';

const threads = 2;

test.serial("an inner dataset may go on reading its kernel's argument", async (t) => {
  const length = 20_000;
  const made = Dataset.range(8).map(kernels.filled.with({ length }));
  for (const vectors of [made, Dataset.from(await made.toArray())]) {
    const values = await vectors.flatMap(kernels.entries).toArray({ threads });
    t.true(values.length === 8 * length && values.every((x, i) => x === Math.floor(i / length)));
  }
});

test.serial(
  'the state of an inner dataset keeps its bytes and tensors through a restore',
  async (t) => {
    const dataset = Dataset.of(60_000).flatMap(kernels.withState);
    await using iterator = dataset.iterator({ threads });
    await readSome(iterator, 50_000);
    const rest = await dataset.toArray({ restore: iterator.save(), threads });
    t.deepEqual([rest.length, ...new Set(rest)], [10_000, 'a1']);
  },
);

test.serial(
  'an inner dataset whose state cannot cross threads runs, and resumes by replay',
  async (t) => {
    const dataset = Dataset.of(40_000).flatMap(kernels.withUnsendableState);
    await using iterator = dataset.iterator({ threads });
    await readSome(iterator, 39_998);
    t.deepEqual(await dataset.toArray({ restore: iterator.save(), threads }), [39_999, 40_000]);
  },
);

test.serial(
  'only the elements that end a thread are lost, whatever reads ahead of them',
  async (t) => {
    const without = (...bad: number[]) => [...Array(20).keys()].filter((x) => !bad.includes(x));
    const read = (shape: string) =>
      Dataset.of(shape).flatMap(kernels.exitingInner).ignoreErrors().toArray({ threads });
    t.deepEqual(await read('overlapped'), without(10));
    t.deepEqual(await read('several'), without(10, 11, 12));
    await t.throwsAsync(read('filtered'), {
      code: 'ERR_WORKER_LOST',
      message: /cannot be read past/,
    });
  },
);

test.serial('break waits for a generator in the pool to clean up', async (t) => {
  const words = createWords();
  for await (const _ of Dataset.of(0)
    .flatMap(kernels.slowToClose.with(words))
    .iterator({ threads }))
    break;
  t.is(words[0], 1);
});

test.serial('no view of a slab reaches the consumer, in a result or in an error', async (t) => {
  const samples: Float32Array[] = [];
  const onError = ({ cause }: MillraceError) =>
    samples.push((cause as { sample: Map<string, Float32Array> }).sample.get('data')!);
  const vectors = Dataset.range(200).map((x) => Tensor.from([x], 'float32'));
  const views = await vectors.map(kernels.clamp).ignoreErrors({ onError }).toArray({ threads });
  t.true(
    views.every(
      (view, i) => view.buffer instanceof ArrayBuffer && view.getFloat32(0, true) === i * 2,
    ),
  );
  t.true(
    samples.length === 100 &&
      samples.every(({ buffer, 0: x }, i) => buffer instanceof ArrayBuffer && x === i * 2 + 1),
  );
});
