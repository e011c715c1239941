import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Options as GlobbyOptions } from 'globby';
import { invalidArgument, messageOf, MillraceError } from '../errors.ts';
import { tracked } from '../imports.ts';
import { absoluteFolder, isHttp, isRemote, publicName } from '../remote/location.ts';
import { FolderReader, type Walked } from './folder-reader.ts';
import { hideLineBreaks, withLineBreaksHidden } from './line-breaks.ts';
import { toLocation } from './locations.ts';
import { resolvePattern, statIfPresent, type Glob, type Target } from './pattern.ts';

export interface ListOptions {
  /** The folder that relative patterns start from, as a path or a URL. */
  readonly cwd?: string | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface ListFilesOptions extends ListOptions {
  readonly allowEmpty?: boolean | undefined;
}

/** How many questions the file system is asked at once. */
const CONCURRENCY = 64;
/** How many matches are taken between turns of the event loop. */
const MATCHES_PER_TURN = 1024;

/** The absolute paths of the files that match any pattern, once each, in UTF-8 byte order. */
export async function listFiles(
  patterns: readonly string[],
  { cwd = '.', allowEmpty = false, signal }: ListFilesOptions = {},
): Promise<string[]> {
  const folder = absoluteFolder(toLocation(cwd));
  const targets = await resolvePatterns(patterns, folder, signal);
  const files = await filesOf(targets, signal);
  if (files.length === 0 && !allowEmpty) throw await noMatch(patterns, targets, folder);
  return files;
}

/** A reader's files: entries keep their order and their repeats, and each must match something. */
export async function listInputFiles(
  files: readonly string[],
  { cwd = '.', signal }: ListOptions = {},
): Promise<string[]> {
  const folder = absoluteFolder(toLocation(cwd));
  const lists: string[][] = [];
  for (const [index, target] of (await resolvePatterns(files, folder, signal)).entries()) {
    const matches = await filesOf([target], signal);
    if (matches.length === 0) throw await noMatch([files[index]], [target], folder);
    lists.push(matches);
  }
  return lists.flat();
}

async function resolvePatterns(
  patterns: readonly string[],
  folder: string,
  signal: AbortSignal | undefined,
): Promise<Target[]> {
  signal?.throwIfAborted();
  const targets: Target[] = [];
  for (let start = 0; start < patterns.length; start += CONCURRENCY) {
    const group = patterns.slice(start, start + CONCURRENCY);
    targets.push(
      ...(await Promise.all(group.map((pattern) => resolvePattern(pattern, folder, signal)))),
    );
    signal?.throwIfAborted();
  }
  return targets;
}

async function filesOf(
  targets: readonly Target[],
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const files = new Set<string>();
  const walks = new Map<string, Glob[]>();
  for (const target of targets) {
    if (target.kind === 'file') files.add(target.path);
    if (target.kind === 'glob') {
      const start = `${target.root}\0${target.prefix}`;
      const globs = walks.get(start) ?? [];
      globs.push(target);
      walks.set(start, globs);
    }
  }
  for (const globs of walks.values()) await addMatches(files, globs, signal);
  return sortByBytes([...files]);
}

/** One walk serves all the globs that share a root. */
async function addMatches(
  files: Set<string>,
  targets: readonly Glob[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const [{ root }] = targets;
  const globs = targets.map(({ glob }) => glob);
  // Every pool thread loads this module, and few of them list files.
  const { globbyStream } = await tracked(import('globby'));
  const reader = await readerFor(targets[0], globs, signal);
  const { cwd, pathOf, ...fs } = withLineBreaksHidden(reader);
  const options: GlobbyOptions = {
    cwd,
    fs: fs as GlobbyOptions['fs'],
    concurrency: CONCURRENCY,
    expandDirectories: false,
    extglob: false,
    // The reader keeps failures, and `files` drops repeats.
    suppressErrors: true,
    unique: false,
  };
  try {
    let count = 0;
    for await (const match of globbyStream(globs.map(hideLineBreaks), options)) {
      files.add(pathOf(match));
      // A folder's matches arrive all at once, however many they are.
      count += 1;
      if (count % MATCHES_PER_TURN === 0) await nextTurn();
      if (signal?.aborted) break;
    }
  } catch (error) {
    throw invalidArgument(`Cannot match ${quote(globs)} in ${root}: ${messageOf(error)}`);
  }
  signal?.throwIfAborted();
  if (reader.failure !== undefined) throw reader.failure;
}

async function readerFor(
  { root, prefix }: Glob,
  globs: readonly string[],
  signal: AbortSignal | undefined,
): Promise<Walked> {
  const dotNames = globs.some((glob) => /(?:^|[/{,])\\?\./.test(glob));
  if (prefix === undefined) return new FolderReader({ root, dotNames, signal });
  const { BucketReader } = await tracked(import('./remote/bucket-reader.ts'));
  return new BucketReader({ root, dotNames, signal, globs, prefix });
}

function sortByBytes(paths: string[]): string[] {
  if (paths.some(isHttp)) {
    // A URL that is signed afresh keeps its place.
    const keyed = paths.map((path) => ({ path, key: Buffer.from(publicName(path)) }));
    return keyed.sort((a, b) => a.key.compare(b.key)).map(({ path }) => path);
  }
  // UTF-16 order, which is far cheaper, differs from UTF-8 order only at surrogates.
  if (!paths.some((path) => /[\uD800-\uDFFF]/.test(path))) return paths.sort();
  return paths
    .map((path) => Buffer.from(path).toString('latin1'))
    .sort()
    .map((bytes) => Buffer.from(bytes, 'latin1').toString());
}

async function noMatch(
  patterns: readonly string[],
  targets: readonly Target[],
  folder: string,
): Promise<MillraceError> {
  const named = patterns.find((_, index) => targets[index].kind === 'folder');
  const isRemoteOnly = patterns.length > 0 && patterns.every(isRemote);
  let message = `No file matches ${quote(patterns)}${isRemoteOnly ? '' : ` in ${publicName(folder)}`}.`;
  if (named !== undefined) {
    message += ` "${named}" is a folder: write "${named.replace(/\/?$/, '/**')}" for the files in it.`;
  } else if (patterns.some((pattern) => isHttp(pattern) && /[*{[]/.test(publicName(pattern)))) {
    message += ' A web server cannot be listed, so give the URL of each file.';
  } else if (!isRemoteOnly && !isRemote(folder)) {
    const start = await statIfPresent(folder);
    if (start === undefined) message += ' That cwd does not exist.';
    else if (!start.isDirectory()) message += ' That cwd is not a folder.';
  }
  return new MillraceError('ERR_NOT_FOUND', message);
}

/** Patterns in full, since `show` would cut a long one off before its end. */
function quote(patterns: readonly string[]): string {
  if (patterns.length === 0) return 'an empty list of patterns';
  const shown = patterns.slice(0, 5).map((pattern) => `"${publicName(pattern)}"`);
  if (patterns.length > shown.length) shown.push(`${patterns.length - shown.length} more`);
  return shown.join(' or ');
}
