import { crc32 } from 'node:zlib';
import { MillraceError } from '../../errors.ts';
import { CHUNK_LIMIT, isFailure } from '../../graph/chunk.ts';
import type { Input } from '../../graph/operator.ts';
import { publicName } from '../../remote/location.ts';
import type { Sharing } from '../reading/block-queue.ts';
import type { Head } from '../reading/requests.ts';
import type { Stamp } from '../storage.ts';
import { indexFile, listedIndex, type FileIndex } from './file-index.ts';

export interface IndexedFile {
  readonly path: string;
  readonly stamp: Stamp | undefined;
  readonly layout: unknown;
  readonly index: FileIndex;
}

/** The files of a reader, with their elements numbered one file after another. */
export interface Catalog {
  readonly files: readonly IndexedFile[];
  /** The number of each file's first element. */
  readonly firsts: readonly number[];
  readonly length: number;
}

/** The files that a reader has indexed, by path. Later passes use those that are unchanged. */
export type Indexes = Map<string, IndexedFile>;

/** `heads` gives a head or a failure for each file. */
export async function readCatalog(
  heads: Input,
  sharing: Sharing,
  known: Indexes,
): Promise<Catalog> {
  const files: IndexedFile[] = [];
  const firsts: number[] = [];
  let length = 0;
  for (let chunk; (chunk = await heads.pull(CHUNK_LIMIT)).length > 0;) {
    for (const head of chunk) {
      const file = isFailure(head)
        ? { path: '', stamp: undefined, layout: undefined, index: listedIndex([], 0, head) }
        : await indexed(head as Head, sharing, known);
      files.push(file);
      firsts.push(length);
      length += file.index.length + (file.index.failure ? 1 : 0);
    }
  }
  return { files, firsts, length };
}

async function indexed(head: Head, sharing: Sharing, known: Indexes): Promise<IndexedFile> {
  const { path, stamp, preface } = head;
  const before = known.get(path);
  const isUnchanged =
    before?.stamp?.version === stamp?.version && before?.stamp?.identity === stamp?.identity;
  if (before !== undefined && isUnchanged) return before;
  const file = { path, stamp, layout: preface?.layout, index: await indexFile(head, sharing) };
  // The cause of a failure may pass.
  if (file.index.failure === undefined) known.set(path, file);
  return file;
}

/** Enough to narrow down which file has changed, and few enough for a small checkpoint. */
const CHECKSUMS = 64;

/** Checksum `i` covers the files whose number is `i` modulo their count. */
export function checksumsOf({ files }: Catalog): number[] {
  const checksums: number[] = [];
  files.forEach(({ stamp, index }, i) => {
    const summary = `${stamp?.identity}:${index.length};`;
    checksums[i % CHECKSUMS] = crc32(summary, checksums[i % CHECKSUMS]);
  });
  return checksums;
}

/** The order depends on every file's length, so none of them may differ from the checkpoint's. */
export function checkUnchanged(catalog: Catalog, saved: readonly number[]): void {
  const now = checksumsOf(catalog);
  const changed = now.findIndex((checksum, i) => checksum !== saved[i]);
  if (changed === -1 && now.length === saved.length) return;
  const paths = catalog.files
    .filter((_, i) => i % CHECKSUMS === changed)
    .map(({ path }) => publicName(path));
  const culprit =
    paths.length > 1
      ? `one of ${paths.length} files (${paths.slice(0, 3).join(', ')}${paths.length > 3 ? ', ...' : ''})`
      : (paths[0] ?? 'the list of files');
  throw new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    `Cannot resume: ${culprit} has changed since the checkpoint was saved. ` +
      'Put it back as it was, or start without the checkpoint.',
    paths.length === 1 ? { source: { path: paths[0] } } : {},
  );
}
