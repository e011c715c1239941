import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';

/** The longest that pipelines keep the host's event loop from turning, between two chunks. */
const SLICE_MS = 4;

/** All runs share the slice, or a loop of passes that each end within one would never let go. */
let sliceEnd = 0;

/** Makes one run give way to the event loop. */
export class Slices {
  #turn: Promise<void> | undefined;

  /** A promise to wait for if the event loop is due to turn. */
  pause(): Promise<void> | undefined {
    if (this.#turn === undefined && performance.now() > sliceEnd) {
      this.#turn = new Promise((resolve) => {
        setImmediate(() => {
          sliceEnd = performance.now() + SLICE_MS;
          this.#turn = undefined;
          resolve();
        });
      });
    }
    return this.#turn;
  }
}
