import { join } from 'node:path';
import { MillraceError } from '../../errors.ts';
import { fileError } from '../file-error.ts';
import { localDisk } from '../writing/local-disk.ts';
import { MANIFEST, readManifest } from '../writing/manifest.ts';
import { checkSizes } from '../writing/survey.ts';

/** The paths of a finished folder's shards, in order. */
export async function listShards(path: string): Promise<string[]> {
  const disk = localDisk(path);
  const source = { path };
  try {
    const manifest = await readManifest(disk);
    if (manifest === undefined) {
      const message = `There is no dataset in ${path}: it lacks the ${MANIFEST} that write() makes.`;
      throw new MillraceError('ERR_NOT_FOUND', message, { source });
    }
    if (!manifest.finished) {
      const message =
        `The dataset in ${path} is unfinished: it has ${manifest.elements} elements so far. ` +
        'Run the job that writes it to its end.';
      throw new MillraceError('ERR_DATA_LOSS', message, { source });
    }
    await checkSizes(disk, manifest.shards);
    return manifest.shards.map(({ name }) => join(path, name));
  } catch (error) {
    throw error instanceof MillraceError ? error : fileError(error, source);
  }
}
