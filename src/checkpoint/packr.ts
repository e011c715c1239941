import { createRequire } from 'node:module';
import type { Packr } from 'msgpackr';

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
