import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isOwnModule } from '../serialization/built-in-kernels.ts';

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*(['"])(\.{1,2}\/[^'"\n]*)\1/g;
const ENDINGS = ['', '.js', '.ts', '.json', '/index.js', '/index.ts'];

/**
 * A digest of a module and of all that it imports by relative paths, at any depth. It goes by their
 * contents alone, so a copy in another folder has the same. Packages do not count.
 */
export function codeVersionOf(module: string): string {
  const hash = createHash('sha256');
  const files = new Set([module]);
  for (const file of files) {
    const text = readFileSync(file, 'latin1');
    hash.update(`${text.length}:${text}`, 'latin1');
    for (const [, , specifier] of text.matchAll(RELATIVE_IMPORT)) {
      const imported = fileFor(resolve(dirname(file), Buffer.from(specifier, 'latin1').toString()));
      if (imported !== undefined && !isOwnModule(pathToFileURL(imported).href)) files.add(imported);
    }
  }
  return hash.digest('hex').slice(0, 12);
}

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
