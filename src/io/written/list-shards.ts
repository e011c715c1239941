import { isDeepStrictEqual } from 'node:util';
import { MillraceError, show, type ErrorCode } from '../../errors.ts';
import { fileError } from '../../file-error.ts';
import { isHttp, within } from '../../remote/location.ts';
import { COMPRESSIONS } from '../compression.ts';
import { diskFor } from '../writing/disk-for.ts';
import { ifPresent, type Shelf } from '../writing/disk.ts';
import { hostFolder, hostsShownBy } from '../writing/host-folders.ts';
import {
  MANIFEST,
  readManifest,
  tooNew,
  type Finished,
  type Settings,
} from '../writing/manifest.ts';
import { checkSizes } from '../writing/survey.ts';
import { FORMATS } from './formats.ts';
import { webFolder } from './web-folder.ts';

const refusal = (code: ErrorCode, path: string, message: string): MillraceError =>
  new MillraceError(code, message, { source: { path } });

/** The paths of a finished dataset's shards, in order, and host after host if several wrote it. */
export async function listShards(path: string): Promise<string[]> {
  try {
    const paths: string[] = [];
    let first: Finished | undefined;
    for (const folder of await foldersOf(path)) {
      const manifest = await finishedManifest(folder);
      if (!isDeepStrictEqual(manifest.job, (first ??= manifest).job)) {
        const message = `The hosts that wrote ${path} ran different jobs: ${folder} has another pipeline, input, seed, epoch or policy than the first.`;
        throw refusal('ERR_DATA_LOSS', folder, message);
      }
      for (const { name } of manifest.shards) paths.push(within(folder, name));
    }
    return paths;
  } catch (error) {
    throw error instanceof MillraceError ? error : fileError(error, { path });
  }
}

async function foldersOf(path: string): Promise<string[]> {
  // A web server cannot be listed, so it cannot show the folders of several hosts.
  if (isHttp(path)) return [path];
  const found = await ifPresent(diskFor(path).list());
  if (found === undefined) {
    throw refusal(
      'ERR_NOT_FOUND',
      path,
      `There is no dataset in ${path}: there is no such folder.`,
    );
  }
  const names = new Set(found);
  const count = [...names].map(hostsShownBy).find(Boolean);
  if (count === undefined || names.has(MANIFEST)) return [path];
  const folders: string[] = [];
  for (let index = 0; index < count; index++) {
    const name = hostFolder({ count, index });
    if (!names.has(name)) {
      const message = `The dataset in ${path} is unfinished: it lacks ${name}. Run that host's job.`;
      throw refusal('ERR_DATA_LOSS', path, message);
    }
    folders.push(within(path, name));
  }
  return folders;
}

/** Shards are read by their names, where an unknown compression would pass for none. */
function checkSettings(disk: Shelf, { format, compression }: Settings): void {
  if (!Object.hasOwn(FORMATS, format)) throw tooNew(disk, `the format ${show(format)}`);
  if (![...COMPRESSIONS, 'default'].includes(compression)) {
    throw tooNew(disk, `the compression ${show(compression)}`);
  }
}

async function finishedManifest(folder: string): Promise<Finished> {
  const disk = isHttp(folder) ? webFolder(folder) : diskFor(folder);
  const { path } = disk;
  const manifest = await readManifest(disk);
  if (manifest === undefined) {
    const message = `There is no dataset in ${path}: it lacks the ${MANIFEST} that write() makes.`;
    throw refusal('ERR_NOT_FOUND', path, message);
  }
  checkSettings(disk, manifest);
  if (!manifest.finished) {
    const message =
      `The dataset in ${path} is unfinished: it has ${manifest.elements} elements so far. ` +
      'Run the job that writes it to its end.';
    throw refusal('ERR_DATA_LOSS', path, message);
  }
  await checkSizes(disk, manifest.shards);
  return manifest;
}
