import { kernel } from 'millrace';
import { decodeImage } from 'millrace/image';
import { MEAN, SIDE, STD } from './photo-job.ts';

const decode = decodeImage({ size: [SIDE, SIDE], randomFlip: true, mean: MEAN, std: STD });

export const load = kernel(import.meta.url, async (path: string, context) => ({
  path,
  image: await decode(path, context),
}));

/** The floor: it makes the same tensor, and gives only the number of images. */
export const loadAndDrop = kernel(import.meta.url, async (path: string, context) => {
  await decode(path, context);
  return 1;
});
