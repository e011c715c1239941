import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { LineParser, type LinePlace } from '../../src/io/lines/line-parser.ts';
import { summarize } from './helpers.ts';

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

/** Feeds `file` in blocks of the given sizes, and notes the place before and after each record. */
function parse(
  parser: LineParser,
  file: Buffer,
  sizes: readonly number[],
): { records: unknown[]; places: LinePlace[] } {
  const records: unknown[] = [];
  const places = [parser.place()];
  const takeAll = (): void => {
    for (let taken = parser.take(1); taken.length > 0; taken = parser.take(1)) {
      records.push(summarize(taken[0]));
      places.push(parser.place());
    }
  };
  for (let offset = places[0].offset, index = 0; offset < file.length; index += 1) {
    const size = sizes[index % sizes.length];
    parser.push(file.subarray(offset, offset + size));
    offset += size;
    takeAll();
  }
  parser.end();
  takeAll();
  return { records, places };
}

for (const [encoding, { mark, lineFeed, carriageReturn, others }] of Object.entries(ALPHABETS)) {
  test(`${encoding} agrees with the model in any blocks and from every place`, (t) => {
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
      const from = (place: LinePlace): LineParser =>
        new LineParser({ path: 'file', encoding, maxRecordBytes }, place);
      const records = model(file, encoding, maxRecordBytes);
      const { places } = parse(from({ offset: 0, line: 1 }), file, [file.length]);
      for (const [index, place] of places.entries()) {
        assert.deepEqual(parse(from(place), file, sizes), {
          records: records.slice(index),
          places: places.slice(index),
        });
      }
    });
    t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 200 }));
  });
}

test('a long line is refused before its end has come', (t) => {
  const options = { path: 'file', encoding: 'utf-8', maxRecordBytes: 10 };
  const parser = new LineParser(options, { offset: 0, line: 1 });
  parser.push(Buffer.from('ok\n12345678901'));
  t.deepEqual(parser.take(5).map(summarize), ['ok', { code: 'ERR_LIMIT', line: 2, offset: 3 }]);
});
