import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { tfrecordFormat } from './format.ts';

const reader = new Reader(tfrecordFormat);

/** Checkpoints hold this export's name. */
export const readTFRecordFile = kernel(import.meta.url, reader.readPart);

export function tfrecordsNode(files: unknown, options: ReaderOptions): Node {
  return reader.node(readTFRecordFile, files, options);
}
