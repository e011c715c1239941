import { createRequire } from 'node:module';

type Package = typeof import('piscina');

let loaded: Package | undefined;

/** Loaded on first use, since it would add a quarter to the start of every pool thread. */
export const piscina = (): Package =>
  (loaded ??= createRequire(import.meta.url)('piscina') as Package);
