import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { whenReady, type Awaitable } from '../awaitable.ts';
import { invalidArgument } from '../errors.ts';
import type { KernelDefinition, ModuleOrigin } from '../graph/functions.ts';
import {
  cannotLoad,
  checkNotEntry,
  exportedKernels,
  knownAddress,
  loadKernel,
  needsTsx,
  noteAddress,
  notExported,
} from './exports.ts';
import { probe, stillLoading, type ProbedKernel } from './probe.ts';

const require = createRequire(import.meta.url);

/** With these, `require` says that only `import` can load the module, or that it is doing so now. */
const NEEDS_IMPORT = /^ERR_(REQUIRE_(ASYNC_MODULE|ESM)|INTERNAL_ASSERTION)/;

/** The keys that lead to a kernel from its module's exports. */
export function exportKeysOf(
  definition: KernelDefinition,
  origin: ModuleOrigin,
): readonly string[] {
  const known = knownAddress(definition);
  if (known !== undefined && 'keys' in known) return known.keys;
  const { moduleUrl } = origin;
  const module = tryRequire(moduleUrl);
  const isSame = (probed: ProbedKernel): boolean =>
    probed.text === definition.text && isDeepStrictEqual(probed.origin, origin);
  const keys = module
    ? find(module.exports, (_, found) => found === definition)?.[0]
    : probe(moduleUrl).find(isSame)?.keys;
  if (keys === undefined) throw notExported(fileURLToPath(moduleUrl));
  noteAddress(definition, { moduleUrl, keys });
  return keys;
}

/** The kernel that a module exports under these keys. No other export is ever called. */
export function kernelAt(moduleUrl: string, keys: readonly string[]): KernelDefinition {
  const module = tryRequire(moduleUrl);
  const isWanted = (found: readonly string[]): boolean => isDeepStrictEqual(found, keys);
  const definition = module
    ? find(module.exports, isWanted)?.[1]
    : importedOnUse(
        moduleUrl,
        probe(moduleUrl).find((probed) => isWanted(probed.keys)),
      );
  if (definition !== undefined) return definition;
  throw invalidArgument(
    `${fileURLToPath(moduleUrl)} exports no kernel named "${keys.join('.')}". ` +
      'Export it under the name that it had when the pipeline was serialized.',
  );
}

function find(
  exports: unknown,
  isWanted: (keys: string[], definition: KernelDefinition) => boolean,
): [string[], KernelDefinition] | undefined {
  for (const entry of exportedKernels(exports)) if (isWanted(...entry)) return entry;
  return undefined;
}

/** The module as `import` would give it, or undefined if only `import` can. */
function tryRequire(moduleUrl: string): { exports: unknown } | undefined {
  const path = fileURLToPath(moduleUrl);
  checkNotEntry(path);
  if (require.cache[path] !== undefined) return require.cache[path];
  // A hook such as tsx's would make a second copy of the module, in CommonJS.
  if (needsTsx(moduleUrl) || '.tsx' in require.extensions) return undefined;
  try {
    return { exports: require(path) };
  } catch (error) {
    const code = String((error as NodeJS.ErrnoException | null)?.code);
    if (NEEDS_IMPORT.test(code)) return undefined;
    throw code === 'ERR_REQUIRE_CYCLE_MODULE' ? stillLoading(path) : cannotLoad(path, error);
  }
}

/** Stands for a kernel whose module this thread imports only if it has to call it. */
function importedOnUse(
  moduleUrl: string,
  probed: ProbedKernel | undefined,
): KernelDefinition | undefined {
  if (probed === undefined) return undefined;
  const { keys, text } = probed;
  // Its address is noted, so nothing looks for it by its ordinal.
  const origin = { moduleUrl, ordinal: -1 };
  let loaded: KernelDefinition | undefined;
  const load = (): Awaitable<KernelDefinition> =>
    loaded ?? loadKernel({ moduleUrl, keys }).then((found) => (loaded = found));
  const definition: KernelDefinition = {
    origin,
    text,
    prepare: (args) => whenReady(load(), (found) => found.prepare(args)),
  };
  noteAddress(definition, { moduleUrl, keys });
  return definition;
}
