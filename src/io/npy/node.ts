import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { npyFormat } from './format.ts';

const reader = new Reader(npyFormat);

/** Checkpoints hold this export's name. */
export const readNpyFile = kernel(import.meta.url, reader.readPart);

export function npyNode(files: unknown, options: ReaderOptions): Node {
  return reader.node(readNpyFile, files, options);
}
