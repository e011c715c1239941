import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { digest } from '../digest.ts';
import { isOwnModule } from '../serialization/built-in-kernels.ts';
import type { KernelLocation } from '../serialization/format.ts';

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*(['"])(\.{1,2}\/[^'"\n]*)\1/g;
const ENDINGS = ['', '.js', '.ts', '.json', '/index.js', '/index.ts'];

/** The paths of the modules that these kernels come from, each once. */
export const modulesOf = (kernels: readonly KernelLocation[]): string[] => [
  ...new Set(kernels.flatMap((kernel) => ('module' in kernel ? kernel.module : []))),
];

/** The digests of a module and of all that it imports by relative paths, at any depth. Packages do not count. */
export function readCode(module: string): ReadonlyMap<string, string> {
  const digests = new Map([[module, '']]);
  for (const file of digests.keys()) {
    const bytes = readFileSync(file);
    digests.set(file, digest(bytes));
    for (const [, , specifier] of bytes.toString().matchAll(RELATIVE_IMPORT)) {
      const imported = fileFor(resolve(dirname(file), specifier));
      if (imported === undefined || digests.has(imported)) continue;
      if (!isOwnModule(pathToFileURL(imported).href)) digests.set(imported, '');
    }
  }
  return digests;
}

/** It goes by contents alone, so a copy in another folder has the same. */
export const versionOf = (code: ReadonlyMap<string, string>): string => digest([...code.values()]);

/** Undefined for what only looks like an import, such as one in a comment. */
function fileFor(path: string): string | undefined {
  const candidates = [...ENDINGS.map((end) => path + end), path.replace(/\.([cm]?)js$/, '.$1ts')];
  return candidates.find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
