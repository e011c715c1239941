import { scalarSpec } from '../../tensor/spec.ts';
import { checkFileOptions, type FileOptions } from '../file-options.ts';
import { deferred } from '../reading/deferred.ts';
import type { Format } from '../reading/format.ts';

export const tfrecordFormat: Format<FileOptions, undefined> = {
  op: 'readTFRecords',
  known: [],
  check: checkFileOptions,
  spec: () => scalarSpec('bytes'),
  ...deferred(() => import('./parser.ts')),
};
