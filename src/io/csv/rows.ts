import { UNITS, type Block } from './block.ts';
import { Cells } from './cells.ts';
import { FieldScanner, INCOMPLETE } from './fields.ts';
import type { Layout } from './layout.ts';
import { labelOf, rowLimitOf, type CsvOptions } from './options.ts';
import { tooLong } from './oversized.ts';

const { CARRIAGE_RETURN, LINE_FEED, MINUS, NINE, SPACE, ZERO } = UNITS;

/** So many digits are exact in a double, as is their power of ten, so one division rounds correctly. */
const EXACT_DIGITS = 15;
/** 1, -1, 10, -10 and so on. */
const DIVISORS = Float64Array.from({ length: 2 * (EXACT_DIGITS + 1) }, (_, index) =>
  Number(`${index % 2 === 0 ? 1 : -1}e${index >> 1}`),
);

/** Bounds the memory for cells, however long the span. */
const MOST_CELLS = 256 * 1024;
const UNWANTED = -1;
const NOT_PLAIN = -1;

/** Goes over a block once, finding the wanted cells and the values of plain numbers. */
export class RowScanner {
  readonly cells: Cells;
  readonly offsets: number[] = [];
  readonly lines: number[] = [];
  /** The number of lines passed. */
  line = 0;
  readonly #block: Block;
  readonly #layout: Layout;
  readonly #options: CsvOptions;
  readonly #fields: FieldScanner;
  readonly #stop: number;
  /** For each field, the cell of its first row. */
  readonly #firstCells: Int32Array;
  /** For each field, and a 0 after the last. */
  readonly #isNumeric: Uint8Array;
  readonly #point: number;
  /** Three digits after the mark may be thousands, unless the file is known to use that mark. */
  readonly #doubtfulScale: number;
  readonly #rejected: number[] = [];
  #fieldCount = 0;
  /** The number of fields up to the last that is not empty. */
  #extent = 0;

