import { performance } from 'node:perf_hooks';
import { isThenable, type Awaitable } from '../awaitable.ts';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import type { Call, Yield } from '../graph/call.ts';
import { REJECTED } from '../graph/chunk.ts';
import type { Context } from '../graph/context.ts';
import type { Prepared } from '../graph/functions.ts';
import { nodeOf } from '../graph/node.ts';
import { shortcutsOf, type Shortcuts } from '../graph/shortcuts.ts';
import { Beacon } from '../kernels/beacon.ts';
import { ExampleCounts } from '../stats/examples.ts';
import { failCall, type Culprit } from './blame.ts';
import { CallContext, type CallSite } from './call-context.ts';
import { startDeadline } from './deadline.ts';

export interface StepRules extends Pick<Call, 'retries' | 'timeoutMs'> {
  /** A `vote` is a verdict without the element, for a caller that still has that. */
  readonly yields: Yield | 'vote';
}

export interface StepParts {
  readonly rules: StepRules;
  readonly culprit: Culprit;
  readonly site: Omit<CallSite, 'countExamples'>;
  readonly call: Prepared['call'];
  /** On a pool thread: where to show that this step, of those that are fused, is running. */
  readonly watch?: { readonly beacon: Int32Array; readonly number: number } | undefined;
}

export function timedOut(timeoutMs: number | undefined): MillraceError {
  return new MillraceError('ERR_TIMEOUT', `The call took longer than its ${timeoutMs} ms.`);
}

const ARROW_OF_ONE_NAME = /^(?:\(\w*\)|\w+) ?=>/;

/** A function that needs nothing but to be called. */
export interface Direct {
  readonly call: (element: unknown, context?: Context) => unknown;
  readonly text: string;
  readonly takesContext: boolean;
  readonly isVerdict: boolean;
}

function directOf({ call, watch, rules: { timeoutMs, yields } }: StepParts): Direct | undefined {
  if (watch || timeoutMs !== undefined || (yields !== 'result' && yields !== 'verdict'))
    return undefined;
  const text = Function.prototype.toString.call(call);
  // `length` would not tell, since it leaves out rest and default parameters, and `arguments`.
  const takesContext = !ARROW_OF_ONE_NAME.test(text);
  return { call: call as Direct['call'], text, takesContext, isVerdict: yields === 'verdict' };
}

/** One node's function, ready to be applied. It never throws: a failure is its result. */
export class Step {
  /** How many calls have given a result, and the Examples that they parsed. */
  made = 0;
  examples: ExampleCounts | undefined;
  readonly #parts: StepParts;
  readonly #site: CallSite;
  readonly direct: Direct | undefined;

  constructor(parts: StepParts) {
    this.#parts = parts;
    this.#site = { ...parts.site, countExamples: () => (this.examples ??= new ExampleCounts()) };
    this.direct = directOf(parts);
  }

  contextAt(index: number): Context {
    return new CallContext(this.#site, index);
  }

  apply(element: unknown, index: number, attempt = 0): Awaitable<unknown> {
    for (; ; attempt++) {
      try {
        const result = this.#call(element, index);
        if (isThenable(result)) return this.applyLater(result, element, index, attempt);
        return this.#yield(result, element);
      } catch (error) {
        if (this.#isLast(attempt)) return failCall(error, this.#parts.culprit, index, element);
      }
    }
  }

  /** Tries again, or fails. */
  afterError(error: unknown, element: unknown, index: number, attempt = 0): Awaitable<unknown> {
    return this.#isLast(attempt)
      ? failCall(error, this.#parts.culprit, index, element)
      : this.apply(element, index, attempt + 1);
  }

  /** Undefined if the function has no such shortcut, or that did not work out. */
  tryShortcut<T>(take: (shortcuts: Shortcuts, context: Context) => T): T | undefined {
    const { call, rules } = this.#parts;
    const shortcuts = shortcutsOf(call);
    if (!shortcuts || rules.yields !== 'result' || rules.timeoutMs !== undefined) return undefined;
    try {
      return take(shortcuts, this.contextAt(0));
    } catch {
      return undefined;
    }
  }

  applyLater(
    pending: PromiseLike<unknown>,
    element: unknown,
    index: number,
    attempt = 0,
  ): Promise<unknown> {
    const onError = (error: unknown): unknown => this.afterError(error, element, index, attempt);
    return Promise.resolve(pending).then((result) => {
      try {
        return this.#yield(result, element);
      } catch (error) {
        return onError(error);
      }
    }, onError);
  }

  #isLast(attempt: number): boolean {
    return attempt >= this.#parts.rules.retries || this.#parts.site.signal.aborted;
  }

  #call(element: unknown, index: number): unknown {
    const { rules, call, watch } = this.#parts;
    const site = this.#site;
    if (watch !== undefined) watch.beacon[Beacon.step] = watch.number;
    if (rules.timeoutMs !== undefined) return this.#callTimed(element, index, rules.timeoutMs);
    if (watch === undefined) return call(element, new CallContext(site, index));
    watch.beacon[Beacon.untimed]++;
    try {
      return call(element, new CallContext(site, index));
    } finally {
      watch.beacon[Beacon.untimed]--;
      watch.beacon[Beacon.pulse]++;
    }
  }

  /** A synchronous call cannot be interrupted from its own thread, so it is judged when it returns. */
  #callTimed(element: unknown, index: number, timeoutMs: number): unknown {
    const { call, watch } = this.#parts;
    const site = this.#site;
    const controller = new AbortController();
    const context = new CallContext({ ...site, signal: controller.signal }, index);
    const start = performance.now();
    const result = watch
      ? underWatch(watch.beacon, () => call(element, context))
      : call(element, context);
    const left = timeoutMs - (performance.now() - start);
    if (!isThenable(result)) {
      if (left < 0) throw timedOut(timeoutMs);
      return result;
    }
    return new Promise((resolve, reject) => {
      const stop = (reason: unknown): void => {
        cleanUp();
        reject(reason);
        controller.abort(reason);
      };
      const onAbort = (): void => stop(site.signal.reason);
      const cancelDeadline = startDeadline(left, () => stop(timedOut(timeoutMs)));
      const cleanUp = (): void => {
        cancelDeadline();
        site.signal.removeEventListener('abort', onAbort);
      };
      site.signal.addEventListener('abort', onAbort);
      if (left < 0) stop(timedOut(timeoutMs));
      Promise.resolve(result).finally(cleanUp).then(resolve, reject);
    });
  }

  #yield(result: unknown, element: unknown): unknown {
    this.made++;
    switch (this.#parts.rules.yields) {
      case 'result':
        return result;
      case 'verdict':
        return result ? element : REJECTED;
      case 'vote':
        return result ? true : REJECTED;
      case 'key':
        return [result, element];
      case 'inner':
        if (Array.isArray(result) || nodeOf(result) !== undefined) return result;
        this.made--;
        throw invalidArgument(
          `The function must return a Dataset or an array, but returned ${show(result)}.`,
        );
    }
  }
}

/** Lets the pool time a call, although work with no limit may be waiting on the same thread. */
function underWatch(beacon: Int32Array, call: () => unknown): unknown {
  beacon[Beacon.pulse]++;
  const waiting = Atomics.exchange(beacon, Beacon.untimed, 0);
  try {
    return call();
  } finally {
    beacon[Beacon.untimed] += waiting;
  }
}
