import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers';
import type { Packr } from 'msgpackr';

/** By then the pool's threads have started, and no longer compete for the cores. */
const SOON_MS = 200;

let loaded: Packr | undefined;

/** Loaded on first use: pool threads import the package too, and never need it. */
export function packr(): Packr {
  if (loaded !== undefined) return loaded;
  const msgpackr = createRequire(import.meta.url)('msgpackr') as typeof import('msgpackr');
  return (loaded = new msgpackr.Packr({
    useRecords: false,
    useBigIntExtension: true,
    copyBuffers: true,
    // Otherwise bytes could decode to an array that holds itself.
    structuredClone: false,
  }));
}

/** Spares a later save() the ten milliseconds that loading takes. */
export function loadPackrSoon(): void {
  if (loaded === undefined) setTimeout(packr, SOON_MS).unref();
}
