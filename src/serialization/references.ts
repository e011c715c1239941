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

/** As deep as a fingerprint takes shared memory for a channel. */
const CHANNEL_DEPTH = 3;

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
  if (depth === CHANNEL_DEPTH || !(Array.isArray(value) || isRecord(value))) return false;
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

export function admitter(root: KernelRoot, allowInline: boolean): Admitter {
  return (kernel, all) => {
    const bind = (definition: KernelDefinition): unknown => bindKernel(definition, kernel.args);
    if ('source' in kernel) {
      if (allowInline) return () => bind(definitionFromSource(kernel.source));
      throw invalidArgument(
        'Its function is inline source, which can do whatever this process can. ' +
          'Pass { allowInline: true } if you trust the bytes.',
      );
    }
    if ('module' in kernel) {
      const modules = (): string[] => all.flatMap((each) => ('module' in each ? each.module : []));
      const moduleUrl = root.locate(kernel.module, modules);
      return () => bind(kernelAt(moduleUrl, kernel.keys));
    }
    const found = BUILT_IN_KERNELS.find(({ name }) => name === kernel.builtIn);
    if (found !== undefined) return () => bind(kernelAt(found.moduleUrl, [found.exported]));
    const message = `This millrace has no kernel "${kernel.builtIn}". Upgrade it.`;
    throw new MillraceError('ERR_UNSUPPORTED', message);
  };
}
