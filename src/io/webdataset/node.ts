import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { webDatasetFormat } from './format.ts';

const reader = new Reader(webDatasetFormat);

/** Checkpoints hold this export's name. */
export const readWebDatasetFile = kernel(import.meta.url, reader.readPart);

export function webDatasetNode(files: unknown, options: ReaderOptions): Node {
  return reader.node(readWebDatasetFile, files, options);
}
