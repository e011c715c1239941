import { fileURLToPath } from 'node:url';
import { isThenable } from '../awaitable.ts';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import type { Context } from '../graph/context.ts';
import type { ElementFunction, KernelDefinition, Prepared } from '../graph/functions.ts';
import { bindKernel, type Kernel } from './kernel.ts';

/** tsx wraps named inner functions in the first, and tsc the paths of `import()` in the second. */
const COMPILER_HELPERS = ['__name', '__rewriteRelativeImportExtension'];
const OWN_FOLDER = fileURLToPath(new URL('..', import.meta.url));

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
  return { origin: { source }, text: source, prepare: () => prepared };
}

function compile(source: string): ElementFunction {
  try {
    // oxlint-disable-next-line typescript/no-implied-eval
    const build = new Function(...COMPILER_HELPERS, `'use strict'; return (${source});`);
    return build(...COMPILER_HELPERS.map(() => (value: unknown) => value)) as ElementFunction;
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
  const advice = error instanceof Error ? adviceFor(error) : undefined;
  throw advice === undefined ? error : new MillraceError('ERR_KERNEL', advice, { cause: error });
}

function adviceFor(error: NodeJS.ErrnoException): string | undefined {
  if (error.code === 'ERR_MODULE_NOT_FOUND' && error.message.includes(`from ${OWN_FOLDER}`)) {
    return (
      `${error.message.split(' imported from ')[0]}. inline() has no folder of its own, so it ` +
      "imports from millrace's. Pass the module's URL in args, as import.meta.resolve() gives it, " +
      'or use kernel().'
    );
  }
  const name = error instanceof ReferenceError && /^(\S+) is not defined$/.exec(error.message)?.[1];
  if (!name) return undefined;
  return (
    `${name} is not defined inside inline(), which is sent as source and cannot capture variables ` +
    'or imports. Pass a value as inline(fn, args) and read context.args, load a module with ' +
    'await import() inside the function, or use kernel().'
  );
}
