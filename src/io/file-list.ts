import { basename, isAbsolute, sep } from 'node:path';
import { whenReady } from '../awaitable.ts';
import { digest } from '../digest.ts';
import { MillraceError } from '../errors.ts';
import { createNode, nodesOf } from '../graph/node.ts';
import { defineOperator, type Cursor, type CursorContext, type Node } from '../graph/operator.ts';
import { flag, type NodeOptions } from '../graph/params.ts';
import type { ShuffleOptions } from '../operators/shuffle.ts';
import { indexedCursor } from '../operators/support/indexed.ts';
import { ShuffleQueue } from '../operators/support/shuffle-queue.ts';
import { shuffleWords, type ShuffleSeed } from '../operators/support/words.ts';
import { toSeedPair } from '../random/seeds.ts';
import { absoluteFolder, isRemote, locate, publicName } from '../remote/location.ts';
import { scalarSpec } from '../tensor/spec.ts';
import { listingName } from './cache/sources.ts';
import { listFiles, listInputFiles } from './list-files.ts';
import { checkCwd, checkFolder, checkLocation } from './locations.ts';

/** A path, a glob or a URL, or a list of these. */
export type Patterns = string | URL | readonly (string | URL)[];

export interface ListFilesOptions extends ShuffleOptions {
  /** The folder that relative patterns start from. */
  readonly cwd?: string | URL;
  /** Gives the files in a random order, not a sorted one. */
  readonly shuffle?: boolean;
  /** No match is an empty dataset, not an error. */
  readonly allowEmpty?: boolean;
}

interface Params {
  readonly patterns: readonly string[];
  readonly list: (signal: AbortSignal) => Promise<string[]>;
  readonly shuffle: ShuffleSeed | undefined;
  /** By which a cache downstream can list the files again. */
  readonly listing?: string | undefined;
}

/** Enough to tell that the list has changed. It is null until the files have been listed. */
type Summary = readonly [count: number, digest: string] | null;

/** The one listing of an iterator. */
interface Listing {
  files?: Promise<readonly string[]>;
  summary: Summary;
}

/** Leaves out the folder that all the files share, so that the data may be moved. */
export function summarize(listed: readonly string[]): NonNullable<Summary> {
  const files = listed.some(isRemote) ? listed.map(publicName) : listed;
  const start = sharedFolder(files).length;
  return [files.length, digest(files.map((file) => file.slice(start)))];
}

function sharedFolder(files: readonly string[]): string {
  let shared = files[0] ?? '';
  for (const file of files) while (!file.startsWith(shared)) shared = shared.slice(0, -1);
  return shared.slice(0, shared.lastIndexOf(isRemote(shared) ? '/' : sep) + 1);
}

function shuffled(files: readonly string[], context: CursorContext, seed: ShuffleSeed): string[] {
  const words = shuffleWords(context, seed);
  const queue = new ShuffleQueue<string>();
  for (const file of files) queue.push(file);
  return files.map((_, draw) => queue.draw(words.wordAt(draw)));
}

function checkUnchanged(saved: Summary, now: NonNullable<Summary>): void {
  if (saved === null || saved[1] === now[1]) return;
  const change = saved[0] === now[0] ? 'their names differ' : `now there are ${now[0]}`;
  throw new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    `The file list has changed: the checkpoint was saved with ${saved[0]} files, and ${change}.`,
  );
}

function listCursor(
  context: CursorContext,
  params: Params,
  saved: Summary = null,
): Cursor<Summary> {
  const listing = context.perRun<Listing>(() => ({ summary: null }));
  let cursor: Cursor<never> | undefined;

  async function start(): Promise<Cursor<never>> {
    let listed: readonly string[];
    if (params.listing !== undefined) context.noteFile(params.listing, '');
    try {
      listed = await (listing.files ??= params.list(context.signal));
      checkUnchanged(saved, (listing.summary ??= summarize(listed)));
    } catch (error) {
      throw context.fail(error).error;
    }
    const { count = 1, index = 0 } = context.share ?? {};
    const own = count === 1 ? listed : listed.filter((_, position) => position % count === index);
    const files = params.shuffle ? shuffled(own, context, params.shuffle) : own;
    return (cursor = indexedCursor(context, files.length, (position) => files[position]));
  }

  return {
    pull: (limit) => whenReady(cursor ?? start(), (started) => started.pull(limit)),
    skip: (count, picks) => whenReady(cursor ?? start(), (started) => started.skip!(count, picks)),
    length: () => whenReady(cursor ?? start(), (started) => started.length!()),
    hasReady: () => cursor !== undefined,
    state: () => () => saved ?? listing.summary,
  };
}

