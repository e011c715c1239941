import { isUtf8 } from 'node:buffer';
import { recordColumn, valueAt, valueColumn, type Column } from '../../tensor/table/column.ts';
import type { OpenFile, Records } from '../reading/format.ts';
import type { Block } from './block.ts';
import type { Cells } from './cells.ts';
import type { Layout } from './layout.ts';
import { numberColumn } from './number-column.ts';
import { isNamed, labelOf, rowLimitOf, typedColumn, type CsvOptions } from './options.ts';
import { refuseRow, type CsvPlace } from './oversized.ts';
import { RowScanner } from './rows.ts';
import { binaryColumn, stringColumn } from './text-column.ts';

/** The rows of `block`, which starts at `from`. Undefined if the first of them needs more bytes. */
export function parseBlock(
  { options, layout }: OpenFile<CsvOptions, Layout>,
  block: Block,
  from: CsvPlace,
  stop: number,
): Records<CsvPlace> | undefined {
  const scanner = new RowScanner(block, layout, options, stop);
  scanner.scan();
  const { cells } = scanner;
  if (cells.end === 0) {
    const limit = rowLimitOf(options);
    // The last units may be the start of a line end.
    return block.bytes.length - 2 * block.unitBytes > limit ? refuseRow(from, limit) : undefined;
  }
  const column = scanner.isAllRejected
    ? valueColumn(Array.from({ length: cells.rows }))
    : buildRows(cells, layout, options);
  return {
    column,
    problems: cells.problems,
    offsets: scanner.offsets(),
    lines: scanner.lines(),
    next: { offset: from.offset + block.offsetOf(cells.end), line: from.line! + scanner.line },
  };
}

function buildRows(cells: Cells, layout: Layout, options: CsvOptions): Column {
  const columns = buildColumns(cells, layout, options);
  const names = layout.columns.map(({ name }) => name);
  if (isNamed(options)) return recordColumn(cells.rows, names, columns);
  const arrayAt = (row: number) => columns.map((column) => valueAt(column, row));
  return valueColumn(Array.from({ length: cells.rows }, (_, row) => arrayAt(row)));
}

function buildColumns(cells: Cells, layout: Layout, options: CsvOptions): Column[] {
  const { encoding, bytes } = cells.block;
  const isValidUtf8 = encoding === 'utf-8' && isUtf8(bytes.subarray(0, cells.end));
  const notation = { decimal: layout.decimal, isStated: options.decimal !== undefined };
  return layout.columns.map(({ name, field }, index) => {
    const label = labelOf(options, field, name);
    const first = index * cells.capacity;
    const { dtype, default: fallback } = typedColumn(options.columns?.[name] ?? 'string');
    switch (dtype) {
      case 'string':
        return stringColumn(cells, first, { label, fallback }, isValidUtf8);
      case 'bytes':
        return binaryColumn(cells, first, { label, fallback });
      default:
        return numberColumn(cells, first, { label, dtype, fallback, notation });
    }
  });
}
