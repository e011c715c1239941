import { Philox } from '../../src/random/philox.ts';
import { toSeedPair } from '../../src/random/seeds.ts';
import { failsAt, fold } from './functions.ts';

/** Pipelines on plain arrays, in which a failure is null. */
export type Item = number | null;

export const isValue = (item: Item) => item !== null;

export const each = (items: Item[], fn: (x: number, index: number) => Item) =>
  items.map((item, index) => (item === null ? null : fn(item, index)));

export const failing = (items: Item[], modulus: number) =>
  each(items, (x) => (failsAt(x, modulus) ? null : x));

export const expand = (items: Item[], fn: (x: number, index: number) => Item[]) =>
  items.flatMap((item, index) => (item === null ? [null] : fn(item, index)));

export function shuffle(items: Item[], size: number, seed: number, epoch: bigint): Item[] {
  const words = new Philox(new Philox(toSeedPair(seed)!).pairAt(epoch));
  const queue: Item[] = [];
  const rest = [...items];
  return items.map((_, draw) => {
    queue.push(...rest.splice(0, size - queue.length));
    const slot = words.wordAt(draw) % queue.length;
    const drawn = queue[slot];
    queue[slot] = queue[0];
    queue.shift();
    return drawn;
  });
}

export function sample(items: Item[], rate: number, seed: number): Item[] {
  const words = new Philox(toSeedPair(seed)!);
  return expand(items, (x, index) =>
    (words.wordAt(index) & 0x7fffff) / 2 ** 23 < rate ? [x] : [],
  );
}

/** Each window leaves with its last element, so failures go ahead of the one that they interrupt. */
export function windows(items: Item[], size: number, shift: number): Item[] {
  const seen: number[] = [];
  let start = 0;
  const next = () => fold(seen.slice(start, (start += shift) - shift + size));
  const full = expand(items, (x) => (seen.push(x) === start + size ? [next()] : []));
  while (start < seen.length) full.push(next());
  return full;
}

export function groups(items: Item[], keys: number, size: number): Item[] {
  const open = Array.from({ length: keys }, (): number[] => []);
  const full = expand(items, (x) =>
    open[x % keys].push(x) === size ? [fold(open[x % keys].splice(0))] : [],
  );
  return [...full, ...open.filter((group) => group.length > 0).map(fold)];
}

export function interleave(inners: Item[][], cycleLength: number, blockLength: number): Item[] {
  const waiting = inners.map((inner) => [...inner]);
  const slots = Array.from<Item[] | undefined>({ length: cycleLength });
  const out: Item[] = [];
  for (let turn = 0; waiting.length > 0 || slots.some(Boolean); turn = (turn + 1) % cycleLength) {
    const block = (slots[turn] ??= waiting.shift())?.splice(0, blockLength) ?? [];
    out.push(...block);
    if (block.length < blockLength) slots[turn] = undefined;
  }
  return out;
}