  constructor(block: Block, layout: Layout, options: CsvOptions, stop: number) {
    const { columns, delimiter, decimal, width } = layout;
    this.#block = block;
    this.#layout = layout;
    this.#options = options;
    this.#fields = new FieldScanner(block, delimiter, options.quoting !== false);
    this.#stop = Math.min(Math.ceil(stop / block.unitBytes), block.units.length);
    this.#point = decimal === delimiter ? -1 : (decimal ?? '.').charCodeAt(0);
    this.#doubtfulScale = decimal === undefined ? 3 : -1;

    // A good row takes at least a unit for each field.
    const capacity = Math.ceil(Math.min(this.#stop, MOST_CELLS) / width);
    this.cells = new Cells(block, columns.length, capacity);
    this.#firstCells = new Int32Array(width).fill(UNWANTED);
    this.#isNumeric = new Uint8Array(width + 1);
    columns.forEach(({ field, isNumeric }, column) => {
      this.#firstCells[field] = column * capacity;
      this.#isNumeric[field] = Number(isNumeric);
    });
  }

  /** Takes rows up to the stop, or as many as are whole and have room. */
  scan(): void {
    const { cells } = this;
    const block = this.#block;
    const fields = this.#fields;
    const { width } = this.#layout;
    const limit = rowLimitOf(this.#options);
    // Bad rows alone need no cells, which spares them the cost of a wide table's columns.
    while (cells.end < this.#stop && (cells.rows < cells.capacity || this.isAllRejected)) {
      const start = cells.end;
      const end = this.#scanRow(start);
      if (end === INCOMPLETE) break;
      const offset = block.offsetOf(start);
      const reach = fields.reach > end ? block.endOfLine(fields.reach) : end;
      const isTooLong = block.offsetOf(reach) - offset > limit;
      const isUsual = this.#fieldCount === width && this.#extent > 0 && fields.fault === undefined;
      if (isUsual || isTooLong || !this.#isPassedOver(start, end)) {
        if (isTooLong) this.#reject(tooLong(limit), 'ERR_LIMIT');
        else if (!isUsual) this.#checkShape();
        // A good row that has no room is left to the next read.
        if (cells.rows >= cells.capacity && this.isAllRejected) break;
        this.offsets.push(offset);
        this.lines.push(this.line);
        cells.rows++;
      }
      this.line += fields.breaks + 1;
      cells.end = block.after(end);
    }
    if (!this.isAllRejected) for (const row of this.#rejected) cells.clearRow(row);
  }

  /** No row has the right shape, so the cells hold nothing of use. */
  get isAllRejected(): boolean {
    return this.#rejected.length === this.cells.rows;
  }

  /** Gives the position of the row's line end. */
  #scanRow(from: number): number {
    const { units } = this.#block;
    const { starts, ends, numbers, escaped, rows: row } = this.cells;
    const fields = this.#fields;
    const { delimiter } = fields;
    const firstCells = this.#firstCells;
    const isNumeric = this.#isNumeric;
    const { isSpaced } = this.#layout;
    let extent = 0;
    fields.beginRow();
    for (let field = 0, start = from; ; field++) {
      let end = NOT_PLAIN;
      if (field < isNumeric.length && isNumeric[field] === 1) {
        end = this.#scanNumbers(start, field);
      }
      if (end !== NOT_PLAIN) {
        extent = this.#fieldCount;
        field = extent - 1;
      } else {
        end = fields.scan(start, field);
        if (end < 0) return end;
        if (fields.end > fields.start) extent = field + 1;
        if (field < firstCells.length && firstCells[field] !== UNWANTED) {
          const cell = firstCells[field] + row;
          starts[cell] = fields.start;
          ends[cell] = fields.end;
          escaped[cell] = fields.hasDoubledQuotes ? 1 : 0;
          if (isNumeric[field] === 1) numbers[cell] = NaN;
        }
      }
      if (units[end] !== delimiter) {
        this.#fieldCount = field + 1;
        this.#extent = extent;
        return end;
      }
      start = isSpaced && units[end + 1] === SPACE ? end + 2 : end + 1;
    }
  }

  /**
   * Stores fields for as long as each is wanted as a number and is a short decimal one. It gives the
   * position after the last of them, and leaves in `#fieldCount` how far it came.
   */
  #scanNumbers(start: number, firstField: number): number {
    const { units } = this.#block;
    const { numbers, rows: row } = this.cells;
    const { delimiter, quote } = this.#fields;
    const firstCells = this.#firstCells;
    const isNumeric = this.#isNumeric;
    const point = this.#point;
    const doubtfulScale = this.#doubtfulScale;
    let field = firstField;
    let end = NOT_PLAIN;
    for (let at = start; isNumeric[field] === 1; at++) {
      let unit = units[at];
      while (unit === SPACE && delimiter !== SPACE) unit = units[++at];
      const isQuoted = unit === quote;
      if (isQuoted) unit = units[++at];
      // Signs come at random, so they are handled without a branch.
      const minus = ((unit ^ MINUS) - 1) >>> 31;
      const first = (at += minus);
      let value = 0;
      for (unit = units[at]; unit >= ZERO && unit <= NINE; unit = units[++at]) {
        value = value * 10 + (unit - ZERO);
      }
      let digits = at - first;
      let scale = 0;
      if (unit === point) {
        for (unit = units[++at]; unit >= ZERO && unit <= NINE; unit = units[++at]) {
          value = value * 10 + (unit - ZERO);
        }
        scale = at - first - digits - 1;
        digits += scale;
      }
      if (isQuoted) unit = unit === quote ? units[++at] : ZERO;
      if (unit !== delimiter && unit !== LINE_FEED && unit !== CARRIAGE_RETURN) break;
      if (digits === 0 || digits > EXACT_DIGITS || scale === doubtfulScale) break;
      numbers[firstCells[field++] + row] = value / DIVISORS[2 * scale + minus];
      end = at;
      if (unit !== delimiter) break;
    }
    this.#fieldCount = field;
    return end;
  }

  #isPassedOver(start: number, end: number): boolean {
    if (start === end) return true;
    if (this.#extent === 0) return this.#options.keepEmptyRows !== true;
    return (
      this.#fieldCount === 1 && /^[ \t]+$/.test(this.#block.units.toString('latin1', start, end))
    );
  }

  #checkShape(): void {
    const { fault, faultyField, breaks } = this.#fields;
    const { width, paddedWidth, columns, delimiter } = this.#layout;
    const count = this.#fieldCount;
    if (fault !== undefined) {
      const column = columns.find(({ field }) => field === faultyField);
      this.#reject(`${labelOf(this.#options, faultyField, column?.name)} ${fault}`);
    } else if (count < width || count > paddedWidth || this.#extent > width) {
      const span = breaks > 0 ? ` Its quotes run over ${breaks + 1} lines.` : '';
      const mark = width === 1 && delimiter === ',' ? ', decimal' : '';
      this.#reject(
        `the row has ${count} ${count === 1 ? 'field' : 'fields'}, but should have ${width}.${span} ` +
          `If other rows fail too, check delimiter (now ${JSON.stringify(delimiter)})${mark} and skipLines.`,
      );
    }
  }

  #reject(message: string, code?: 'ERR_LIMIT'): void {
    this.cells.fail(this.cells.rows, message, code);
    this.#rejected.push(this.cells.rows);
  }
}
