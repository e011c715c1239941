import { join } from 'node:path';
import { MillraceError } from '../../errors.ts';
import { isRecord } from '../../tensor/structure.ts';
import { ifPresent, readText, type Disk } from './disk.ts';

// All that this file names or describes is a stored format.
export const MANIFEST = 'manifest.json';
export const REJECTS = 'rejects.jsonl';
/** Lists the shards until the job finishes, so that a commit costs the same however many there are. */
export const SHARD_LOG = '.shards.jsonl';

const KIND = 'millrace dataset';
const VERSION = 1;
const SHARD_NAME = /^part-\d{5,}(\.[a-z]+)+$/;

export const shardName = (index: number, extension: string): string =>
  `part-${String(index).padStart(5, '0')}${extension}`;

/** The name of a whole shard from just before its commit until just after. */
export const pendingName = (shard: string): string => `.${shard}.pending`;

export const isPendingName = (name: string): boolean => /^\.part-\d+\..+\.pending$/.test(name);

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
}

export type Manifest = Finished | Unfinished;

export function encodeManifest(manifest: Manifest): Buffer {
  return Buffer.from(`${JSON.stringify({ kind: KIND, version: VERSION, ...manifest }, null, 2)}\n`);
}

export function damaged(disk: Disk, name: string, problem: string): MillraceError {
  const path = join(disk.path, name);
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

function isSound(manifest: Manifest): boolean {
  const { shardSize, elements, rejects, job } = manifest;
  if (![shardSize, elements, rejects].every(isCount) || job === undefined) return false;
  if (manifest.finished) return addUpTo(manifest.shards, elements);
  const { shardLogBytes, rejectBytes, checkpoint } = manifest;
  return isCount(shardLogBytes) && isCount(rejectBytes) && typeof checkpoint === 'string';
}

/** Undefined if there is none, or if the file of that name is another program's. */
export async function readManifest(disk: Disk): Promise<Manifest | undefined> {
  const text = await ifPresent(readText(disk, MANIFEST));
  if (text === undefined || !text.includes(`"${KIND}"`)) return undefined;
  const stored = parse(text);
  if (!isRecord(stored) || !isCount(stored.version)) throw damaged(disk, MANIFEST, 'is damaged');
  if (stored.version !== VERSION) {
    const path = join(disk.path, MANIFEST);
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `${path} has format version ${stored.version as number}, and this millrace reads ${VERSION}. Upgrade it.`,
      { source: { path } },
    );
  }
  const manifest = stored as unknown as Manifest;
  if (!isSound(manifest)) throw damaged(disk, MANIFEST, 'is damaged');
  return manifest;
}

/** The committed shards, in order. */
export async function readShards(disk: Disk, manifest: Manifest): Promise<readonly Shard[]> {
  if (manifest.finished) return manifest.shards;
  const log = await ifPresent(readText(disk, SHARD_LOG));
  // The log is ASCII, so its characters are its bytes.
  const shards = log?.slice(0, manifest.shardLogBytes).split('\n').slice(0, -1).map(parse);
  if (addUpTo(shards, manifest.elements)) return shards;
  throw damaged(disk, SHARD_LOG, log === undefined ? 'is missing' : 'is damaged');
}
