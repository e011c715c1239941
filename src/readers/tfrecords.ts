import { Dataset } from '../dataset.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import { tfrecordsNode } from '../io/tfrecord/node.ts';
import type { Files } from './files.ts';

export interface ReadTFRecordsOptions extends ReaderOptions {}

/** The records of TFRecord files, with their checksums verified. */
export function readTFRecords(files: Files, options: ReadTFRecordsOptions = {}): Dataset<Buffer> {
  return Dataset.wrap(tfrecordsNode(files, options));
}
