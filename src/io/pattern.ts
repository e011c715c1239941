import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, parse, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { invalidArgument, messageOf, MillraceError, show } from '../errors.ts';
import { fileError, isAbsence } from '../file-error.ts';
import { checkRemote, isRemote, locate, publicName } from '../remote/location.ts';
import { toGlob } from './glob.ts';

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
  if (isRemote(path)) return (await import('./remote/resolve.ts')).resolveRemote(path, signal);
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

/** As `toPath`, but it also takes the URL of a remote file or folder. */
export function toLocation(location: string): string {
  return typeof location === 'string' && isRemote(location)
    ? checkRemote(location)
    : toPath(location);
}

/** Turns a `file:` URL into its path, and leaves a path as it is. */
export function toPath(location: string): string {
  if (typeof location !== 'string' || location === '' || location.includes('\0')) {
    throw invalidArgument(`Expected a path, a glob or a file: URL, but got ${show(location)}.`);
  }
  if (/^file:\//i.test(location)) {
    try {
      return fileURLToPath(location);
    } catch (error) {
      throw invalidArgument(`${show(location)} names no local file: ${messageOf(error)}`);
    }
  }
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(location)) {
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `Cannot use ${show(publicName(location))}: ` +
        (isRemote(location)
          ? 'only local paths and file: URLs are supported here.'
          : 'only local paths and file:, s3:, http: and https: URLs are supported.'),
    );
  }
  return location;
}

export async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw fileError(error, { path });
  }
}
