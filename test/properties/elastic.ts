import test from 'ava';
import fc from 'fast-check';
import { readSome } from '../support/resume.ts';
import { isValue } from './model.ts';
import { arbitrarySteps, build } from './pipelines.ts';
import { search } from './search.ts';

/** Some hosts take the same number of steps, and one of them saves. */
const arbitraryLeg = fc.record({
  count: fc.integer({ min: 1, max: 4 }),
  reads: fc.nat(5),
  saver: fc.nat(3),
  threads: fc.nat(2),
});

const arbitraryTrial = fc.record({
  length: fc.nat(60),
  isLive: fc.boolean(),
  // A failure that does not recur is not one that every host sees.
  steps: arbitrarySteps.map((steps) => steps.filter(({ name }) => name !== 'flaky')),
  even: fc.boolean(),
  legs: fc.array(arbitraryLeg, { minLength: 1, maxLength: 4 }),
});

test('any hosts go on from any one of the last, and between them give each element once', async (t) => {
  const property = fc.asyncProperty(arbitraryTrial, async (trial) => {
    const { length, isLive, steps, even, legs } = trial;
    const make = () => build(length, isLive, steps, { reported: [] });
    const items = make()[1](0n);
    const expected = items.filter(isValue);
    const received: number[] = [];
    let restore: Uint8Array | undefined;
    for (const [number, { count, reads, saver, threads }] of legs.entries()) {
      const isLast = number === legs.length - 1;
      const left = expected.length - received.length;
      const rounds = isLast ? Infinity : Math.min(reads, Math.floor(left / count));
      const parts = [];
      for (let index = 0; index < count; index++) {
        const [dataset] = make();
        // A step after ignoreErrors makes every host drop the same failures.
        const sound = (expected.length < items.length ? dataset.ignoreErrors() : dataset).skip(0);
        const shard = { count, index, policy: 'data', even } as const;
        const iterator = sound.iterator({ restore, threads, shard });
        parts.push({ elements: await readSome(iterator, rounds), saved: iterator.save() });
        await iterator.return();
      }
      for (let round = 0; round < parts[0].elements.length; round++) {
        for (const { elements } of parts) received.push(...elements.slice(round, round + 1));
      }
      restore = parts[saver % count].saved;
      if (isLast && even) expected.length -= left % count;
    }
    if (received.join() !== expected.join())
      throw new Error(`Expected\n${expected.join()}\nbut got\n${received.join()}`);
  });
  await t.notThrowsAsync(fc.assert(property, search(120)));
});
