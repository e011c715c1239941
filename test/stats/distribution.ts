import test from 'ava';
import fc from 'fast-check';
import { Distribution } from '../../src/stats/distribution.ts';

const weighted = fc.array(
  fc.tuple(fc.oneof(fc.nat(20), fc.nat()), fc.integer({ min: 1, max: 5 })),
  { minLength: 1 },
);

test('a histogram has exact totals and extremes and near quantiles, also after it is sent', (t) => {
  const check = (values: [number, number][]) => {
    const sorted = values
      .flatMap(([value, weight]) => Array<number>(weight).fill(value))
      .sort((a, b) => a - b);
    const [original, copy] = [new Distribution(), new Distribution()];
    original.addAll(values);
    copy.addAll(original.toData());
    for (const { count, sum, min, max, p50, p90, p99 } of [original, copy].map((each) =>
      each.toHistogram(),
    )) {
      t.deepEqual(
        [count, Math.round(sum), min, max],
        [sorted.length, sorted.reduce((a, b) => a + b), sorted[0], sorted.at(-1)],
      );
      for (const [part, value] of [
        [0.5, p50],
        [0.9, p90],
        [0.99, p99],
      ]) {
        const exact = sorted[Math.ceil(count * part) - 1];
        t.true(Math.abs(value - exact) <= exact * 0.04);
      }
    }
  };
  fc.assert(fc.property(weighted, check));
});

test('an empty histogram is all zeros', (t) => {
  t.deepEqual(Object.values(new Distribution().toHistogram()), [0, 0, 0, 0, 0, 0, 0]);
});
