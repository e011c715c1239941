import { valueColumn } from '../../tensor/table/column.ts';
import { codeUnitsOf } from '../lines/encoding.ts';
import type { OpenFile, Place, Records } from '../reading/format.ts';
import { isLineEnd, UNITS, unitsOf } from './block.ts';
import type { Layout } from './layout.ts';
import type { CsvOptions } from './options.ts';

export interface CsvPlace extends Place {
  /** The place is one byte into a row that has failed for its length, and whose end is not yet known. */
  readonly isOversized?: boolean;
}

const { CARRIAGE_RETURN, LINE_FEED, QUOTE, SPACE } = UNITS;
const WINDOW_BYTES = 1024 * 1024;

export function tooLong(limit: number): string {
  return (
    `the row is longer than ${limit} bytes. ` +
    'Look for a quote that is never closed, or raise maxRecordBytes.'
  );
}

/** Fails the row at `from` at once. Finding its end may take long, and is left to the next read. */
export function refuseRow(from: CsvPlace, limit: number): Records<CsvPlace> {
  return {
    column: valueColumn([undefined]),
    problems: [{ row: 0, code: 'ERR_LIMIT', message: tooLong(limit) }],
    offsets: Int32Array.of(0),
    lines: Int32Array.of(0),
    next: { ...from, offset: from.offset + 1, isOversized: true },
  };
}

/** Passes over a refused row in bounded memory. */
export async function skipRow(
  { contents, options, layout }: OpenFile<CsvOptions, Layout>,
  from: CsvPlace,
): Promise<Records<CsvPlace>> {
  const { encoding = 'utf-8' } = options;
  const unitBytes = codeUnitsOf(encoding).bytes;
  const walker = new RowWalker(layout.delimiter.charCodeAt(0), options.quoting !== false);
  const start = from.offset - 1;
  for (;;) {
    const offset = start + walker.position * unitBytes;
    const { bytes, isEnd, damage } = await contents.peek(offset, WINDOW_BYTES);
    const isDone = walker.walk(unitsOf(bytes, encoding), isEnd);
    const reached = start + walker.position * unitBytes;
    if (isDone) {
      const next = {
        offset: Math.min(reached, offset + bytes.length),
        line: from.line! + walker.breaks + 1,
      };
      return { column: valueColumn([]), next };
    }
    if (damage !== undefined && reached >= offset) throw damage.error;
  }
}

type State = 'start' | 'plain' | 'quoted' | 'closed' | 'padded' | 'return';

/** Ends a row where `FieldScanner` would, but needs only a piece of it at a time. */
class RowWalker {
  /** In units from the row's start. It goes back when a quote turns out to be unclosed. */
  position = 0;
  breaks = 0;
  readonly #delimiter: number;
  readonly #isQuoting: boolean;
  #state: State = 'start';
  #previous = 0;
  #opening = { position: 0, breaks: 0 };

  constructor(delimiter: number, isQuoting: boolean) {
    this.#delimiter = delimiter;
    this.#isQuoting = isQuoting;
  }

  /** Takes the units from `position` on, and tells whether that is now the next row's start. */
  walk(units: Buffer, isEnd: boolean): boolean {
    const first = this.position;
    while (this.position >= first) {
      if (this.position < first + units.length) {
        if (this.#step(units[this.position++ - first])) return true;
      } else if (isEnd && this.#state === 'quoted') this.#takeAsPlain();
      else return isEnd;
    }
    return false;
  }

  #step(unit: number): boolean {
    const state = this.#state;
    if (state === 'return') {
      if (unit !== LINE_FEED) this.position--;
      return true;
    }
    if (state === 'quoted') {
      const isPair = unit === LINE_FEED && this.#previous === CARRIAGE_RETURN;
      if (unit === QUOTE) this.#state = 'closed';
      else if (isLineEnd(unit) && !isPair) this.breaks++;
    } else if (unit === LINE_FEED) return true;
    else if (unit === CARRIAGE_RETURN) this.#state = 'return';
    else if (unit === this.#delimiter) this.#state = 'start';
    else if (state === 'start') {
      if (unit === QUOTE && this.#isQuoting) {
        this.#opening = { position: this.position, breaks: this.breaks };
        this.#state = 'quoted';
      } else if (unit !== SPACE) this.#state = 'plain';
    } else if (state !== 'plain') {
      if (unit === SPACE) this.#state = 'padded';
      else if (unit === QUOTE && state === 'closed') this.#state = 'quoted';
      else this.#takeAsPlain();
    }
    this.#previous = unit;
    return false;
  }

  #takeAsPlain(): void {
    this.position = this.#opening.position;
    this.breaks = this.#opening.breaks;
    this.#state = 'plain';
  }
}
