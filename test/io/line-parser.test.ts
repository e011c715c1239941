import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { linesFormat } from '../../src/io/lines/format.ts';
import { parseLines, type LinePlace, type LineRules } from '../../src/io/lines/parse.ts';
import { valueAt } from '../../src/tensor/table/column.ts';
import { createFile, readThrough, summarize } from './helpers.ts';

interface Alphabet {
  readonly mark: string;
  readonly lineFeed: string;
  readonly carriageReturn: string;
  /** In hexadecimal. Some are invalid, and some hold the bytes of a line end without being one. */
  readonly others: readonly string[];
}

const UTF8: Alphabet = {
  mark: 'efbbbf',
  lineFeed: '0a',
  carriageReturn: '0d',
  others: ['61', '62', '00', 'c3a9', 'e280a8', 'f09f8c8a', 'efbbbf', 'e9'],
};

const ALPHABETS: Readonly<Record<string, Alphabet>> = {
  'utf-8': UTF8,
  bytes: UTF8,
  'windows-1252': { ...UTF8, mark: '', others: ['61', '80', '85', 'e9'] },
  shift_jis: { ...UTF8, mark: '', others: ['61', '9085', '835c', 'b1', '81'] },
  'utf-16le': {
    mark: 'fffe',
    lineFeed: '0a00',
    carriageReturn: '0d00',
    others: ['6100', '000a', '0a0d', '0001', '3cd80adf', 'fffe', '3cd8'],
  },
  'utf-16be': {
    mark: 'feff',
    lineFeed: '000a',
    carriageReturn: '000d',
    others: ['0061', '0a00', '0d0a', '0100', 'd83cdf0a', 'feff', 'd83c'],
  },
};

/** Splits a whole file one code unit at a time. */
function model(file: Buffer, encoding: string, limit: number): unknown[] {
  const { mark, lineFeed, carriageReturn } = ALPHABETS[encoding];
  const width = lineFeed.length / 2;
  const unitAt = (offset: number): string => file.toString('hex', offset, offset + width);
  const records: unknown[] = [];
  let start = file.toString('hex').startsWith(mark) ? mark.length / 2 : 0;
  while (start < file.length) {
    let stop = start;
    while (stop < file.length && ![lineFeed, carriageReturn].includes(unitAt(stop))) stop += width;
    const bytes = file.subarray(start, stop);
    const source = { line: records.length + 1, offset: start };
    if (bytes.length > limit) records.push({ code: 'ERR_LIMIT', ...source });
    else records.push(decode(bytes, encoding) ?? { code: 'ERR_DATA_LOSS', ...source });
    const isPair = unitAt(stop) === carriageReturn && unitAt(stop + width) === lineFeed;
    start = stop + (isPair ? 2 * width : width);
  }
  return records;
}

function decode(bytes: Buffer, encoding: string): string | Buffer | undefined {
  if (encoding === 'bytes') return bytes;
  try {
    const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}

/** Shows the parser `file` in windows of the given sizes, each made larger until it gives something. */
function parse(file: Buffer, start: number, sizes: readonly number[], rules: LineRules) {
  const records: unknown[] = [];
  let place: LinePlace = { offset: start, line: 1 };
  for (let turn = 0, extra = 0; place.offset < file.length;) {
    const size = sizes[turn % sizes.length];
    const end = Math.min(file.length, place.offset + size + extra++);
    const window = file.subarray(place.offset, end);
    const parsed = parseLines(window, size, end === file.length, place, rules);
    if (parsed === undefined) continue;
    const { column, problems, lines, offsets } = parsed;
    for (let row = 0; row < column.length; row++) {
      const code = problems?.find((problem) => problem.row === row)?.code;
      const source = { line: place.line + lines![row], offset: place.offset + offsets![row] };
      records.push(code ? { code, ...source } : valueAt(column, row));
    }
    [place, turn, extra] = [parsed.next, turn + 1, 0];
  }
  return records;
}

for (const [encoding, { mark, lineFeed, carriageReturn, others }] of Object.entries(ALPHABETS)) {
  test(`${encoding} agrees with the model in any windows, and split anywhere`, async (t) => {
    const files = fc
      .tuple(
        fc.constantFrom('', mark),
        fc.array(fc.constantFrom(lineFeed, lineFeed, carriageReturn, ...others), {
          maxLength: 40,
          size: 'max',
        }),
        fc.constantFrom('', '', '', '61'),
      )
      .map(([start, middle, end]) => Buffer.from(start + middle.join('') + end, 'hex'));
    const blockSizes = fc.array(fc.constantFrom(1, 2, 3, 5, 16, 1000), { minLength: 1 });
    const limits = fc.constantFrom(1, 4, 9, Infinity, Infinity);

    const property = fc.property(files, blockSizes, limits, (file, sizes, maxRecordBytes) => {
      const start = file.toString('hex').startsWith(mark) ? mark.length / 2 : 0;
      const records = parse(file, start, sizes, { encoding, maxRecordBytes });
      assert.deepEqual(records, model(file, encoding, maxRecordBytes));
    });
    t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 200 }));

    const file = Buffer.concat(fc.sample(files, { seed: 2, numRuns: 4 }));
    const path = createFile(t, 'a.txt', file);
    const records = await readThrough(linesFormat, path, { encoding }, { span: 3, isSplit: true });
    t.deepEqual(records.map(summarize), model(file, encoding, Infinity));
  });
}
