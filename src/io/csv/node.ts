import type { Node } from '../../graph/operator.ts';
import { kernel } from '../../kernels/kernel.ts';
import { Reader, type ReaderOptions } from '../reading/reader.ts';
import { csvFormat } from './format.ts';
import type { CsvOptions } from './options.ts';

const reader = new Reader(csvFormat);

/** Checkpoints hold this export's name. */
export const readCsvFile = kernel(import.meta.url, reader.readPart);

export function csvNode(files: unknown, options: ReaderOptions & CsvOptions): Node {
  return reader.node(readCsvFile, files, options);
}
