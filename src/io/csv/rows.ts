import { UNITS, type Block } from './block.ts';
import { Cells } from './cells.ts';
import { FieldScanner, INCOMPLETE } from './fields.ts';
import type { Layout } from './layout.ts';
import { labelOf, rowLimitOf, type CsvOptions } from './options.ts';
import { tooLong } from './oversized.ts';

const { SPACE } = UNITS;

/** Bounds the memory for cells, however long the span. */
const MOST_CELLS = 256 * 1024;

/** Goes over a block once, finding the wanted cells. */
export class RowScanner {
  readonly cells: Cells;
  /** The number of lines passed. */
  line = 0;
  readonly #block: Block;
  readonly #layout: Layout;
  readonly #options: CsvOptions;
  readonly #fields: FieldScanner;
  readonly #stop: number;
  /** Pairs of a row, and the lines before it on which no row starts. */
  readonly #extraLines: number[] = [];
  readonly #rejected: number[] = [];
  #fieldCount = 0;
  /** The number of fields up to the last that is not empty. */
  #extent = 0;

  constructor(block: Block, layout: Layout, options: CsvOptions, stop: number) {
    const { columns, delimiter, width, isSpaced } = layout;
    this.#block = block;
    this.#layout = layout;
    this.#options = options;
    this.#fields = new FieldScanner(block, delimiter, options.quoting !== false);
    this.#stop = Math.min(Math.ceil(stop / block.unitBytes), block.units.length);
    // A good row takes at least a unit for each field.
    const capacity = Math.ceil(Math.min(this.#stop, MOST_CELLS) / width);
    const dialect = { delimiter: this.#fields.delimiter, quote: this.#fields.quote, isSpaced };
    this.cells = new Cells(block, dialect, {
      stop: this.#stop,
      width,
      columns: columns.length,
      capacity,
    });
    const { firstCells } = this.cells.scratch;
    columns.forEach(({ field }, column) => (firstCells[field] = column * capacity));
  }

  /** Where each row starts, in bytes. */
  offsets(): Int32Array {
    const starts = this.cells.scratch.rowStarts.slice(0, this.cells.rows);
    return this.#block.unitBytes === 1 ? starts : starts.map((at) => this.#block.offsetOf(at));
  }

  /** The line that each row starts on. */
  lines(): Int32Array {
    const lines = new Int32Array(this.cells.rows);
    for (let row = 0, extra = 0, next = 0; row < lines.length; row++) {
      for (; next < this.#extraLines.length && this.#extraLines[next] === row; next += 2) {
        extra += this.#extraLines[next + 1];
      }
      lines[row] = row + extra;
    }
    return lines;
  }

  /** Takes rows up to the stop, or as many as are whole and have room. */
  scan(): void {
    const { cells } = this;
    const limit = rowLimitOf(this.#options);
    // Bad rows alone need no cells, which spares them the cost of a wide table's columns.
    while (cells.end < this.#stop && (cells.rows < cells.capacity || this.isAllRejected)) {
      if (!this.#takePlainRows(limit) && !this.#takeRow(limit)) break;
    }
    if (!this.isAllRejected) for (const row of this.#rejected) cells.clearRow(row);
  }

  /** No row has the right shape, so the cells hold nothing of use. */
  get isAllRejected(): boolean {
    return this.#rejected.length === this.cells.rows;
  }

  /** Says whether there were any. */
  #takePlainRows(limit: number): boolean {
    const { cells } = this;
    const { row, start } = cells.scratch.splitRows(
      cells.end,
      cells.rows,
      limit / this.#block.unitBytes,
    );
    const count = row - cells.rows;
    this.line += count;
    cells.rows = row;
    cells.end = start;
    return count > 0;
  }

  /** Takes a row of any kind, or passes over it. Says whether it could. */
  #takeRow(limit: number): boolean {
    const { cells } = this;
    const block = this.#block;
    const fields = this.#fields;
    const start = cells.end;
    const end = this.#scanRow(start);
    if (end === INCOMPLETE) return false;
    const reach = fields.reach > end ? block.endOfLine(fields.reach) : end;
    const isTooLong = block.offsetOf(reach) - block.offsetOf(start) > limit;
    const isUsual =
      this.#fieldCount === this.#layout.width && this.#extent > 0 && fields.fault === undefined;
    const isRow = isUsual || isTooLong || !this.#isPassedOver(start, end);
    if (isRow) {
      if (isTooLong) this.#reject(tooLong(limit), 'ERR_LIMIT');
      else if (!isUsual) this.#checkShape();
      // A good row that has no room is left to the next read.
      if (cells.rows >= cells.capacity && this.isAllRejected) return false;
      cells.scratch.rowStarts[cells.rows++] = start;
    }
    const extraLines = isRow ? fields.breaks : fields.breaks + 1;
    if (extraLines > 0) this.#extraLines.push(cells.rows, extraLines);
    this.line += fields.breaks + 1;
    cells.end = block.after(end);
    return true;
  }

  /** Gives the position of the row's line end. */
  #scanRow(from: number): number {
    const { units } = this.#block;
    const { starts, ends, escaped, rows: row } = this.cells;
    const fields = this.#fields;
    const { delimiter } = fields;
    const { firstCells } = this.cells.scratch;
    const { isSpaced } = this.#layout;
    let extent = 0;
    fields.beginRow();
    for (let field = 0, start = from; ; field++) {
      const end = fields.scan(start, field);
      if (end < 0) return end;
      if (fields.end > fields.start) extent = field + 1;
      if (field < firstCells.length && firstCells[field] >= 0) {
        const cell = firstCells[field] + row;
        starts[cell] = fields.start;
        ends[cell] = fields.end;
        escaped[cell] = fields.hasDoubledQuotes ? 1 : 0;
      }
      if (units[end] !== delimiter) {
        this.#fieldCount = field + 1;
        this.#extent = extent;
        return end;
      }
      start = isSpaced && units[end + 1] === SPACE ? end + 2 : end + 1;
    }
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
