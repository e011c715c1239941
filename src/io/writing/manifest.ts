import { buffer } from 'node:stream/consumers';
import { MillraceError, show } from '../../errors.ts';
import { within } from '../../remote/location.ts';
import type { Sealed } from '../../remote/upload.ts';
import { isRecord } from '../../tensor/structure.ts';
import { ifPresent, readText, type Shelf } from './disk.ts';

// All that this file names or describes is a stored format.
export const MANIFEST = 'manifest.json';
export const REJECTS = 'rejects.jsonl';
/** Lists the shards until the job finishes, so that a commit costs the same however many there are. */
export const SHARD_LOG = '.shards.jsonl';

const KIND = 'millrace dataset';
const VERSION = 1;
const SHARD_NAME = /^part-\d{5,}(\.[a-z\d]+)+$/;

export const shardName = (index: number, extension: string): string =>
  `part-${String(index).padStart(5, '0')}${extension}`;

/** The name of a whole shard from just before its commit until just after. */
export const pendingName = (shard: string): string => `.${shard}.pending`;

export const isPendingName = (name: string): boolean => /^\.part-\d+\..+\.pending$/.test(name);

/** In a bucket, a piece of a log. */
export const pieceName = (unique: string): string => `.log.${unique}`;

export const isPieceName = (name: string): boolean => /^\.log\.[\da-f-]{36}$/.test(name);

export interface Piece {
  readonly name: string;
  /** How much of it is committed. */
  readonly bytes: number;
}

/** A log in a bucket: its pieces, and then its latest lines. */
export interface StoredLog {
  readonly pieces: readonly Piece[];
  readonly tail: string;
}

/** In a bucket, the file of the last commit. Its upload may still have to be completed. */
export interface Pending extends Sealed {
  readonly name: string;
}

export interface Shard {
  readonly name: string;
  readonly elements: number;
  readonly bytes: number;
}

/** How the elements are laid out in shards. */
export interface Settings {
  readonly format: string;
  readonly compression: string;
  readonly shardSize: number;
}

interface Common extends Settings {
  readonly elements: number;
  readonly rejects: number;
  /** Plain data by which the writer knows its own job. */
  readonly job: unknown;
  readonly pending?: Pending;
}

export interface Finished extends Common {
  readonly finished: true;
  readonly shards: readonly Shard[];
}

export interface Unfinished extends Common {
  readonly finished: false;
  /** The committed lengths of the two ledgers. */
  readonly shardLogBytes: number;
  readonly rejectBytes: number;
  /** In base64. */
  readonly checkpoint: string;
  /** In a bucket. On a disk the logs are files. */
  readonly logs?: { readonly version: 1; readonly shards: StoredLog; readonly rejects: StoredLog };
}

export type Manifest = Finished | Unfinished;

export function encodeManifest(manifest: Manifest): Buffer {
  return Buffer.from(`${JSON.stringify({ kind: KIND, version: VERSION, ...manifest }, null, 2)}\n`);
}

export function damaged(disk: Shelf, name: string, problem: string): MillraceError {
  const path = within(disk.path, name);
  const message = `${path} ${problem}. Put it back as it was, or write to an empty folder.`;
  return new MillraceError('ERR_DATA_LOSS', message, { source: { path } });
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;

function isShard(value: unknown): value is Shard {
  if (!isRecord(value) || typeof value.name !== 'string') return false;
  return SHARD_NAME.test(value.name) && isCount(value.elements) && isCount(value.bytes);
}

function addUpTo(shards: unknown, elements: number): shards is Shard[] {
  if (!Array.isArray(shards) || !shards.every(isShard)) return false;
  return shards.reduce((sum, shard) => sum + shard.elements, 0) === elements;
}

function isLog(value: unknown): value is StoredLog {
  if (!isRecord(value) || typeof value.tail !== 'string' || !Array.isArray(value.pieces))
    return false;
  return value.pieces.every(
    (piece) => isRecord(piece) && isPieceName(String(piece.name)) && isCount(piece.bytes),
  );
}

function isPending(value: unknown): value is Pending {
  if (!isRecord(value) || typeof value.id !== 'string' || !Array.isArray(value.parts)) return false;
  return value.name === REJECTS || SHARD_NAME.test(String(value.name));
}

function isSound(manifest: Manifest): boolean {
  const { shardSize, elements, rejects, job } = manifest;
  if (![shardSize, elements, rejects].every(isCount) || job === undefined) return false;
  if (manifest.pending !== undefined && !isPending(manifest.pending)) return false;
  if (manifest.finished) return addUpTo(manifest.shards, elements);
  const { shardLogBytes, rejectBytes, checkpoint, logs } = manifest;
  if (logs !== undefined && !(logs?.version === 1 && isLog(logs.shards) && isLog(logs.rejects)))
    return false;
  return isCount(shardLogBytes) && isCount(rejectBytes) && typeof checkpoint === 'string';
}

/** For what only a later release writes. */
export function tooNew(disk: Shelf, what: string): MillraceError {
  const path = within(disk.path, MANIFEST);
  const message = `${path} has ${what}, which this millrace cannot read. Upgrade it.`;
  return new MillraceError('ERR_UNSUPPORTED', message, { source: { path } });
}

function checkVersion(disk: Shelf, noun: string, version: unknown): void {
  if (isCount(version) && version !== VERSION) throw tooNew(disk, `${noun} ${show(version)}`);
}

/** Undefined if there is none, or if the file of that name is another program's. */
export async function readManifest(disk: Shelf): Promise<Manifest | undefined> {
  const text = await ifPresent(readText(disk, MANIFEST));
  if (text === undefined || !text.includes(`"${KIND}"`)) return undefined;
  const stored = parse(text);
  if (!isRecord(stored) || !isCount(stored.version)) throw damaged(disk, MANIFEST, 'is damaged');
  checkVersion(disk, 'format version', stored.version);
  if (isRecord(stored.logs)) checkVersion(disk, 'logs of version', stored.logs.version);
  const manifest = stored as unknown as Manifest;
  if (!isSound(manifest)) throw damaged(disk, MANIFEST, 'is damaged');
  return manifest;
}

export async function* readLog(
  disk: Shelf,
  { pieces, tail }: StoredLog,
): AsyncGenerator<Buffer, void> {
  for (const { name, bytes } of pieces) {
    const piece = await ifPresent(buffer(disk.read(name)));
    if (piece === undefined || piece.length < bytes)
      throw damaged(disk, name, 'is missing or cut short');
    yield piece.subarray(0, bytes);
  }
  if (tail !== '') yield Buffer.from(tail);
}

/** The committed shards, in order. */
export async function readShards(disk: Shelf, manifest: Manifest): Promise<readonly Shard[]> {
  if (manifest.finished) return manifest.shards;
  const log = manifest.logs
    ? (await buffer(readLog(disk, manifest.logs.shards))).toString()
    : await ifPresent(readText(disk, SHARD_LOG));
  // The log is ASCII, so its characters are its bytes.
  const shards = log?.slice(0, manifest.shardLogBytes).split('\n').slice(0, -1).map(parse);
  if (addUpTo(shards, manifest.elements)) return shards;
  throw damaged(disk, SHARD_LOG, log === undefined ? 'is missing' : 'is damaged');
}
