import { scalarSpec } from '../../tensor/spec.ts';
import { checkFileOptions, DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import type { Parser } from '../reading/deferred.ts';
import type { Format } from '../reading/format.ts';
import { scan } from '../reading/scan.ts';
import { byteOrderMarkLength, checkEncoding, codeUnitsOf } from './encoding.ts';
import { findLineEnds, settledLength } from './line-ends.ts';
import { parseLines, type LinePlace, type LineRules } from './parse.ts';
import { checkIsText, LONGEST_SIGNATURE_BYTES } from './signatures.ts';

export interface LineOptions extends FileOptions {
  /** An encoding that `TextDecoder` knows, or `'bytes'` for Buffers. The default is `'utf-8'`. */
  readonly encoding?: string | undefined;
}

export function lineRulesOf(options: LineOptions): LineRules {
  const { encoding = 'utf-8', maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } = options;
  return { encoding, maxRecordBytes };
}

export const linesParser: Parser<LineOptions, undefined, LinePlace> = {
  async open(contents, { encoding = 'utf-8' }) {
    const { bytes } = await contents.peek(0, LONGEST_SIGNATURE_BYTES);
    if (encoding !== 'bytes') checkIsText(bytes);
    return { layout: undefined, start: { offset: byteOrderMarkLength(bytes, encoding), line: 1 } };
  },

  read({ contents, options }, from, stop) {
    const rules = lineRulesOf(options);
    return scan(contents, from, stop, (bytes, span, isEnd) =>
      parseLines(bytes, span, isEnd, from, rules),
    );
  },

  async locate({ contents, options: { encoding = 'utf-8' } }, offset, stop) {
    const units = codeUnitsOf(encoding);
    // A line starts at `offset` if the code unit before it ends one.
    const start = (Math.ceil(offset / units.bytes) - 1) * units.bytes;
    const { bytes } = await contents.peek(start, stop - start + 2 * units.bytes);
    const [next] = findLineEnds(bytes.subarray(0, settledLength(bytes, units)), units, 1).nexts;
    return next === undefined ? undefined : { offset: start + next, line: 0 };
  },
};

export const linesFormat: Format<LineOptions, undefined, LinePlace> = {
  op: 'readLines',
  known: ['encoding'],
  check: ({ encoding = 'utf-8', ...options }) => ({
    encoding: checkEncoding(encoding),
    ...checkFileOptions(options),
  }),
  spec: ({ encoding }) => scalarSpec(encoding === 'bytes' ? 'bytes' : 'string'),
  ...linesParser,
};
