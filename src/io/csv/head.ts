import { MillraceError } from '../../errors.ts';
import { byteOrderMarkLength } from '../lines/encoding.ts';
import { checkIsText } from '../lines/signatures.ts';
import type { Contents } from '../reading/contents.ts';
import { Block, UNITS } from './block.ts';
import { FieldScanner, INCOMPLETE } from './fields.ts';
import { isDelimiter, type CsvOptions } from './options.ts';

export const MAX_COLUMNS = 100_000;
const FIRST_HEAD_BYTES = 64 * 1024;
const MAX_HEAD_BYTES = 16 * 1024 * 1024;
const MOST_ROWS = 100;
/** Enough for a title, a header and some data. */
const FEWEST_ROWS = 5;

const DELIMITERS = [',', ';', '\t', '|'];

/** The start of a line. */
export interface Point {
  readonly offset: number;
  readonly line: number;
}

/** A row that is not empty. */
export interface HeadRow {
  readonly start: Point;
  readonly next: Point;
  /** Without padding. There is at most one more than `MAX_COLUMNS`. */
  readonly cells: readonly string[];
  /** The number of cells up to the last that is not empty. */
  readonly extent: number;
  readonly bytes: number;
  readonly fault: string | undefined;
  readonly isValidText: boolean;
  /** A space follows every delimiter between its cells. */
  readonly isSpaced: boolean;
  /** An empty line or row comes just before it. */
  readonly isSetApart: boolean;
}

/** The first rows as one delimiter splits them. */
export interface Sample {
  readonly delimiter: string;
  readonly rows: readonly HeadRow[];
}

export interface Head {
  /** After any byte order mark, `sep=` line and skipped lines. */
  readonly start: Point;
  /** One for each delimiter that the file may have, the likeliest first. */
  readonly samples: readonly Sample[];
  /** The width to go by if all rows are empty. */
  readonly firstLength: number;
}

/** Depends only on the file and the options, so every reader of a file sees the same head. */
export async function readHead(contents: Contents, options: CsvOptions): Promise<Head> {
  const { encoding = 'utf-8' } = options;
  for (let length = FIRST_HEAD_BYTES; ; length *= 4) {
    const { bytes, isEnd, damage } = await contents.peek(0, length);
    checkIsText(bytes);
    const mark = byteOrderMarkLength(bytes, encoding);
    const block = new Block(bytes.subarray(mark), encoding, isEnd);
    const head = new HeadReader(block, mark, options).read(contents.path);
    const count = head.samples[0].rows.length;
    if (isEnd || count >= FEWEST_ROWS) return head;
    if (damage === undefined && length < MAX_HEAD_BYTES) continue;
    if (count > 0 || (damage === undefined && needsNoRows(options, head))) return head;
    if (damage !== undefined) throw damage.error;
    throw new MillraceError(
      'ERR_LIMIT',
      `its first row does not end within ${MAX_HEAD_BYTES} bytes of the start. ` +
        'Look for a quote that is never closed, and check skipLines.',
    );
  }
}

function needsNoRows({ header, columns, skipLines = 0 }: CsvOptions, head: Head): boolean {
  return header === false && columns !== undefined && head.start.line > skipLines;
}

class HeadReader {
  readonly #block: Block;
  readonly #markBytes: number;
  readonly #options: CsvOptions;

  constructor(block: Block, markBytes: number, options: CsvOptions) {
    this.#block = block;
    this.#markBytes = markBytes;
    this.#options = options;
  }

  read(path: string): Head {
    const block = this.#block;
    const declared = this.#declaredDelimiter();
    const skipped = Math.max(this.#options.skipLines ?? 0, declared === undefined ? 0 : 1);
    let at = 0;
    let line = 1;
    for (; line <= skipped && at < block.units.length; line++)
      at = block.after(block.endOfLine(at));

    const known = this.#options.delimiter ?? declared;
    const delimiters = known === undefined ? this.#possibleDelimiters(path) : [known];
    const samples = delimiters.map((delimiter) => this.#sample(delimiter, at, line));
    const fields = new FieldScanner(block, delimiters[0], true);
    const first = at < block.units.length ? this.#split(fields, at) : undefined;
    return { start: this.#point(at, line), samples, firstLength: first?.cells.length ?? 1 };
  }

  /** Excel's first line, which a spreadsheet may have quoted or padded to the table's width. */
  #declaredDelimiter(): string | undefined {
    const start = this.#block.units.toString('latin1', 0, 1024);
    const delimiter = /^("?)sep=(.)\1[,;\t| ]*[\r\n]/i.exec(start)?.[2];
    return delimiter !== undefined && isDelimiter(delimiter) ? delimiter : undefined;
  }

  #possibleDelimiters(path: string): string[] {
    const usual = isTabSeparated(path) ? '\t' : this.#options.decimal === ',' ? ';' : ',';
    const others = DELIMITERS.filter((mark) => mark !== usual && this.#block.units.includes(mark));
    return [usual, ...others];
  }

  #point(at: number, line: number): Point {
    return { offset: this.#markBytes + this.#block.offsetOf(at), line };
  }

  #sample(delimiter: string, from: number, firstLine: number): Sample {
    const block = this.#block;
    const fields = new FieldScanner(block, delimiter, this.#options.quoting !== false);
    const rows: HeadRow[] = [];
    let isSetApart = false;
    for (let at = from, line = firstLine; at < block.units.length && rows.length < MOST_ROWS;) {
      const row = this.#split(fields, at);
      if (row === undefined) break;
      const { end, ...contents } = row;
      const start = this.#point(at, line);
      const bytes = block.offsetOf(end) - block.offsetOf(at);
      at = block.after(end);
      line += fields.breaks + 1;
      if (row.extent > 0) {
        rows.push({ ...contents, start, next: this.#point(at, line), bytes, isSetApart });
      }
      isSetApart = row.extent === 0;
    }
    return { delimiter, rows };
  }

  #split(fields: FieldScanner, from: number) {
    const { units } = this.#block;
    const cells: string[] = [];
    let isValidText = true;
    let firstUnspaced = Infinity;
    let end = from - 1;
    fields.beginRow();
    do {
      if (cells.length > 0 && units[end + 1] !== UNITS.SPACE) {
        firstUnspaced = Math.min(firstUnspaced, cells.length);
      }
      end = fields.scan(end + 1, cells.length);
      if (end === INCOMPLETE) return undefined;
      if (cells.length > MAX_COLUMNS) continue;
      const text = fields.end > fields.start ? this.#block.decode(fields.start, fields.end) : '';
      isValidText &&= text !== undefined;
      cells.push(
        (fields.hasDoubledQuotes ? text?.replaceAll('""', '"') : text)?.trim() ?? '\uFFFD',
      );
    } while (units[end] === fields.delimiter);
    const extent = cells.findLastIndex((cell) => cell !== '') + 1;
    const isSpaced = extent > 1 && firstUnspaced >= extent;
    const fault = fields.fault && `field ${fields.faultyField + 1} of the header ${fields.fault}`;
    return { cells, extent, isValidText, isSpaced, fault, end };
  }
}

export function isTabSeparated(path: string): boolean {
  return /\.(tsv|tab)(\.\w+)?$/i.test(path);
}
