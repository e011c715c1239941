import { performance } from 'node:perf_hooks';

/** A condition that is an error only if it lasts, such as a broker that cannot be reached. */
export class Trouble {
  /** Set once it has lasted, and until it passes. */
  overdue: { readonly error: unknown } | undefined;
  #since: number | undefined;

  /** Time alone makes nothing overdue, since this thread may have been too busy to look. */
  observe(error: unknown, patienceMs: number): void {
    const now = performance.now();
    this.#since ??= now;
    this.overdue = now - this.#since >= patienceMs ? { error } : undefined;
  }

  clear(): void {
    this.#since = this.overdue = undefined;
  }
}
