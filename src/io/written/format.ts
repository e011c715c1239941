import { invalidArgument } from '../../errors.ts';
import { checkFileOptions, type FileOptions } from '../file-options.ts';
import { deferred } from '../reading/deferred.ts';
import type { Format } from '../reading/format.ts';
import type { Layout } from './parser.ts';

export const writtenFormat: Format<FileOptions, Layout> = {
  op: 'load',
  known: [],
  check(options) {
    if (options.compression === undefined) return checkFileOptions(options);
    throw invalidArgument('There is no option "compression": the folder says how it was written.');
  },
  spec: () => undefined,
  ...deferred(() => import('./parser.ts')),
};
