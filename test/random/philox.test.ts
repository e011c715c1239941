import { readFileSync } from 'node:fs';
import test from 'ava';
import { Philox, scramble } from '../../src/random/philox.ts';
import { deriveKey, elementDraws, toSeedPair } from '../../src/random/seeds.ts';

interface Recording {
  blocks: { counter: number[]; key: [number, number]; words: number[] }[];
  streams: { seed: number; seed2: number; skip: number; words: number[] }[];
  seedPairs: { seed: number; pair: [number, number] }[];
}

const recording = new URL('../../../test/fixtures/conformance/philox.json', import.meta.url);
const { blocks, streams, seedPairs } = JSON.parse(readFileSync(recording, 'utf8')) as Recording;

test("blocks are TensorFlow's", (t) => {
  for (const { counter, key, words } of blocks)
    t.deepEqual([...scramble(Uint32Array.from(counter), ...key)], words);
});

test("streams are TensorFlow's, read in any order", (t) => {
  for (const { seed, seed2, skip, words } of streams) {
    const stream = new Philox(toSeedPair([seed, seed2])!);
    t.deepEqual(
      words.map((_, i) => stream.wordAt(skip + i)),
      words,
    );
    t.deepEqual(
      words.map((_, i) => stream.wordAt(skip + words.length - 1 - i)),
      words.toReversed(),
    );
  }
});

test("one seed becomes TensorFlow's pair", (t) => {
  for (const { seed, pair } of seedPairs) {
    t.deepEqual<unknown, unknown>(toSeedPair(seed), pair.map(BigInt));
    t.deepEqual(toSeedPair(BigInt(seed)), toSeedPair(seed));
  }
});

test('a pair is two words of the stream, and leaves the stream as it was', (t) => {
  const stream = new Philox([1n, 2n]);
  for (const n of [0, 1, 2, 2 ** 40 + 1]) {
    const first = stream.wordAt(0);
    const pair = stream.pairAt(BigInt(n));
    t.is(stream.wordAt(0), first);
    t.deepEqual(pair.map(Number), [stream.wordAt(2 * n), stream.wordAt(2 * n + 1)]);
  }
});

test('anything but a whole number or a pair is refused as a seed', (t) => {
  for (const seed of [0.5, NaN, '1', null, [1], [1, 2, 3], [1, 0.5]]) {
    t.throws(() => toSeedPair(seed), { code: 'ERR_INVALID_ARGUMENT' });
  }
});

test('derived keys differ by key and by label, beyond 64 bits too', (t) => {
  const labels = [0n, 1n, 2n ** 32n, 2n ** 64n, 2n ** 64n + 1n];
  const keys = [0n, 1n, 2n ** 32n].flatMap((key) => labels.map((label) => deriveKey(key, label)));
  t.is(new Set(keys).size, keys.length);
});

test("an element's draws are its own, whatever is drawn between them", (t) => {
  const alone = elementDraws(1, 2, 3);
  const expected = [alone(), alone()];
  const [again, far] = [elementDraws(1, 2, 3), elementDraws(1, 2, 3 + 2 ** 32)];
  const draws = [again(), far(), again()];
  t.deepEqual([draws[0], draws[2]], expected);
  t.is(new Set(draws).size, 3);
  t.true(draws.every((draw) => draw >= 0 && draw < 1));
});
