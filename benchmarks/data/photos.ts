import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Dataset } from 'millrace';
import { JPEGS, type Photos } from '../contenders/photo-job.ts';
import type { Settings } from '../harness/settings.ts';
import { formatNumber } from '../harness/table.ts';
import { generatedPictures } from './pictures.ts';

interface FoundPhotos {
  readonly photos: Photos;
  readonly paths: readonly string[];
  readonly note: string;
}

/** Lists the photos once for the peers, so that every contender reads the same files. */
export async function findPhotos(settings: Settings, scratch: string): Promise<FoundPhotos> {
  const folder = settings.photos ?? (await generatedPictures());
  const paths = await Dataset.listFiles(JPEGS, { cwd: folder }).toArray();
  const list = join(scratch, 'photos.json');
  writeFileSync(list, JSON.stringify(paths));
  const bytes = paths.reduce((total, path) => total + statSync(path).size, 0);
  const kind = settings.photos === undefined ? 'generated pictures' : 'photos';
  const meanSize = Math.round(bytes / paths.length / 1000);
  return {
    photos: { folder, list },
    paths,
    note: `${formatNumber(paths.length)} ${kind}, ${meanSize} KB on average.`,
  };
}
