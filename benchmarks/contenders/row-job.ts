import type { Report } from '../harness/job.ts';
import { sumOf, totalLength, type FileJob } from './file-job.ts';

export type RowJob = FileJob<'jsonl' | 'parquet'>;

export const BATCH_SIZE = 1024;

export interface Row {
  readonly id: number;
  readonly label: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly name: string;
  readonly text: string;
}

/** What every contender must make of the rows. */
export interface RowBatch {
  readonly id: { readonly data: BigInt64Array };
  readonly label: { readonly data: Int32Array };
  readonly x: { readonly data: Float32Array };
  readonly y: { readonly data: Float32Array };
  readonly z: { readonly data: Float32Array };
  readonly name: { readonly data: string[] };
  readonly text: { readonly data: string[] };
}

export const sizeOf = ({ id }: RowBatch): number => id.data.length;

export function tally({ id, label, x, y, z, name, text }: RowBatch): Report {
  return {
    id_sum: sumOf(id.data),
    label_sum: sumOf(label.data),
    float_sum_1024: 1024 * (sumOf(x.data) + sumOf(y.data) + sumOf(z.data)),
    string_length: totalLength(name.data) + totalLength(text.data),
  };
}
