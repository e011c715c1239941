import { basename } from 'node:path';
import { CHECKPOINT, unseal } from '../../checkpoint/envelope.ts';
import { WRAPPED } from '../../checkpoint/store.ts';
import { MillraceError } from '../../errors.ts';
import { fileError } from '../../file-error.ts';
import { diskFor } from '../../io/writing/disk-for.ts';
import { ifPresent, type Disk } from '../../io/writing/disk.ts';
import { hostsShownBy } from '../../io/writing/host-folders.ts';
import { MANIFEST, readManifest, readShards, type Manifest } from '../../io/writing/manifest.ts';
import { checkSizes } from '../../io/writing/survey.ts';
import { isHttp, isS3, parentOf, publicName, splitS3, within } from '../../remote/location.ts';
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

/** `path` is that of a file or a folder, on a disk or in a bucket. */
export async function findCheckpoints(path: string): Promise<Finding> {
  if (isHttp(path)) {
    const message = `Cannot look into ${publicName(path)}. Give a path or an s3:// URL.`;
    throw new MillraceError('ERR_UNSUPPORTED', message);
  }
  const disk = diskFor(path);
  try {
    const names = await ifPresent(disk.list());
    // To a bucket, whatever is no folder is an empty one.
    const mayBeFile = isS3(path) ? !names?.length && splitS3(disk.path).Key !== '' : !names;
    const file = mayBeFile ? await ifPresent(readCheckpoint(path)) : undefined;
    if (file !== undefined) return { checkpoints: [file] };
    if (names === undefined) throw notFound(`There is no file or folder ${path}.`);
    return (await readWritten(disk, path)) ?? (await readStore(path, names));
  } catch (thrown) {
    throw thrown instanceof MillraceError ? thrown : fileError(thrown, { path });
  }
}

async function readStore(path: string, names: readonly string[]): Promise<Finding> {
  const oldestFirst = names.filter((name) => STORED.test(name)).toSorted();
  const checkpoints: Found[] = [];
  for (const name of oldestFirst.toReversed()) {
    // A job that is running removes its old ones.
    const found = await ifPresent(readCheckpoint(within(path, name)));
    if (found !== undefined) checkpoints.push(found);
  }
  if (checkpoints.length > 0) return { checkpoints };
  const host = names.find((name) => hostsShownBy(name) !== undefined);
  const advice = host ? ` Name one host's folder, such as ${within(path, host)}.` : '';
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
  const [disk, name, { magic }] = [diskFor(parentOf(path)), basename(path), CHECKPOINT];
  const blocks: Buffer[] = [];
  for await (const block of disk.read(name)) {
    if (blocks.push(block) === 1 && !magic.equals(block.subarray(0, magic.length))) {
      return examine(path, block, await disk.sizeOf(name));
    }
  }
  return examine(path, Buffer.concat(blocks));
}

async function readWritten(disk: Disk, path: string): Promise<Finding | undefined> {
  try {
    const manifest = await readManifest(disk);
    if (manifest === undefined) return undefined;
    const { finished, format, elements, rejects } = manifest;
    const shards = await readShards(disk, manifest);
    await checkSizes(disk, shards, !finished);
    const checkpoints = manifest.finished
      ? []
      : [examine(within(path, MANIFEST), Buffer.from(manifest.checkpoint, 'base64'))];
    const written = { finished, format, elements, shards: shards.length, rejects };
    return { checkpoints, written, manifest };
  } catch (thrown) {
    return { checkpoints: [], written: { error: asDamage(thrown) } };
  }
}
