import { join, resolve } from 'node:path';
import type { Options as GlobbyOptions } from 'globby';
import { invalidArgument, messageOf, MillraceError } from '../errors.ts';
import { fileError } from './file-error.ts';
import { FolderReader } from './folder-reader.ts';
import { resolvePattern, type Target, toPath } from './pattern.ts';

export interface ListOptions {
  /** The folder that relative patterns start from, as a path or a `file:` URL. */
  readonly cwd?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface ListFilesOptions extends ListOptions {
  readonly allowEmpty?: boolean | undefined;
}

/** The absolute paths of the files that match any pattern, once each, in UTF-8 byte order. */
export async function listFiles(
  patterns: readonly string[],
  { cwd = '.', allowEmpty = false, signal }: ListFilesOptions = {},
): Promise<string[]> {
  signal?.throwIfAborted();
  const folder = resolve(toPath(cwd));
  const files = new Set<string>();
  const targets: Target[] = [];
  const globsByRoot = new Map<string, string[]>();
  for (const pattern of patterns) {
    const target = await resolvePattern(pattern, folder);
    signal?.throwIfAborted();
    targets.push(target);
    if (target.kind === 'file') files.add(target.path);
    if (target.kind === 'glob') {
      const globs = globsByRoot.get(target.root) ?? [];
      globs.push(target.glob);
      globsByRoot.set(target.root, globs);
    }
  }
  for (const [root, globs] of globsByRoot) await addMatches(files, root, globs, signal);
  if (files.size === 0 && !allowEmpty) throw noMatch(patterns, targets, folder);
  return sortByBytes([...files]);
}

/** A reader's files: entries keep their order and their repeats, and each must match something. */
export async function listInputFiles(
  files: readonly string[],
  { cwd = '.', signal }: ListOptions = {},
): Promise<string[]> {
  const options = { cwd: resolve(toPath(cwd)), signal };
  const lists: string[][] = [];
  for (const entry of files) lists.push(await listFiles([entry], options));
  return lists.flat();
}

/** One walk serves all the globs that share a root. */
async function addMatches(
  files: Set<string>,
  root: string,
  globs: readonly string[],
  signal: AbortSignal | undefined,
): Promise<void> {
  // Every pool thread loads this module, and few of them list files.
  const { globbyStream } = await import('globby');
  const dotNames = globs.some((glob) => /(?:^|[/{,])\\?\./.test(glob));
  const reader = new FolderReader({ root, dotNames, signal });
  // globby calls only the overload of readdir that gives file types.
  const fs = {
    readdir: (path: string, _options: unknown, reply: Parameters<FolderReader['read']>[1]) =>
      reader.read(path, reply),
  } as GlobbyOptions['fs'];
  try {
    const options = { cwd: root, fs, expandDirectories: false, extglob: false, concurrency: 64 };
    for await (const match of globbyStream(globs, options)) files.add(join(root, match));
  } catch (error) {
    const { path } = error as NodeJS.ErrnoException;
    if (path !== undefined) throw fileError(error, { path });
    throw invalidArgument(`Cannot match ${quote(globs)} in ${root}: ${messageOf(error)}`);
  }
  signal?.throwIfAborted();
}

function sortByBytes(paths: string[]): string[] {
  // UTF-16 order, which is far cheaper, differs from UTF-8 order only at surrogates.
  if (!paths.some((path) => /[\uD800-\uDFFF]/.test(path))) return paths.sort();
  return paths
    .map((path) => Buffer.from(path).toString('latin1'))
    .sort()
    .map((bytes) => Buffer.from(bytes, 'latin1').toString());
}

function noMatch(
  patterns: readonly string[],
  targets: readonly Target[],
  folder: string,
): MillraceError {
  const named = patterns.find((_, index) => targets[index].kind === 'folder');
  const advice =
    named === undefined
      ? ''
      : ` "${named}" is a folder: write "${named.replace(/\/?$/, '/**')}" for the files in it.`;
  return new MillraceError(
    'ERR_NOT_FOUND',
    `No file matches ${quote(patterns)} in ${folder}.${advice}`,
  );
}

/** Patterns in full, since `show` would cut a long one off before its end. */
function quote(patterns: readonly string[]): string {
  if (patterns.length === 0) return 'an empty list of patterns';
  const shown = patterns.slice(0, 5).map((pattern) => `"${pattern}"`);
  if (patterns.length > shown.length) shown.push(`${patterns.length - shown.length} more`);
  return shown.join(' or ');
}
