import test from 'ava';
import { Dataset } from '../../src/index.ts';
import * as kernels from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';

let slabsMade = 0;
globalThis.SharedArrayBuffer = new Proxy(SharedArrayBuffer, {
  construct(Original, [bytes]) {
    slabsMade++;
    return new Original(bytes);
  },
});

const tensors = Dataset.range(41).map(kernels.filled.with({ length: 300_000 }));

const pipelines: Record<string, Dataset<unknown>> = {
  'a batch that drops its remainder': tensors.batch(4, { dropRemainder: true }),
  'a second stage': tensors.prefetch(3).map(kernels.describeMemory),
  'an early end': tensors.prefetch(5).take(6).repeat(2).batch(3),
  'a shard': tensors.shard(3, 1).batch(2),
  'a filter': tensors.filter(kernels.identity).skip(3).batch(2),
};

// A slab that is not returned stays resident, since V8 does not count it toward a collection.
for (const [name, dataset] of Object.entries(pipelines)) {
  test.serial(`slabs are used again after ${name}, read to the end or not`, async (t) => {
    const rounds = 40;
    const before = slabsMade;
    for (let round = 0; round < rounds; round++) {
      await using iterator = dataset.iterator({ threads: 2, memoryBudget: 2 ** 24 });
      await readSome(iterator, round % 4 === 0 ? Infinity : 1 + (round % 3));
    }
    t.true(slabsMade > 0);
    t.true(slabsMade - before < rounds * 0.75, `${slabsMade - before} slabs were made`);
  });
}
