/** A short job would only pay for the memory. */
const WORTHWHILE_MS = 100;
const DOUBLES = 2 ** 20;

let busyMs = 0;
const kept: number[][] = [];

/**
 * V8 lets a heap grow by a multiple of its size. A pool thread's is so small that this is less than
 * its young generation, and then every minor collection starts a full one. Keeping 8 MB that have no
 * pointers to mark lifts it over that line, and saves a tenth of the time in images and text.
 */
export function noteBusy(ms: number): void {
  busyMs += ms;
  if (busyMs > WORTHWHILE_MS && kept.length === 0) kept.push(new Array<number>(DOUBLES).fill(0.5));
}
