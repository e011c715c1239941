import { MAX_CHANNEL_DEPTH } from '../checkpoint/fingerprint.ts';
import { invalidArgument, MillraceError } from '../errors.ts';
import { kernelOf, type KernelDefinition } from '../graph/functions.ts';
import { definitionFromSource } from '../kernels/inline.ts';
import { bindKernel } from '../kernels/kernel.ts';
import { exportKeysOf, kernelAt } from '../kernels/sync-exports.ts';
import { isRecord } from '../tensor/structure.ts';
import { BUILT_IN_KERNELS, isOwnModule } from './built-in-kernels.ts';
import type { KernelLocation } from './format.ts';
import type { KernelRoot } from './kernel-root.ts';
import type { Admitter } from './load.ts';
import type { Referrer } from './store.ts';

export function referrer(root: KernelRoot): Referrer {
  return (fn, param) => {
    const kernel = kernelOf(fn);
    if (kernel === undefined) {
      throw invalidArgument(
        `serialize() cannot store "${param}", which is a closure. Make it a kernel: write ` +
          '`export const name = kernel(import.meta.url, fn)` in a module of its own, and bind ' +
          'values with name.with(args). In a single-file script, use inline(fn, args).',
      );
    }
    if (holdsSharedMemory(kernel.args)) {
      throw invalidArgument(
        "serialize() cannot store the shared memory in the kernel's args, since a copy would no " +
          'longer be shared. Pass an ordinary typed array, or load the data in `setup`.',
      );
    }
    return { ...locationOf(kernel.definition, root), args: kernel.args };
  };
}

function holdsSharedMemory(value: unknown, depth = 0): boolean {
  if (ArrayBuffer.isView(value)) return value.buffer instanceof SharedArrayBuffer;
  if (depth === MAX_CHANNEL_DEPTH || !(Array.isArray(value) || isRecord(value))) return false;
  return Object.values(value).some((part) => holdsSharedMemory(part, depth + 1));
}

function locationOf(definition: KernelDefinition, root: KernelRoot): KernelLocation {
  const { origin } = definition;
  if ('source' in origin) return origin;
  if (!isOwnModule(origin.moduleUrl)) {
    return { module: root.pathOf(origin.moduleUrl), keys: exportKeysOf(definition, origin) };
  }
  const [key] = exportKeysOf(definition, origin);
  const found = BUILT_IN_KERNELS.find(
    ({ moduleUrl, exported }) => moduleUrl === origin.moduleUrl && exported === key,
  );
  if (found !== undefined) return { builtIn: found.name };
  throw new MillraceError('ERR_UNSUPPORTED', `millrace's kernel ${key} cannot be serialized.`);
}

/** All the `with` variants of a kernel share one check of its place and one search for it. */
export function admitter(root: KernelRoot, allowInline: boolean): Admitter {
  const finders = new Map<string, () => KernelDefinition>();
  return ({ args, ...location }, all) => {
    const key = JSON.stringify(location);
    if (!finders.has(key)) finders.set(key, once(finderOf(location, all)));
    return () => bindKernel(finders.get(key)!(), args);
  };

  function finderOf(
    location: KernelLocation,
    all: readonly KernelLocation[],
  ): () => KernelDefinition {
    if ('source' in location) {
      if (allowInline) return () => definitionFromSource(location.source);
      throw invalidArgument(
        'Its function is inline source, which can do whatever this process can. ' +
          'Pass { allowInline: true } if you trust the bytes.',
      );
    }
    if ('module' in location) {
      const modules = (): string[] => all.flatMap((each) => ('module' in each ? each.module : []));
      const moduleUrl = root.locate(location.module, modules);
      return () => kernelAt(moduleUrl, location.keys);
    }
    const found = BUILT_IN_KERNELS.find(({ name }) => name === location.builtIn);
    if (found !== undefined) return () => kernelAt(found.moduleUrl, [found.exported]);
    const message = `This millrace has no kernel "${location.builtIn}". Upgrade it.`;
    throw new MillraceError('ERR_UNSUPPORTED', message);
  }
}

function once<Result>(compute: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= compute());
}
