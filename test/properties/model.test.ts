import test from 'ava';
import fc from 'fast-check';
import { isValue } from './model.ts';
import { arbitrarySteps, build, report, type Step, type World } from './pipelines.ts';
import { search } from './search.ts';

/** One stretch of reading between two restores. */
const arbitraryLeg = fc.record({
  reads: fc.integer({ min: 0, max: 12 }),
  chunk: fc.constantFrom(1, 1, 3),
  threads: fc.integer({ min: 0, max: 2 }),
  memoryBudget: fc.constantFrom(1, 2000, undefined),
});

const arbitraryTrial = fc.record({
  length: fc.integer({ min: 0, max: 60 }),
  isLive: fc.boolean(),
  steps: arbitrarySteps,
  epoch: fc.integer({ min: 0, max: 2 }),
  legs: fc.array(arbitraryLeg, { minLength: 1, maxLength: 6 }),
});

/** Found by a longer search: `onError` ran just as an element was delivered, and the save missed it. */
const reportedDuringDelivery = {
  length: 23,
  isLive: true,
  steps: (
    ['repeat', 'flaky', 'failingFilter', 'ignoreErrors', 'prefetch', 'ignoreErrors'] as const
  ).map((name): Step => ({
    name,
    a: 1,
    b: 1,
    how: name === 'failingFilter' ? 'concurrent' : 'closure',
  })),
  epoch: 0,
  legs: [
    { reads: 6, chunk: 1 as const, threads: 0, memoryBudget: undefined },
    { reads: 0, chunk: 1 as const, threads: 0, memoryBudget: 1 as const },
  ],
};

test('random pipelines give what the array model gives, through any chain of restores', async (t) => {
  const property = fc.asyncProperty(
    arbitraryTrial,
    async ({ length, isLive, steps, epoch, legs }) => {
      const world: World = { reported: [] };
      const received: (number | null)[] = [];
      const onError = (error: Error) => {
        report(world, error);
        received.push(null);
      };
      let restore: Uint8Array | undefined;
      for (const [number, { reads, chunk, ...options }] of legs.entries()) {
        const [dataset] = build(length, isLive, steps, world);
        // Something must follow the last step, or an ignoreErrors there would report in between.
        const iterator = dataset
          .take(-1)
          .ignoreErrors({ onError })
          .iterator({ ...options, restore, epoch });
        const chunks = iterator.chunks(chunk);
        for (let left = number === legs.length - 1 ? Infinity : reads; left > 0; left--) {
          const { done, value } = await chunks.next();
          if (done) break;
          received.push(...value);
        }
        restore = iterator.save();
        await iterator.return();
        if (iterator.position !== received.filter(isValue).length)
          throw new Error('The position is wrong.');
      }
      const expected = build(length, isLive, steps, world)[1](BigInt(epoch));
      if (received.join() !== expected.join())
        throw new Error(`Expected\n${expected.join()}\nbut got\n${received.join()}`);
      const flaky = world.reported.filter((id) => id.startsWith('flaky'));
      if (new Set(flaky).size < flaky.length) throw new Error('A failure was reported twice.');
    },
  );
  await t.notThrowsAsync(
    fc.assert(property, { ...search(400), examples: [[reportedDuringDelivery]] }),
  );
});
