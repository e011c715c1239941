import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PICTURES = 50;
/** Copies make the job long enough to interrupt. */
const ALBUMS = 100;

/** Fills the folder with JPEGs of blurred colours, unless an earlier run has. */
export async function makeSamples(folder: string): Promise<string> {
  if (existsSync(folder)) return folder;
  console.log(`No folder was named, so making ${PICTURES * ALBUMS} sample images.`);
  const { default: sharp } = await import('sharp');
  // The folder gets its name only once it is complete, in case this run is killed.
  const partial = `${folder}.partial`;
  for (let picture = 0; picture < PICTURES; picture++) {
    const colours = sharp(randomBytes(4 * 3 * 3), { raw: { width: 4, height: 3, channels: 3 } });
    const jpeg = await colours.resize(500, 375).jpeg({ quality: 60 }).toBuffer();
    for (let album = 0; album < ALBUMS; album++) {
      mkdirSync(join(partial, `album-${album}`), { recursive: true });
      writeFileSync(join(partial, `album-${album}`, `${album}-${picture}.jpg`), jpeg);
    }
  }
  renameSync(partial, folder);
  return folder;
}
