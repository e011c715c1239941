import { Dataset } from '../dataset.ts';
import { npyNode } from '../io/npy/node.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import type { Tensor } from '../tensor/tensor.ts';
import type { Files } from './files.ts';

export type ReadNpyOptions = ReaderOptions;

/** A plain value from a vector, a tensor from a higher rank, and a record from a structured array. */
export type NpyRow =
  | number
  | bigint
  | boolean
  | string
  | Buffer
  | Tensor
  | { [field: string]: NpyRow };

/**
 * The rows of NumPy arrays along their first dimension. Only a file knows its dtype, so say what
 * to expect: `readNpy<Tensor<'float32'>>(files)`.
 */
export function readNpy<Row = NpyRow>(files: Files, options: ReadNpyOptions = {}): Dataset<Row> {
  return Dataset.wrap(npyNode(files, options));
}
