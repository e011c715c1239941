import { createRequire } from 'node:module';
import { clearTimeout, setTimeout } from 'node:timers';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { invalidArgument, messageOf, MillraceError } from '../errors.ts';
import { kernelOf, type KernelDefinition } from '../graph/functions.ts';
import { definitionFromSource } from './inline.ts';

/** How any thread finds a kernel: by the keys that lead to it from a module's exports, or as source. */
export type KernelAddress =
  | { readonly moduleUrl: string; readonly keys: readonly string[] }
  | { readonly source: string };

/** A kernel may be exported alone, in an object, or in an object within a default export. */
const MAX_NESTING = 3;
/** The module has begun to run, so only its own top-level await can keep it this long. */
const IMPORT_PATIENCE_MS = 5000;

const require = createRequire(import.meta.url);
const addresses = new WeakMap<KernelDefinition, KernelAddress>();

export function knownAddress(definition: KernelDefinition): KernelAddress | undefined {
  return 'source' in definition.origin ? definition.origin : addresses.get(definition);
}

export async function findAddress(definition: KernelDefinition): Promise<KernelAddress> {
  const known = knownAddress(definition);
  if (known !== undefined) return known;
  const { moduleUrl } = definition.origin as { moduleUrl: string };
  const path = moduleUrl.startsWith('file:') ? fileURLToPath(moduleUrl) : moduleUrl;
  checkNotEntry(path);
  const exports: unknown = require.cache[path]?.exports ?? (await importLoaded(moduleUrl, path));
  for (const [keys, found] of exportedKernels(exports)) {
    if (found === definition) return noteAddress(definition, { moduleUrl, keys });
  }
  throw notExported(path);
}

export function noteAddress(definition: KernelDefinition, address: KernelAddress): KernelAddress {
  addresses.set(definition, address);
  return address;
}

export function checkNotEntry(path: string): void {
  if (path !== entryScript()) return;
  throw invalidArgument(
    `The kernel is defined in the entry script ${path}, which every pool thread would run again. ` +
      'Move it to a module of its own and export it there, or use inline().',
  );
}

export function notExported(path: string): MillraceError {
  return invalidArgument(
    `The kernel is not exported from ${path}, so pool threads cannot load it. ` +
      'Write `export const name = kernel(import.meta.url, fn)` at the top level of that module, ' +
      'and bind values with name.with(args).',
  );
}

function entryScript(): string | undefined {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    return undefined;
  }
}

function importLoaded(moduleUrl: string, path: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void =>
      reject(
        invalidArgument(
          `The kernel's module ${path} has not finished loading. If it runs the pipeline in a ` +
            'top-level await, move the kernel to a module of its own, or use inline().',
        ),
      );
    // The second wait lets an import finish that a blocked event loop had held up.
    let timer = setTimeout(() => (timer = setTimeout(giveUp, 1000)), IMPORT_PATIENCE_MS - 1000);
    import(moduleUrl)
      .then(resolve, (cause: unknown) => reject(cannotLoad(path, cause)))
      .finally(() => clearTimeout(timer));
  });
}

/** Breadth first and by name, so that the same module always gives the same keys. */
export function* exportedKernels(exports: unknown): Generator<[string[], KernelDefinition]> {
  let level = [{ value: exports, keys: [] as string[] }];
  for (let depth = 0; ; depth++) {
    for (const { value, keys } of level) {
      const kernel = kernelOf(value);
      if (kernel !== undefined) yield [keys, kernel.definition];
    }
    if (depth === MAX_NESTING) return;
    level = level.flatMap(({ value, keys }) =>
      typeof value !== 'object' || value === null || ArrayBuffer.isView(value)
        ? []
        : Object.keys(value)
            .toSorted()
            .map((key) => ({ value: (value as never)[key] as unknown, keys: [...keys, key] })),
    );
  }
}

export async function loadKernel(address: KernelAddress): Promise<KernelDefinition> {
  if ('source' in address) return definitionFromSource(address.source);
  const { moduleUrl, keys } = address;
  const namespace = await importWithLoader(moduleUrl).catch((cause: unknown) => {
    throw cannotLoad(moduleUrl, cause);
  });
  const follow = (root: unknown): KernelDefinition | undefined =>
    kernelOf(keys.reduce((value, key) => (value as never)?.[key], root))?.definition;
  // `import` shows a CommonJS module's exports under `default`.
  const definition = follow(namespace.default) ?? follow(namespace);
  if (definition !== undefined) return definition;
  throw invalidArgument(
    `On a pool thread, ${moduleUrl} does not export the kernel ${keys.join('.')}. ` +
      'Create and export it when the module loads.',
  );
}

const PREFERS_TSX = 'millrace.prefersTsx';

/** Has this thread and later ones load TypeScript through tsx, also where Node can strip types. */
export const preferTsx = (): void => setEnvironmentData(PREFERS_TSX, true);

export function needsTsx(moduleUrl: string): boolean {
  const canStrip = (process.features as { typescript?: unknown }).typescript;
  const stripsTypes = canStrip && !getEnvironmentData(PREFERS_TSX);
  return !stripsTypes && /\.[cm]?tsx?$/.test(new URL(moduleUrl).pathname);
}

let tsxRegistration: Promise<unknown> | undefined;

/** On Node 20, tsx does not reach worker threads by itself. */
export async function importWithLoader(moduleUrl: string): Promise<{ readonly default?: unknown }> {
  if (!needsTsx(moduleUrl)) return import(moduleUrl);
  await (tsxRegistration ??= registerTsx(moduleUrl));
  // Imported on Node 20, a .cts file gets a `require` that cannot load this package.
  if (moduleUrl.endsWith('.cts')) return { default: require(fileURLToPath(moduleUrl)) };
  return import(moduleUrl);
}

interface Hooks {
  register(): unknown;
}

async function registerTsx(moduleUrl: string): Promise<void> {
  // The CommonJS build of this API, which is what `require` resolves, cannot find its own hooks.
  const api = pathToFileURL(findTsx(moduleUrl).replace(/\.cjs$/, '.mjs'));
  const tsx = (await import(api.href)) as Hooks;
  tsx.register();
  // Node hands the modules of a CommonJS package on to `require`, which has hooks of its own.
  (createRequire(api)('tsx/cjs/api') as Hooks).register();
}

/** tsx is the program that runs the user's script, or else their dependency. */
function findTsx(moduleUrl: string): string {
  const flag = process.execArgv.find((argument) => /[/\\]tsx[/\\]dist[/\\]/.test(argument));
  try {
    return createRequire(flag?.replace(/^--\w+=/, '') ?? moduleUrl).resolve('tsx/esm/api');
  } catch (cause) {
    const advice = 'Run `npm install --save-dev tsx`, or compile the module first.';
    throw new Error(`Node ${process.version} cannot run TypeScript. ${advice}`, { cause });
  }
}

export function cannotLoad(module: string, cause: unknown): MillraceError {
  const message = `Cannot load the kernel's module ${module}: ${messageOf(cause)}`;
  return new MillraceError('ERR_KERNEL', message, { cause });
}
