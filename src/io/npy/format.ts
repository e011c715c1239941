import { checkFileOptions, type FileOptions } from '../file-options.ts';
import { deferred } from '../reading/deferred.ts';
import type { Format } from '../reading/format.ts';
import type { ArrayLayout } from './header.ts';

export const npyFormat: Format<FileOptions, ArrayLayout> = {
  op: 'readNpy',
  known: [],
  check: checkFileOptions,
  spec: () => undefined,
  ...deferred(() => import('./parser.ts')),
};
