import { open, readdir, readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { CHECKPOINT, unseal } from '../../checkpoint/envelope.ts';
import { WRAPPED } from '../../checkpoint/store.ts';
import { MillraceError } from '../../errors.ts';
import { ifPresent } from '../../io/writing/disk.ts';
import { hostsShownBy } from '../../io/writing/host-folders.ts';
import { localDisk } from '../../io/writing/local-disk.ts';
import { MANIFEST, readManifest, readShards, type Manifest } from '../../io/writing/manifest.ts';
import { checkSizes } from '../../io/writing/survey.ts';
import { contentsOf, type Contents } from './contents.ts';

/** A checkpoint as it was found. One that is sound lacks `contents` if no iterator saved it. */
export interface Found {
  readonly path: string;
  readonly size: number;
  readonly bytes?: Uint8Array;
  readonly contents?: Contents | undefined;
  readonly error?: MillraceError;
}

/** The folder of a `write`. It has only `error` if its manifest or a shard is damaged. */
export interface Written extends Partial<Pick<Manifest, 'format' | 'elements' | 'rejects'>> {
  readonly finished?: boolean;
  readonly shards?: number;
  readonly error?: MillraceError;
}

export interface Finding {
  /** The newest first. */
  readonly checkpoints: readonly Found[];
  readonly written?: Written;
  readonly manifest?: Manifest;
}

const STORED = /^checkpoint-\d+-step-\d+\.millrace$/;

export async function findCheckpoints(path: string): Promise<Finding> {
  const entry = await ifPresent(stat(path));
  if (entry === undefined) throw notFound(`There is no file or folder ${path}.`);
  if (!entry.isDirectory()) return { checkpoints: [await readCheckpoint(path)] };
  const written = await readWritten(path);
  if (written !== undefined) return written;
  const names = await readdir(path);
  const checkpoints: Found[] = [];
  for (const name of names
    .filter((name) => STORED.test(name))
    .toSorted()
    .toReversed()) {
    // A job that is running removes its old ones.
    const found = await ifPresent(readCheckpoint(join(path, name)));
    if (found !== undefined) checkpoints.push(found);
  }
  if (checkpoints.length > 0) return { checkpoints };
  const host = names.find((name) => hostsShownBy(name) !== undefined);
  const advice = host === undefined ? '' : ` Name one host's folder, such as ${join(path, host)}.`;
  throw notFound(`There is no checkpoint in ${path}.${advice}`);
}

const notFound = (message: string): MillraceError => new MillraceError('ERR_NOT_FOUND', message);

function asDamage(thrown: unknown): MillraceError {
  if (thrown instanceof MillraceError) return thrown;
  throw thrown;
}

function examine(path: string, bytes: Uint8Array, size = bytes.length): Found {
  try {
    const contents = unseal(bytes).version === WRAPPED ? undefined : contentsOf(bytes);
    return { path, size, bytes, contents };
  } catch (thrown) {
    const { code, message } = asDamage(thrown);
    return {
      path,
      size,
      error: new MillraceError(code, `${path}: ${message}`, { source: { path } }),
    };
  }
}

/** The wrong file may be a model's weights, so its start decides whether the rest is read. */
async function readCheckpoint(path: string): Promise<Found> {
  const file = await open(path);
  try {
    const { magic } = CHECKPOINT;
    const { buffer, bytesRead } = await file.read(Buffer.alloc(magic.length), 0, magic.length, 0);
    const start = buffer.subarray(0, bytesRead);
    if (start.equals(magic)) return examine(path, await readFile(file));
    return examine(path, start, (await file.stat()).size);
  } finally {
    await file.close();
  }
}

async function readWritten(path: string): Promise<Finding | undefined> {
  const disk = localDisk(resolve(path));
  try {
    const manifest = await readManifest(disk);
    if (manifest === undefined) return undefined;
    const { finished, format, elements, rejects } = manifest;
    const shards = await readShards(disk, manifest);
    await checkSizes(disk, shards, !finished);
    const checkpoints = manifest.finished
      ? []
      : [examine(join(path, MANIFEST), Buffer.from(manifest.checkpoint, 'base64'))];
    const written = { finished, format, elements, shards: shards.length, rejects };
    return { checkpoints, written, manifest };
  } catch (thrown) {
    return { checkpoints: [], written: { error: asDamage(thrown) } };
  }
}
