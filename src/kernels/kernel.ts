import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isThenable, whenReady, type Awaitable } from '../awaitable.ts';
import { digest } from '../digest.ts';
import { invalidArgument, show } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import type { Context } from '../graph/context.ts';
import {
  KERNEL,
  type ElementFunction,
  type KernelDefinition,
  type Prepared,
} from '../graph/functions.ts';
import { checkOptionNames } from '../graph/params.ts';
import { exampleCountsOf, EXAMPLES, type ExampleCounts } from '../stats/examples.ts';

/** A function that any thread can load, so that operators run it in the pool. */
export interface Kernel<In, Out, Args = undefined> {
  /** Calls it here. Pass on your own `context` to keep its random draws repeatable. */
  (element: In, context?: Context): Out;
  /** The same kernel with `context.args` bound. */
  with(args: Args): Kernel<In, Out, Args>;
}

export interface KernelOptions<Args, Setup> {
  /**
   * Runs once on each thread, before the first call, and gives `context.state`. One that takes the
   * kernel's `args` runs once for each value of them.
   */
  readonly setup?: (args: Args) => Setup;
}

const kernelCounts = new Map<string, number>();

/**
 * Makes a function that runs in the pool. Pass `import.meta.url` (or `__filename`), and export the
 * result from that module.
 */
export function kernel<In, Out, Args = undefined, Setup = undefined>(
  module: string | URL,
  fn: (element: In, context: Context<Args, Awaited<Setup>>) => Out,
  options: KernelOptions<Args, Setup> = {},
): Kernel<In, Setup extends PromiseLike<unknown> ? Out | Promise<Awaited<Out>> : Out, Args> {
  const moduleUrl = toModuleUrl(module);
  if (typeof fn !== 'function') {
    throw invalidArgument(`kernel() takes a function as its second argument, but got ${show(fn)}.`);
  }
  checkOptionNames(options, ['setup']);
  const setup = options.setup === undefined ? undefined : checkFunction(options.setup, 'setup');
  const prepare = preparer(
    fn as ElementFunction,
    setup as ((args: unknown) => unknown) | undefined,
  );
  const text = [fn, setup ?? ''].map(String).join('\n');
  const ordinal = kernelCounts.get(moduleUrl) ?? 0;
  kernelCounts.set(moduleUrl, ordinal + 1);
  return bindKernel({ origin: { moduleUrl, ordinal }, text, prepare }, undefined);
}

export function bindKernel<In, Out, Args>(
  definition: KernelDefinition,
  args: unknown,
): Kernel<In, Out, Args> {
  let prepared: Prepared | undefined;
  const callable = (element: In, context?: Context): Out =>
    whenReady(prepared ?? definition.prepare(args), (ready) => {
      prepared = ready;
      return ready.call(element, new DirectContext(context, args, ready.state));
    }) as Out;
  return Object.assign(callable, {
    [KERNEL]: { definition, args },
    with: (bound: Args) => bindKernel<In, Out, Args>(definition, bound),
  });
}

function toModuleUrl(module: unknown): string {
  if (module instanceof URL) return module.href;
  if (typeof module === 'string' && isAbsolute(module)) return pathToFileURL(module).href;
  if (typeof module === 'string' && URL.canParse(module)) return module;
  throw invalidArgument(
    `kernel() takes its own module first, but got ${show(module)}. ` +
      'Write kernel(import.meta.url, fn), or kernel(__filename, fn) in CommonJS.',
  );
}

function preparer(
  call: ElementFunction,
  setup: ((args: unknown) => unknown) | undefined,
): KernelDefinition['prepare'] {
  if (setup === undefined) return () => ({ call, state: undefined });
  const byArgs = new Map<string, Awaitable<Prepared>>();
  // `length` leaves out a parameter that has a default, so the source text has the last word.
  const ignoresArgs = setup.length === 0 && /^[^(]*\(\s*\)/.test(String(setup));
  return (args) => {
    const key = ignoresArgs ? '' : digest(args);
    const known = byArgs.get(key);
    if (known !== undefined) return known;
    const state = setup(args);
    const prepared = isThenable(state) ? settle(key, state) : { call, state };
    byArgs.set(key, prepared);
    return prepared;
  };

  async function settle(key: string, pending: PromiseLike<unknown>): Promise<Prepared> {
    try {
      const prepared = { call, state: await Promise.resolve(pending) };
      byArgs.set(key, prepared);
      return prepared;
    } catch (error) {
      // A failed download, say, must not spoil this thread for later pipelines.
      byArgs.delete(key);
      throw error;
    }
  }
}

/** The context of a direct call. An object literal with accessors would take a microsecond to make. */
class DirectContext implements Context {
  readonly index: number;
  readonly epoch: number;
  readonly args: unknown;
  readonly state: unknown;
  readonly #caller: Context | undefined;

  constructor(caller: Context | undefined, args: unknown, state: unknown) {
    this.index = caller?.index ?? 0;
    this.epoch = caller?.epoch ?? 0;
    this.args = args;
    this.state = state;
    this.#caller = caller;
  }

  get signal(): AbortSignal {
    return this.#caller?.signal ?? new AbortController().signal;
  }

  get [EXAMPLES](): ExampleCounts | undefined {
    return exampleCountsOf(this.#caller);
  }

  readonly random = (): number => this.#caller?.random() ?? Math.random();
}
