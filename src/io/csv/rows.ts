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
  readonly offsets: Int32Array;
  readonly lines: Int32Array;
  /** The number of lines passed. */
  line = 0;
  readonly #block: Block;
  readonly #layout: Layout;
  readonly #options: CsvOptions;
  readonly #fields: FieldScanner;
  readonly #stop: number;
  /** For each field, the cell of its first row. */
  readonly #firstCells: Int32Array;
  readonly #isNumeric: Uint8Array;
  readonly #point: number;
  /** Three digits after the mark may be thousands, unless the file is known to use that mark. */
  readonly #doubtfulScale: number;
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
    this.offsets = new Int32Array(capacity);
    this.lines = new Int32Array(capacity);
    this.#firstCells = new Int32Array(width).fill(UNWANTED);
    this.#isNumeric = new Uint8Array(width);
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
    while (cells.end < this.#stop && cells.rows < cells.capacity) {
      const start = cells.end;
      const end = this.#scanRow(start);
      if (end === INCOMPLETE) return;
      const offset = block.offsetOf(start);
      const reach = fields.reach > end ? block.endOfLine(fields.reach) : end;
      const isTooLong = block.offsetOf(reach) - offset > limit;
      const isUsual = this.#fieldCount === width && this.#extent > 0 && fields.fault === undefined;
      if (isUsual || isTooLong || !this.#isPassedOver(start, end)) {
        if (isTooLong) this.#reject(tooLong(limit), 'ERR_LIMIT');
        else if (!isUsual) this.#checkShape();
        this.offsets[cells.rows] = offset;
        this.lines[cells.rows++] = this.line;
      }
      this.line += fields.breaks + 1;
      cells.end = block.after(end);
    }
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
      const firstCell = field < firstCells.length ? firstCells[field] : UNWANTED;
      const cell = firstCell + row;
      const isNumber = firstCell !== UNWANTED && isNumeric[field] === 1;
      let end = isNumber ? this.#scanNumber(units, start, numbers, cell) : NOT_PLAIN;
      if (end !== NOT_PLAIN) extent = field + 1;
      else {
        end = fields.scan(start, field);
        if (end < 0) return end;
        if (fields.end > fields.start) extent = field + 1;
        if (firstCell !== UNWANTED) {
          starts[cell] = fields.start;
          ends[cell] = fields.end;
          escaped[cell] = fields.hasDoubledQuotes ? 1 : 0;
          if (isNumber) numbers[cell] = NaN;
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

  /** Stores a field that is a short decimal number and nothing else, and gives the position after it. */
  #scanNumber(units: Buffer, start: number, numbers: Float64Array, cell: number): number {
    const { delimiter, quote } = this.#fields;
    let at = start;
    let unit = units[at];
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
    if (unit === this.#point) {
      for (unit = units[++at]; unit >= ZERO && unit <= NINE; unit = units[++at]) {
        value = value * 10 + (unit - ZERO);
      }
      scale = at - first - digits - 1;
      digits += scale;
    }
    if (isQuoted) unit = unit === quote ? units[++at] : ZERO;
    if (unit !== delimiter && unit !== LINE_FEED && unit !== CARRIAGE_RETURN) return NOT_PLAIN;
    if (digits === 0 || digits > EXACT_DIGITS || scale === this.#doubtfulScale) return NOT_PLAIN;
    numbers[cell] = value / DIVISORS[2 * scale + minus];
    return at;
  }

  #isPassedOver(start: number, end: number): boolean {
    if (start === end) return true;
    if (this.#extent === 0) return this.#options.keepEmptyRows !== true;
    return this.#fieldCount === 1 && /^[ \t]+$/.test(this.#block.units.toString('latin1', start, end));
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
      this.#reject(
        `the row has ${count} ${count === 1 ? 'field' : 'fields'}, but should have ${width}.${span} ` +
          `If other rows fail too, check delimiter (now ${JSON.stringify(delimiter)}) and skipLines.`,
      );
    }
  }

  #reject(message: string, code?: 'ERR_LIMIT'): void {
    const { cells } = this;
    cells.fail(cells.rows, message, code);
    for (let column = 0; column < this.#layout.columns.length; column++) {
      cells.clear(column * cells.capacity + cells.rows);
    }
  }
}
