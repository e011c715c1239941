import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, parse, resolve, sep } from 'node:path';
import { fileError, isAbsence } from '../file-error.ts';
import { tracked } from '../imports.ts';
import { isRemote, locate } from '../remote/location.ts';
import { toGlob } from './glob.ts';
import { toLocation } from './locations.ts';

/** What a path, glob or URL stands for. Paths are absolute, and a glob is relative to its root. */
export type Target = { readonly kind: 'file' | 'folder' | 'missing'; readonly path: string } | Glob;

export interface Glob {
  readonly kind: 'glob';
  readonly root: string;
  readonly glob: string;
  /** In a bucket, what the names in the root must start with. */
  readonly prefix?: string;
}

export async function resolvePattern(
  pattern: string,
  cwd: string,
  signal?: AbortSignal,
): Promise<Target> {
  const written = toLocation(pattern);
  const path = locate(cwd, written);
  if (isRemote(path))
    return (await tracked(import('./remote/resolve.ts'))).resolveRemote(path, signal);
  const found = await statIfPresent(path);
  if (found !== undefined) return { kind: found.isDirectory() ? 'folder' : 'file', path };

  // Folders that exist are taken by name, so that `photos [2024]/*.jpg` needs no escapes.
  const start = parse(written).root;
  const segments = written.slice(start.length).split(sep === '/' ? '/' : /[\\/]/);
  let root = resolve(cwd, start);
  while (segments.length > 1 && !/[*?]/.test(segments[0])) {
    const folder = join(root, segments[0]);
    if ((await statIfPresent(folder))?.isDirectory() !== true) break;
    root = folder;
    segments.shift();
  }
  return { kind: 'glob', root, glob: toGlob(segments) };
}

export async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw fileError(error, { path });
  }
}
