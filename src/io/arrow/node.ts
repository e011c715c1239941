import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import type { ColumnarOptions } from '../columnar/selection.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { arrowFormat } from './format.ts';

const reader = new Reader(arrowFormat);

/** Checkpoints hold this export's name. */
export const readArrowFile = kernel(import.meta.url, reader.readPart);

export function arrowNode(files: unknown, options: ReaderOptions & ColumnarOptions): Node {
  return reader.node(readArrowFile, files, options);
}
