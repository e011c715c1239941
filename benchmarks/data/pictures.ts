import { join } from 'node:path';
import sharp from 'sharp';
import { xorshift } from '../contenders/xorshift.ts';
import { cachedFolder } from './cache.ts';

const COUNT = 500;
const SIZES = [
  [500, 375],
  [500, 375],
  [500, 333],
  [375, 500],
  [500, 500],
] as const;
const PATCHES = 24;
const GRAIN = 8;

/** Stand-ins for photographs, with about the sides, file sizes and chroma sampling of ImageNet's. */
export function generatedPictures(): Promise<string> {
  return cachedFolder('pictures', async (folder) => {
    for (let index = 0; index < COUNT; index++) {
      await writePicture(index, join(folder, `${index}.jpg`));
    }
  });
}

/** Patches of colour under grain: decoding time follows file size, which grain sets. */
async function writePicture(index: number, path: string): Promise<void> {
  let state = xorshift(index, 16);
  const randomByte = (): number => (state = xorshift(state, 1)) >>> 24;
  const [width, height] = SIZES[index % SIZES.length];
  const patches = Uint8Array.from({ length: PATCHES * PATCHES * 3 }, randomByte);
  const smooth = await sharp(patches, { raw: { width: PATCHES, height: PATCHES, channels: 3 } })
    .resize(width, height)
    .raw()
    .toBuffer();
  const pixels = new Uint8ClampedArray(smooth);
  for (let offset = 0; offset < pixels.length; offset += 3) {
    const grain = (randomByte() % GRAIN) - GRAIN / 2;
    for (let channel = 0; channel < 3; channel++) pixels[offset + channel] += grain;
  }
  await sharp(pixels, { raw: { width, height, channels: 3 } })
    .jpeg({ quality: 94, chromaSubsampling: index % 4 === 0 ? '4:2:0' : '4:4:4' })
    .toFile(path);
}
