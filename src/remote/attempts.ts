import { performance } from 'node:perf_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import { setTimeout as sleep } from 'node:timers/promises';
import { breakdown, RemoteError } from './failure.ts';
import { countSetting } from './settings.ts';

const ATTEMPTS = 12;
const TIMEOUT_MS = 20_000;
/** Waiting for nothing has taken its time already, so it uses up this many attempts. */
const COST_OF_A_STALL = 3;
const FIRST_DELAY_MS = 25;
const LONGEST_DELAY_MS = 5000;
const LONGEST_RETRY_AFTER_MS = 300_000;
/** A timer that is this late shows that its thread was blocked. */
const LATE_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One request. Its signal ends it when the caller gives up, or when the server falls silent. */
export class Attempt {
  /** While the caller is busy with what has arrived, silence is not the server's fault. */
  isWaiting = true;
  readonly #controller = new AbortController();
  readonly #outer: AbortSignal | undefined;
  readonly #timer: NodeJS.Timeout;
  #waitingSince = performance.now();

  constructor(outer: AbortSignal | undefined, patience = 1) {
    outer?.throwIfAborted();
    const ms = Math.round(patience * countSetting('MILLRACE_STORAGE_TIMEOUT_MS', TIMEOUT_MS));
    const stall = (): void => {
      if (!this.isWaiting) return;
      // Timers run before sockets are read, so the answer may have been there all along.
      if (performance.now() - this.#waitingSince > ms + LATE_MS) return this.wait();
      const details = { reason: 'ESTALLED', isTransient: true };
      const message = `the server sent nothing for ${ms} ms.`;
      this.#controller.abort(new RemoteError('ERR_TIMEOUT', message, details));
    };
    this.#timer = setTimeout(stall, Math.min(ms, LONGEST_TIMER_MS)).unref();
    this.#outer = outer;
    outer?.addEventListener('abort', this.#abort);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** The time starts again. */
  wait(): void {
    this.isWaiting = true;
    this.#waitingSince = performance.now();
    this.#timer.refresh();
  }

  /** Clients report an abort in words of their own. */
  explain(thrown: unknown): unknown {
    return this.signal.aborted ? this.signal.reason : thrown;
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#outer?.removeEventListener('abort', this.#abort);
  }

  readonly #abort = (): void => this.#controller.abort(this.#outer!.reason);
}

/** Counts the failures in a row of one transfer, and waits longer after each. */
export class Backoff {
  readonly #signal: AbortSignal | undefined;
  readonly #most = countSetting('MILLRACE_STORAGE_ATTEMPTS', ATTEMPTS);
  #failures = 0;
  #spent = 0;

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
  }

  noteProgress(): void {
    this.#failures = this.#spent = 0;
  }

  /** Resolves when it is time for another attempt, and rejects if there will be none. */
  async after(thrown: unknown): Promise<void> {
    const signal = this.#signal;
    signal?.throwIfAborted();
    const error = breakdown(thrown);
    if (!error.isTransient) throw error;
    this.#failures++;
    this.#spent += error.code === 'ESTALLED' ? COST_OF_A_STALL : 1;
    const asked = msUntil(error.retryAfter);
    if (asked > LONGEST_RETRY_AFTER_MS) {
      error.message += ` It asks for a pause of ${Math.round(asked / 1000)} seconds.`;
      throw error;
    }
    if (this.#spent >= this.#most) {
      error.message += ` That was attempt ${this.#failures}, and the last.`;
      throw error;
    }
    // Chance keeps the requests that failed together from coming back together.
    const delay = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (this.#failures - 1));
    const ms = asked + delay * (0.5 + Math.random() / 2);
    await sleep(ms, undefined, { signal }).catch(() => signal!.throwIfAborted());
  }
}

/** Retry-After is a number of seconds or a date. */
function msUntil(retryAfter = ''): number {
  if (/^\d+(?:\.\d+)?$/.test(retryAfter)) return Number(retryAfter) * 1000;
  return Math.max(0, Date.parse(retryAfter) - Date.now() || 0);
}

export interface Effort {
  readonly signal?: AbortSignal | undefined;
  /** How many times the usual timeout the answer may take. */
  readonly patience?: number;
}

/** Repeats a request until it succeeds or fails for good. */
export async function persist<T>(
  request: (signal: AbortSignal) => Promise<T>,
  { signal, patience }: Effort = {},
): Promise<T> {
  for (const backoff = new Backoff(signal); ;) {
    const attempt = new Attempt(signal, patience);
    try {
      return await request(attempt.signal);
    } catch (thrown) {
      await backoff.after(attempt.explain(thrown));
    } finally {
      attempt.end();
    }
  }
}
