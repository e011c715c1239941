import { DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import type { Parser } from '../reading/deferred.ts';
import { Archive } from './archive.ts';
import { locateSample } from './locate.ts';
import { readSamples, type SamplePlace } from './samples.ts';

export const parser: Parser<FileOptions, undefined, SamplePlace> = {
  open: () => Promise.resolve({ layout: undefined, start: { offset: 0 } }),
  read: ({ contents, options: { maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } }, from, stop) =>
    readSamples(new Archive(contents, stop), from, stop, maxRecordBytes),
  locate: ({ contents }, offset, stop) => locateSample(contents, offset, stop),
};
