import sharp from 'sharp';
import { MEAN, SIDE, STD, summarizeImages } from '../contenders/photo-job.ts';
import type { Report } from '../harness/job.ts';

/** How many photos the check reads. */
export const CHECK_COUNT = 100;

/** Wide enough for any of the contenders' filters, and too narrow for a missing normalisation. */
export const TOLERANCES: Report = { mean: 0.02, meanSquare: 0.05 };

/** What a pass over these photos comes to, by code that no contender runs. */
export function referenceSummary(paths: readonly string[], ignoreIcc: boolean): Promise<Report> {
  async function* images(): AsyncGenerator<Float32Array> {
    for (const path of paths) {
      const pixels = await sharp(path, { ignoreIcc })
        .resize(SIDE, SIDE, { kernel: 'cubic' })
        .raw()
        .toBuffer()
        .catch((error: Error) => {
          throw new Error(`Cannot decode ${path}. Move it out of the folder. ${error.message}`);
        });
      yield new Float32Array(pixels).map(
        (value, index) => (value - MEAN[index % 3]) / STD[index % 3],
      );
    }
  }
  return summarizeImages(images());
}
