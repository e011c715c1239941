import { Workspace } from '../../wasm.ts';
import type { Block } from './block.ts';

/** The exports of scan.wat, which documents them and their arguments. */
type Exports = Record<
  'findMarks' | 'splitRows' | 'readNumbers' | 'joinText' | 'toFloats' | 'toIntegers',
  (...args: number[]) => number
> &
  Record<'mark' | 'end', { value: number }>;

/** How fields are told apart. `quote` is -1 if quotes are plain text. */
export interface Dialect {
  readonly delimiter: number;
  readonly quote: number;
  readonly isSpaced: boolean;
}

export interface Extent {
  /** No row starts from here on. */
  readonly stop: number;
  /** The number of fields in a row, of those that are wanted, and of the rows that there is room for. */
  readonly width: number;
  readonly columns: number;
  readonly capacity: number;
}

/** 1, -1, 10, -10 and so on. */
const DIVISORS = Float64Array.from({ length: 32 }, (_, index) =>
  Number(`${index % 2 === 0 ? 1 : -1}e${index >> 1}`),
);

/** Marks are found this far past the stop, for the row that lies across it. */
const OVERHANG_UNITS = 4096;
/** They are found 64 units at a time. */
const SPARE_MARKS = 64;

const workspace = new Workspace<Exports>(new URL('./scan.wasm', import.meta.url));

/** The working memory of one read, which uses it without a pause and keeps no view of it. */
export class Scratch {
  /** For each cell: where its text lies, and 1 if that has doubled quotes. */
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  readonly escaped: Uint8Array;
  /** For each field: its cell in the first row, or -1 if it is not wanted. */
  readonly firstCells: Int32Array;
  /** For each row: where it starts. */
  readonly rowStarts: Int32Array;
  readonly #units: Uint8Array;
  readonly #dialect: Dialect;
  readonly #extent: Extent;
  readonly #exports: Exports;
  readonly #addresses: Record<'divisors' | 'numbers' | 'words' | 'text', number>;

  constructor({ units }: Block, dialect: Dialect, extent: Extent) {
    const { stop, width, columns, capacity } = extent;
    const cells = columns * capacity;
    const marked = Math.min(units.length, stop + OVERHANG_UNITS);
    const { exports, buffer, addresses } = workspace.layOut({
      divisors: DIVISORS.byteLength,
      firstCells: 4 * width,
      starts: 4 * cells,
      ends: 4 * cells,
      escaped: cells,
      rowStarts: 4 * stop,
      numbers: 8 * capacity,
      words: 4 * (capacity + 1),
      text: units.length,
      marks: 4 * (marked + SPARE_MARKS),
      units: units.length,
    });
    this.#units = new Uint8Array(buffer, addresses.units, units.length);
    this.starts = new Int32Array(buffer, addresses.starts, cells);
    this.ends = new Int32Array(buffer, addresses.ends, cells);
    this.escaped = new Uint8Array(buffer, addresses.escaped, cells);
    this.firstCells = new Int32Array(buffer, addresses.firstCells, width).fill(-1);
    this.rowStarts = new Int32Array(buffer, addresses.rowStarts, stop);
    this.#dialect = dialect;
    this.#extent = extent;
    this.#exports = exports;
    this.#addresses = addresses;
    this.#units.set(units);
    new Float64Array(buffer, addresses.divisors, DIVISORS.length).set(DIVISORS);
    this.#findMarks(marked, new Int32Array(buffer, addresses.marks));
  }

  /** Takes plain rows of up to `longest` units, the first as row `row`. Gives the next row and its start. */
  splitRows(from: number, row: number, longest: number): { row: number; start: number } {
    const { delimiter, quote, isSpaced } = this.#dialect;
    const { stop, width, capacity } = this.#extent;
    const next = this.#exports.splitRows(
      this.#units.byteOffset,
      from,
      stop,
      Math.min(longest, this.#units.length),
      row,
      capacity,
      this.firstCells.byteOffset,
      width,
      delimiter,
      quote,
      Number(isSpaced),
      this.starts.byteOffset,
      this.ends.byteOffset,
      this.escaped.byteOffset,
      this.rowStarts.byteOffset,
    );
    return { row: next, start: this.#exports.end.value };
  }

  /** The values of some cells, with NaN for each that is not a plain number, and how many those are. */
  readNumbers(
    first: number,
    count: number,
    { point, doubtfulScale }: { point: number; doubtfulScale: number },
  ): { numbers: Float64Array; unread: number } {
    const { divisors, numbers } = this.#addresses;
    const unread = this.#exports.readNumbers(
      this.#units.byteOffset,
      this.starts.byteOffset + 4 * first,
      this.ends.byteOffset + 4 * first,
      count,
      point,
      doubtfulScale,
      divisors,
      numbers,
    );
    return { numbers: new Float64Array(this.#units.buffer, numbers, count), unread };
  }

  /** The numbers that were read last. `set` would convert them several times slower. */
  toFloats(count: number): Float32Array {
    const { numbers, words } = this.#addresses;
    this.#exports.toFloats(numbers, count, words);
    return new Float32Array(this.#units.buffer, words, count);
  }

  /** The same, or undefined unless all of them fit. */
  toIntegers(count: number): Int32Array | undefined {
    const { numbers, words } = this.#addresses;
    const allFit = this.#exports.toIntegers(numbers, count, words) === 1;
    return allFit ? new Int32Array(this.#units.buffer, words, count) : undefined;
  }

  /** The bytes of some cells end to end, with doubled quotes made single. `cuts` starts at 0. */
  joinText(first: number, count: number): { bytes: Buffer; cuts: Int32Array } {
    const { buffer, byteOffset } = this.#units;
    const { text, words } = this.#addresses;
    this.#exports.joinText(
      byteOffset,
      this.starts.byteOffset + 4 * first,
      this.ends.byteOffset + 4 * first,
      this.escaped.byteOffset + first,
      count,
      text,
      words,
    );
    const cuts = new Int32Array(buffer, words, count + 1);
    return { bytes: Buffer.from(buffer, text, cuts[count]), cuts };
  }

  #findMarks(length: number, marks: Int32Array): void {
    const { delimiter, quote } = this.#dialect;
    const [text, out] = [this.#units.byteOffset, marks.byteOffset];
    let count = this.#exports.findMarks(
      text,
      length,
      delimiter,
      quote < 0 ? delimiter : quote,
      out,
    );
    while (count > 0 && marks[count - 1] >= length) count--;
    marks[count] = -1;
    this.#exports.mark.value = out;
  }
}
