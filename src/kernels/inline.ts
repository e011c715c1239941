import { isThenable } from '../awaitable.ts';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import type { Context } from '../graph/context.ts';
import type { ElementFunction, KernelDefinition, Prepared } from '../graph/functions.ts';
import { bindKernel, type Kernel } from './kernel.ts';

/**
 * Makes a kernel that is sent to the pool as source text, for single-file scripts. The function can
 * use nothing from around it: pass values as `args`, and load modules with `await import()`.
 */
export function inline<In, Out, Args = undefined>(
  fn: (element: In, context: Context<Args, undefined>) => Out,
  args?: Args,
): Kernel<In, Out, Args> {
  if (typeof fn !== 'function') {
    throw invalidArgument(`inline() takes a function, but got ${show(fn)}.`);
  }
  const definition = definitionFromSource(Function.prototype.toString.call(fn));
  return bindKernel(definition, args);
}

/** The function is rebuilt on the calling thread too, so that it behaves alike at `threads: 0`. */
export function definitionFromSource(source: string): KernelDefinition {
  const prepared: Prepared = { call: explainingCaptures(compile(source)), state: undefined };
  return { origin: { source }, prepare: () => prepared };
}

function compile(source: string): ElementFunction {
  try {
    // tsx wraps named inner functions in a helper of its own.
    // oxlint-disable-next-line typescript/no-implied-eval
    const build = new Function('__name', `'use strict'; return (${source});`);
    return build((fn: unknown) => fn) as ElementFunction;
  } catch (cause) {
    throw new MillraceError(
      'ERR_INVALID_ARGUMENT',
      'inline() needs an arrow function or a function expression that stands alone: not a method, ' +
        `a bound or built-in function, or one that uses import.meta. It got ${show(source)}.`,
      { cause },
    );
  }
}

function explainingCaptures(call: ElementFunction): ElementFunction {
  return (element, context) => {
    try {
      const result = call(element, context);
      return isThenable(result) ? result.then(undefined, explainCapture) : result;
    } catch (error) {
      return explainCapture(error);
    }
  };
}

function explainCapture(error: unknown): never {
  const name = error instanceof ReferenceError && /^(\S+) is not defined$/.exec(error.message)?.[1];
  if (!name) throw error;
  throw new MillraceError(
    'ERR_KERNEL',
    `${name} is not defined inside inline(), which is sent as source and cannot capture variables ` +
      `or imports. Pass it as inline(fn, { ${name} }) and read context.args.${name}, or use kernel().`,
    { cause: error },
  );
}
