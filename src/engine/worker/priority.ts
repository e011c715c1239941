import { constants, getPriority, setPriority } from 'node:os';

/** A thread this much nicer gets a third of the time of one that it competes with. */
const NICER = 5;

/**
 * With a pool thread on every core, the calling thread would queue for one after each wait, and so
 * would the collector that it waits for. Only Linux has a priority for each thread.
 */
export function giveWay(): void {
  if (process.platform !== 'linux') return;
  try {
    setPriority(Math.min(getPriority() + NICER, constants.priority.PRIORITY_LOW));
  } catch {
    // A sandbox may forbid the call, and nothing depends on it.
  }
}
