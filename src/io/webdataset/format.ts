import { checkFileOptions, type FileOptions } from '../file-options.ts';
import { deferred } from '../reading/deferred.ts';
import type { Format } from '../reading/format.ts';
import type { SamplePlace } from './samples.ts';

export const webDatasetFormat: Format<FileOptions, undefined, SamplePlace> = {
  op: 'readWebDataset',
  known: [],
  check: checkFileOptions,
  spec: () => undefined,
  ...deferred(() => import('./parser.ts')),
};
