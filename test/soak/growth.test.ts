import test from 'ava';
import { trendsOf, type Sample } from './growth.ts';

const STEADY: Sample = { rss: 300, threads: 13, descriptors: 30 };

const growing = (change: (round: number) => Partial<Sample>): string[] =>
  trendsOf(Array.from({ length: 40 }, (_, round) => ({ ...STEADY, ...change(round) })))
    .filter(({ isFlat }) => !isFlat)
    .map(({ name }) => name);

test('the soak passes over warming up and single peaks', (t) => {
  t.deepEqual(
    growing((round) => ({ rss: Math.min(300, 100 + 25 * round) })),
    [],
  );
  t.deepEqual(
    growing((round) => (round === 39 ? { rss: 900, threads: 14 } : {})),
    [],
  );
});

test('the soak fails on a leak, and on a figure that it could not take', (t) => {
  t.deepEqual(
    growing((round) => ({ rss: 300 + 3 * round })),
    ['rss'],
  );
  t.deepEqual(
    growing((round) => ({ threads: round < 25 ? 13 : 14 })),
    ['threads'],
  );
  t.deepEqual(
    growing((round) => ({ descriptors: 30 + Math.floor(round / 5) })),
    ['descriptors'],
  );
  t.deepEqual(
    growing(() => ({ descriptors: NaN })),
    ['descriptors'],
  );
});
