import test from 'ava';
import { Dataset, inline, kernel, type Context } from '../../src/index.ts';

const stateOf = (_: number, { state }: Context<number>): unknown => state;

test('a setup without a parameter runs once for all args', (t) => {
  let runs = 0;
  const counted = kernel(import.meta.url, stateOf, { setup: () => ++runs });
  t.deepEqual([counted.with(1)(0), counted.with(2)(0)], [1, 1]);
});

test('a setup whose parameter has a default runs for each args', (t) => {
  const scaled = kernel(import.meta.url, stateOf, { setup: (scale: number = 1) => scale * 10 });
  t.deepEqual([scaled.with(1)(0), scaled.with(2)(0)], [10, 20]);
});

test('kernel() refuses a misspelt option, and a setup that is not a function', (t) => {
  t.throws(() => kernel(import.meta.url, stateOf, { setUp: () => 1 } as never), {
    message: /no option "setUp"/,
  });
  t.throws(() => kernel(import.meta.url, stateOf, { setup: 1 } as never), {
    message: /setup must be a function/,
  });
});

test('inline imports a module by its URL, and explains why a relative path fails', async (t) => {
  const rootFrom = (specifier: string): Promise<string[]> =>
    Dataset.of(0)
      .map(inline(async (_, { args }) => typeof (await import(args)).ROOT, specifier))
      .toArray({ threads: 1 });
  t.deepEqual(await rootFrom(import.meta.resolve('./project.js')), ['string']);
  await t.throwsAsync(rootFrom('./project.js'), { message: /Pass the module's URL in args/ });
});
