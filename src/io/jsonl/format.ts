import { invalidArgument } from '../../errors.ts';
import { linesFormat, type LineOptions } from '../lines/format.ts';
import type { LinePlace } from '../lines/parse.ts';
import { deferred } from '../reading/deferred.ts';
import type { Format } from '../reading/format.ts';

export const jsonLinesFormat: Format<LineOptions, undefined, LinePlace> = {
  ...linesFormat,
  op: 'readJsonLines',
  check(options) {
    if (options.encoding !== 'bytes') return linesFormat.check(options);
    throw invalidArgument("JSON is text, so encoding cannot be 'bytes'. readLines() gives bytes.");
  },
  spec: () => undefined,
  ...deferred(() => import('./parser.ts')),
};
