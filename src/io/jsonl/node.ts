import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import type { LineOptions } from '../lines/format.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { jsonLinesFormat } from './format.ts';

const reader = new Reader(jsonLinesFormat);

/** Checkpoints hold this export's name. */
export const readJsonLinesFile = kernel(import.meta.url, reader.readPart);

export function jsonLinesNode(files: unknown, options: ReaderOptions & LineOptions): Node {
  return reader.node(readJsonLinesFile, files, options);
}
