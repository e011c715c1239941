import { firstAbove } from '../../search.ts';
import { Row, type Table } from './row.ts';

const BRAND = Symbol.for('millrace.rowList');

const WEIGHED_RUNS = 16;

/** Rows with no object for each, as runs of neighbours. */
export class RowList {
  readonly length: number;
  /** For each run: its table, its first row there, and where in this list it ends. */
  readonly tables: readonly Table[];
  readonly starts: readonly number[];
  readonly cuts: readonly number[];

  constructor(tables: Table[] = [], starts: number[] = [], cuts: number[] = []) {
    this.length = cuts.length > 0 ? cuts[cuts.length - 1] : 0;
    this.tables = tables;
    this.starts = starts;
    this.cuts = cuts;
  }

  static of(table: Table, start: number, count: number): RowList {
    return new RowList([table], [start | 0], [count | 0]);
  }

  static join(lists: readonly RowList[]): RowList {
    if (lists.length === 1) return lists[0];
    const count = lists.reduce((sum, { cuts }) => sum + cuts.length, 0);
    const [tables, starts, cuts] = roomForRuns(count);
    let [run, length] = [0, 0];
    for (const list of lists) {
      for (let own = 0; own < list.cuts.length; own++, run++) {
        tables[run] = list.tables[own];
        starts[run] = list.starts[own];
        cuts[run] = length + list.cuts[own];
      }
      length += list.length;
    }
    return new RowList(tables, starts, cuts);
  }

  /** Takes `blockLength` rows from each list in turn. They are single runs of one length. */
  static weave(lists: readonly RowList[], blockLength: number): RowList {
    const [tables, starts, cuts] = roomForRuns((lists.length * lists[0].length) / blockLength);
    for (let run = 0, row = 0; run < cuts.length; row += blockLength) {
      for (const list of lists) {
        tables[run] = list.tables[0];
        starts[run] = list.starts[0] + row;
        cuts[run] = ++run * blockLength;
      }
    }
    return new RowList(tables, starts, cuts);
  }

  static from(rows: readonly Row[]): RowList {
    const [tables, starts, cuts] = roomForRuns(0);
    for (let i = 0; i < rows.length; i++) {
      const { table, index } = rows[i];
      if (i > 0 && rows[i - 1].table === table && rows[i - 1].index + 1 === index)
        cuts[cuts.length - 1]++;
      else {
        tables.push(table);
        starts.push(index);
        cuts.push(i + 1);
      }
    }
    return new RowList(tables, starts, cuts);
  }

  /** Of many runs, only a sample is weighed. */
  get bytes(): number {
    const { tables, cuts } = this;
    const stride = Math.ceil(cuts.length / WEIGHED_RUNS);
    let [bytes, rows] = [0, 0];
    for (let run = 0; run < cuts.length; run += stride) {
      const count = cuts[run] - (run > 0 ? cuts[run - 1] : 0);
      bytes += tables[run].rowBytes * count;
      rows += count;
    }
    return rows === 0 ? 0 : (bytes * this.length) / rows;
  }

  slice(from: number, to = this.length): RowList {
    const end = Math.min(to, this.length) | 0;
    if (from >= end) return new RowList();
    const [first, last] = [firstAbove(this.cuts, from), firstAbove(this.cuts, end - 1) + 1];
    const starts = this.starts.slice(first, last);
    const cuts = this.cuts.slice(first, last);
    starts[0] += (from - (first > 0 ? this.cuts[first - 1] : 0)) | 0;
    for (let run = 0; run < cuts.length; run++) cuts[run] = (Math.min(cuts[run], end) - from) | 0;
    return new RowList(this.tables.slice(first, last), starts, cuts);
  }

  toRows(): Row[] {
    const { tables, starts, cuts } = this;
    const rows = new Array<Row>(this.length);
    for (let run = 0, at = 0; run < cuts.length; run++) {
      for (let row = starts[run]; at < cuts[run]; at++) rows[at] = new Row(tables[run], row++);
    }
    return rows;
  }

  static {
    Object.defineProperty(this.prototype, BRAND, { value: true });
  }
}

export function roomForRuns(count: number): [tables: Table[], starts: number[], cuts: number[]] {
  return [new Array<Table>(count), new Array<number>(count), new Array<number>(count)];
}

export function isRowList(value: unknown): value is RowList {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  return value instanceof RowList || (value as never)[BRAND] === true;
}
