import { realpath, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { Dataset } from '../dataset.ts';
import { messageOf, MillraceError, show } from '../errors.ts';
import { nodeOf } from '../graph/node.ts';
import { ifPresent } from '../io/writing/disk.ts';
import { importWithLoader, preferTsx } from '../kernels/exports.ts';
import { UsageError } from './failure.ts';

/** A module's path, and the arguments for the function that it exports. */
export interface PipelineSource {
  readonly module: string;
  readonly args: readonly string[];
}

/** The dataset may come from another copy of this package, so only its methods may run it. */
export async function loadPipeline({ module, args }: PipelineSource): Promise<Dataset<unknown>> {
  const exported = await importDefault(module);
  if (typeof exported !== 'function') {
    const dataset = checkDataset(exported, `The default export of ${module} is`);
    if (args.length === 0) return dataset;
    throw new UsageError(
      `${module} takes no arguments, but got ${show(args)}. To take some, export a function.`,
    );
  }
  if (exported.length > 1) {
    throw new UsageError(
      `The function in ${module} has ${exported.length} parameters, but gets its arguments as ` +
        'one list. Write ([first, second]) => ...',
    );
  }
  return checkDataset(await exported([...args]), `The function in ${module} gave`);
}

function checkDataset(value: unknown, subject: string): Dataset<unknown> {
  if (nodeOf(value) !== undefined) return value as Dataset<unknown>;
  throw new UsageError(
    `${subject} ${show(value)}, which is no dataset. ` +
      'Write `export default dataset`, or `export default (args) => dataset`.',
  );
}

async function importDefault(module: string): Promise<unknown> {
  const found = await ifPresent(stat(module));
  if (!found?.isFile()) throw new UsageError(`There is no file ${module}.`);
  const url = pathToFileURL(await realpath(module)).href;
  if (hasTsx(url)) preferTsx();
  const namespace = await importWithLoader(url).catch((cause: unknown) => {
    if (cause instanceof MillraceError) throw cause;
    throw new MillraceError('ERR_KERNEL', `Cannot load ${module}: ${messageOf(cause)}`, { cause });
  });
  // `import` shows all of a CommonJS module's exports under `default`.
  const { default: inner } = Object(namespace.default) as { default?: unknown };
  return inner ?? namespace.default;
}

function hasTsx(moduleUrl: string): boolean {
  try {
    return Boolean(createRequire(moduleUrl).resolve('tsx/esm/api'));
  } catch {
    return false;
  }
}
