import { createHash } from 'node:crypto';
import { existsSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { makeSamples } from './samples.ts';

export interface Options {
  readonly folder: string;
  readonly checkpoints: string;
}

const USAGE = 'Usage: npm start -- [FOLDER] [--restart] [--checkpoints FOLDER]';
const CACHE = fileURLToPath(new URL('../../../.cache', import.meta.url));

/** Reads the command line, makes the samples if it names no folder, and acts on `--restart`. */
export async function prepareOptions(): Promise<Options> {
  const { values, positionals } = parseCommandLine();
  if (positionals.length > 1)
    throw new Error(`Name one folder, in quotes if it has spaces.\n${USAGE}`);

  const folder = locate(positionals[0] ?? (await makeSamples(join(CACHE, 'samples'))));
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`There is no folder ${folder}. Name a folder of photos, or none for samples.`);
  }

  // Each photo folder is a job of its own.
  const job = createHash('sha256').update(folder).digest('hex').slice(0, 12);
  const checkpoints = join(locate(values.checkpoints ?? join(CACHE, 'checkpoints')), job);
  if (checkpoints.startsWith(join(folder, sep))) {
    throw new Error(
      `The checkpoints would be inside ${folder}. Name another place with --checkpoints.`,
    );
  }
  if (values.restart) rmSync(checkpoints, { recursive: true, force: true });
  return { folder, checkpoints };
}

function parseCommandLine(): {
  values: { restart?: boolean; checkpoints?: string };
  positionals: string[];
} {
  try {
    return parseArgs({
      allowPositionals: true,
      options: { restart: { type: 'boolean' }, checkpoints: { type: 'string' } },
    });
  } catch (cause) {
    throw new Error(USAGE, { cause });
  }
}

/** The real path, though its end may not exist yet. npm keeps the caller's folder in INIT_CWD. */
function locate(given: string): string {
  const path = resolve(process.env.INIT_CWD ?? '.', given);
  if (existsSync(path)) return realpathSync(path);
  return dirname(path) === path ? path : join(locate(dirname(path)), basename(path));
}
