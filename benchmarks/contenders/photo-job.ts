import type { Report } from '../harness/job.ts';

export const JPEGS = '**/*.[jJ][pP]{,[eE]}[gG]';
export const SIDE = 224;
export const IMAGE_VALUES = SIDE * SIDE * 3;
export const BATCH_SIZE = 32;
export const MEAN = [123.675, 116.28, 103.53] as const;
export const STD = [58.395, 57.12, 57.375] as const;

export interface Photos {
  readonly folder: string;
  /** A JSON file of the folder's JPEGs, in sorted order. */
  readonly list: string;
}

export interface PhotoJob<Variant> extends Photos {
  readonly variant: Variant;
  readonly seconds: number;
  /** The check pass reads this many photos from the start of the list. */
  readonly checkCount: number;
}

/** Figures that do not depend on order, flips or layout. */
export async function summarizeImages(batches: AsyncIterable<Float32Array>): Promise<Report> {
  let [length, sum, squares] = [0, 0, 0];
  for await (const values of batches) {
    length += values.length;
    for (let index = 0; index < values.length; index++) {
      sum += values[index];
      squares += values[index] * values[index];
    }
  }
  return { count: length / IMAGE_VALUES, mean: sum / length, meanSquare: squares / length };
}
