import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import type { ColumnarOptions } from '../columnar/selection.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { parquetFormat } from './format.ts';

const reader = new Reader(parquetFormat);

/** Checkpoints hold this export's name. */
export const readParquetFile = kernel(import.meta.url, reader.readPart);

export function parquetNode(files: unknown, options: ReaderOptions & ColumnarOptions): Node {
  return reader.node(readParquetFile, files, options);
}
