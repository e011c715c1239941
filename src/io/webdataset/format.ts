import { checkFileOptions, DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import type { Format } from '../reading/format.ts';
import { Archive } from './archive.ts';
import { locateSample } from './locate.ts';
import { readSamples, type SamplePlace } from './samples.ts';

export const webDatasetFormat: Format<FileOptions, undefined, SamplePlace> = {
  op: 'readWebDataset',
  known: [],
  check: checkFileOptions,
  spec: () => undefined,
  open: () => Promise.resolve({ layout: undefined, start: { offset: 0 } }),
  read: ({ contents, options: { maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } }, from, stop) =>
    readSamples(new Archive(contents, stop), from, stop, maxRecordBytes),
  locate: ({ contents }, offset, stop) => locateSample(contents, offset, stop),
};
