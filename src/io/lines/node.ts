import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { linesFormat, type LineOptions } from './format.ts';

const reader = new Reader(linesFormat);

/** Checkpoints hold this export's name. */
export const openLineFile = kernel(import.meta.url, reader.readPart);

export function linesNode(files: unknown, options: ReaderOptions & LineOptions): Node {
  return reader.node(openLineFile, files, options);
}
