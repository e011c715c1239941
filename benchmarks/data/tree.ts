import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Report } from '../harness/job.ts';
import { cachedFolder } from './cache.ts';

export const DEPTH = 16;
const CHAINS = 1024;
const WANTED = ['c.txt', 'd.log'];
const UNWANTED = ['a.py', 'b.pyc'];

/** The folders of each chain, outermost first. */
function chainsUnder(root: string): string[][] {
  return Array.from({ length: CHAINS }, (_, chain) => {
    const folders = [join(root, String(chain))];
    while (folders.length < DEPTH) folders.push(join(folders.at(-1)!, String(folders.length)));
    return folders;
  });
}

/** Every folder holds two empty files, and only the deepest hold wanted ones. */
export function treeFolder(): Promise<string> {
  return cachedFolder('tree', (root) => {
    for (const folders of chainsUnder(root)) {
      for (const folder of folders) {
        mkdirSync(folder);
        const names = folder === folders.at(-1) ? WANTED : UNWANTED;
        for (const name of names) writeFileSync(join(folder, name), '');
      }
    }
  });
}

export function wantedFiles(root: string): string[] {
  return chainsUnder(root).flatMap((folders) => WANTED.map((name) => join(folders.at(-1)!, name)));
}

export function summarizeFiles(paths: readonly string[]): Report {
  return { count: paths.length, checksum: crc32(paths.toSorted().join('\n')) };
}
