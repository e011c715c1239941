import type { Dataset, IteratorOptions } from '../../src/index.ts';
import type { Chance } from './chance.ts';
import { trapped } from './kernels.ts';

export const events = {
  elements: 0,
  restores: 0,
  aborts: 0,
  lostThreads: 0,
  downloads: 0,
  writes: 0,
  kills: 0,
};

export const settingsOf = (chance: Chance): IteratorOptions => ({
  threads: chance.oneOf([0, 1, 2, 2]),
  memoryBudget: chance.oneOf([1, 50_000, undefined, undefined]),
});

const traps = new Set<Int32Array>();

/** Only a trap that has sprung counts. No trial may be running. */
export function countTraps(): void {
  for (const [armed] of traps) if (armed === 0) events.lostThreads++;
  traps.clear();
}

/** Now and then, one of the first `within` elements ends its thread. */
export function withTrap(dataset: Dataset<number>, within: number, chance: Chance) {
  if (chance.below(12) > 0) return dataset;
  const armed = new Int32Array(new SharedArrayBuffer(4)).fill(1);
  traps.add(armed);
  // Its first call may already be on the spare thread, after another trap.
  return dataset.map(trapped.with({ at: chance.below(within), armed }), { retries: 1 });
}

/** Runs `work` with a signal that aborts within some milliseconds, and says whether it finished. */
export async function racingAbort(ms: number, work: (signal: AbortSignal) => Promise<unknown>) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), ms);
  try {
    await work(controller.signal);
    return true;
  } catch (error) {
    if (error !== controller.signal.reason) throw error;
    events.aborts++;
    return false;
  } finally {
    clearTimeout(timer);
  }
}

/** Reads a pass in legs. Each ends in a break or an abort, and the next starts from its checkpoint. */
export async function readInLegs<T>(
  build: () => Dataset<T>,
  chance: Chance,
  receive: (element: T) => void,
  options: IteratorOptions = {},
): Promise<void> {
  let restore: Uint8Array | undefined;
  for (let legs = chance.below(6), isDone = false; !isDone; legs--) {
    const patience = legs > 0 && chance.below(2) ? chance.below(30) : 2 ** 30;
    let left = legs > 0 ? chance.below(chance.oneOf([6, 40, 300])) : Infinity;
    await racingAbort(patience, async (signal) => {
      const iterator = build().iterator({ ...settingsOf(chance), ...options, restore, signal });
      try {
        for (; left > 0; left--) {
          const next = await iterator.next();
          if ((isDone = next.done === true)) break;
          events.elements++;
          receive(next.value);
          if (chance.below(2)) iterator.release(next.value);
        }
      } finally {
        restore = iterator.save();
        await iterator.return();
      }
    });
    if (!isDone) events.restores++;
  }
}
