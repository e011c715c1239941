import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Dataset } from '../../src/index.ts';

const DESCRIPTORS = '/proc/self/fd';
const PATIENCE_MS = 10_000;

let openGenerators = 0;

/** A source that keeps its consumer waiting for each element, and counts as a leak until it is closed. */
export function live<T>(elements: readonly T[]): Dataset<T> {
  return Dataset.fromGenerator(async function* () {
    openGenerators++;
    try {
      for (const element of elements) yield await nextTurn(element);
    } finally {
      openGenerators--;
    }
  });
}

/** The test files that are open. Only Linux can tell. */
function openFiles(): string[] {
  if (!existsSync(DESCRIPTORS)) return [];
  return readdirSync(DESCRIPTORS).flatMap((descriptor) => {
    try {
      const target = readlinkSync(`${DESCRIPTORS}/${descriptor}`);
      return /\/millrace-\w{6}\//.test(target) ? [target] : [];
    } catch {
      // It was closed after the listing, as that of the listing itself always is.
      return [];
    }
  });
}

/** What stays open. Closing finishes in the background, on other threads too, so this waits for it. */
export async function leaks(): Promise<string[]> {
  const patience = AbortSignal.timeout(PATIENCE_MS);
  for (;;) {
    const open = [...openFiles(), ...Array.from({ length: openGenerators }, () => 'a generator')];
    if (open.length === 0 || patience.aborted) return open;
    await nextTurn();
  }
}
