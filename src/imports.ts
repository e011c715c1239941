import { clearTimeout, setTimeout } from 'node:timers';

/** By then a module's files have been read, and what is left is its own top-level await. */
const READING_MS = 1000;

const inFlight = new Set<Promise<void>>();

/**
 * Wraps an `import()` that a pool thread may run. Node 20 never closes the files that a thread was
 * opening when it ended, so no call, which might end it, starts while modules are being read.
 */
export function tracked<Module>(importing: Promise<Module>): Promise<Module> {
  const reading = new Promise<void>((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      inFlight.delete(reading);
      resolve();
    };
    const timer = setTimeout(finish, READING_MS).unref();
    importing.then(finish, finish);
  });
  inFlight.add(reading);
  return importing;
}

/** Something to wait for, or undefined if no module is being read. */
export const pendingImport = (): Promise<void> | undefined => inFlight.values().next().value;
