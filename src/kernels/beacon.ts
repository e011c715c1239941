import { workerData } from 'node:worker_threads';

/** The words of memory that a pool thread shares with its pool, readable even if it hangs or dies. */
export const Beacon = {
  /** 1 while the thread is in a call that must not be interrupted. */
  inNativeCall: 0,
  /** 1 once the pool is about to end the thread. */
  stopping: 1,
  /** Which of a stage's fused functions is running. */
  step: 2,
  /** Counts up whenever the thread's event loop shows that it still turns. */
  pulse: 3,
  /** Above 0 while the thread does work that has no time limit. */
  untimed: 4,
  /** The first of the words that hold the tickets of tasks which have not begun. */
  tickets: 5,
  length: 64,
} as const;

/** Marks a thread as one of the pool's. It lives in `workerData`, so every copy of this module sees it. */
export interface PoolThread {
  beacon?: Int32Array;
}

export const poolThread = (workerData as { millrace?: PoolThread } | null)?.millrace;

/**
 * Runs a native call during which the pool will not end this thread. Some addons abort the whole
 * process when their thread is ended under them, as `process.exit()` would.
 */
export function uninterruptible<T>(call: () => T): T {
  const beacon = poolThread?.beacon;
  if (beacon === undefined) return call();
  Atomics.store(beacon, Beacon.inNativeCall, 1);
  try {
    if (Atomics.load(beacon, Beacon.stopping) === 0) return call();
  } finally {
    Atomics.store(beacon, Beacon.inNativeCall, 0);
    Atomics.notify(beacon, Beacon.inNativeCall);
  }
  for (;;) Atomics.wait(beacon, Beacon.stopping, 1);
}

const LONGEST_NATIVE_CALL_MS = 5000;

/** Blocks until the thread behind `beacon` can be ended safely, and keeps it so. */
export function prepareToStop(beacon: Int32Array): void {
  Atomics.store(beacon, Beacon.stopping, 1);
  Atomics.wait(beacon, Beacon.inNativeCall, 1, LONGEST_NATIVE_CALL_MS);
}
