import { Dataset } from '../dataset.ts';
import type { FixedLengthOptions } from '../io/fixed-length/format.ts';
import { fixedLengthNode } from '../io/fixed-length/node.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import type { Files } from './files.ts';

export interface ReadFixedLengthOptions extends ReaderOptions, FixedLengthOptions {}

/** Records of `recordBytes` each, between a header and a footer that are passed over. */
export function readFixedLength(files: Files, options: ReadFixedLengthOptions): Dataset<Buffer> {
  return Dataset.wrap(fixedLengthNode(files, options));
}