const operator = defineOperator<Params, Summary>({
  op: 'listFiles',
  traits: { draws: true, hasRandomAccess: true, listsFiles: true },
  spec: () => scalarSpec('string'),
  // An absolute pattern tells where the data lies, which may change. The summary checks its matches.
  identity: ({ patterns, shuffle }) => ({
    patterns: patterns.map((pattern) =>
      isAbsolute(pattern) || isRemote(pattern) ? basename(publicName(pattern)) : pattern,
    ),
    shuffle,
  }),
  isFixed: ({ shuffle }) => !shuffle,
  open: listCursor,
});

const checkPatterns = (given: Patterns): string[] => [given].flat().map(checkLocation);

/** How a node lists its files, if it is a file list. */
export const listerOf = (node: Node): Params['list'] | undefined =>
  node.op === operator.op ? (node.params as Params).list : undefined;

export const listingOf = (node: Node): string | undefined =>
  node.op === operator.op ? (node.params as Params).listing : undefined;

/** Whether a dataset of paths starts from remote ones, as far as that shows without running it. */
export function namesRemoteFiles(root: Node): boolean {
  return nodesOf(root).some(
    ({ inputs, settings }) =>
      inputs.length === 0 &&
      Object.values(settings).some((setting) => {
        const first: unknown = Array.isArray(setting) ? setting[0] : setting;
        return typeof first === 'string' && isRemote(first);
      }),
  );
}

/** The files that match any of the patterns. */
export function fileList(given: Patterns, options: ListFilesOptions): Node {
  return createNode(operator, {
    args: { patterns: given },
    options,
    known: ['cwd', 'shuffle', 'seed', 'reshuffle', 'allowEmpty'],
    params() {
      const patterns = checkPatterns(given);
      const cwd = checkCwd(options.cwd);
      const allowEmpty = flag('allowEmpty', options.allowEmpty, false);
      const seed = toSeedPair(options.seed);
      const reshuffle = flag('reshuffle', options.reshuffle, true);
      return {
        patterns,
        list: (signal) => listFiles(patterns, { cwd, allowEmpty, signal }),
        listing: listingName(patterns, cwd),
        shuffle: flag('shuffle', options.shuffle, false) ? { seed, reshuffle } : undefined,
      };
    },
  });
}

/** Users never see a reader's own file list, so it goes by the name of the reader, its second node. */
export const listName = (op: string, options: NodeOptions | undefined): string =>
  `${options?.name ?? `${op} #2`} (files)`;

/** A reader's files, in the order that they are given. */
export function inputFileList(
  given: Patterns,
  folder: string | URL | undefined,
  name?: string,
): Node {
  return createNode(operator, {
    args: { files: given, cwd: folder },
    options: { name },
    params() {
      const patterns = checkPatterns(given);
      const cwd = checkCwd(folder);
      return {
        patterns,
        list: (signal) => listInputFiles(patterns, { cwd, signal }),
        listing: listingName(patterns, cwd),
        shuffle: undefined,
      };
    },
  });
}

/** The files that `list` finds in a folder. */
export function folderFileList(
  directory: string | URL,
  folder: string | URL | undefined,
  list: (path: string) => Promise<string[]>,
  name?: string,
): Node {
  const path = checkFolder(directory);
  return createNode(operator, {
    args: { directory: path, cwd: folder },
    options: { name },
    params() {
      const cwd = checkCwd(folder);
      return {
        patterns: [path],
        list: () => list(absoluteFolder(locate(cwd, path))),
        shuffle: undefined,
      };
    },
  });
}
