import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { fixedLengthFormat, type FixedLengthOptions } from './format.ts';

const reader = new Reader(fixedLengthFormat);

/** Checkpoints hold this export's name. */
export const readFixedLengthFile = kernel(import.meta.url, reader.readPart);

export function fixedLengthNode(files: unknown, options: ReaderOptions & FixedLengthOptions): Node {
  return reader.node(readFixedLengthFile, files, options);
}
