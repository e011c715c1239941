import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, parse, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { invalidArgument, messageOf, MillraceError, show } from '../errors.ts';
import { fileError, isAbsence } from './file-error.ts';

/** What a path, glob or URL stands for. Paths are absolute, and a glob is relative to its root. */
export type Target =
  | { readonly kind: 'file' | 'folder'; readonly path: string }
  | { readonly kind: 'glob'; readonly root: string; readonly glob: string };

export async function resolvePattern(pattern: string, cwd: string): Promise<Target> {
  const written = toPath(pattern);
  const path = resolve(cwd, written);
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
      `Cannot use ${show(location)}: only local paths and file: URLs are supported.`,
    );
  }
  return location;
}

function toGlob(segments: readonly string[]): string {
  // A run of ** means the same as one, and would make the matcher backtrack.
  const kept = segments.filter(
    (segment, index) => segment !== '**' || segments[index - 1] !== '**',
  );
  return kept.join('/').replaceAll(/\\.|\[[^\]/]+\]|[()|+"'`]|^!/g, protect);
}

/** globby takes some punctuation for regular expression or shell syntax, but names are full of it. */
function protect(token: string): string {
  if (token.length > 1) return token;
  // In a folder's name, globby takes the backslash off only these.
  return '()|!'.includes(token) ? `\\${token}` : `[${token}]`;
}

export async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw fileError(error, { path });
  }
}
