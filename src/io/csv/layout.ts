import { MillraceError } from '../../errors.ts';
import { isPacked } from '../../tensor/dtypes.ts';
import type { Contents } from '../reading/contents.ts';
import type { Preface } from '../reading/format.ts';
import { invalidText } from './block.ts';
import { MAX_COLUMNS, readHead, type HeadRow, type Sample } from './head.ts';
import { distinctNames, selectFields } from './names.ts';
import { decimalMarkOf } from './numbers.ts';
import { rowLimitOf, typedColumn, type CsvOptions, type DecimalMark } from './options.ts';
import { commonLength, findTable } from './table.ts';

interface ColumnLayout {
  readonly name: string;
  /** Its position in a row. */
  readonly field: number;
  readonly isNumeric: boolean;
}

export interface Layout {
  readonly delimiter: string;
  /** The header has a space after each delimiter, so such a space is no part of a field. */
  readonly isSpaced: boolean;
  /** The number of fields in a row. */
  readonly width: number;
  /** A row may be padded with empty fields up to this many. */
  readonly paddedWidth: number;
  /** The mark that is taken for decimal in a number such as `1.234`. */
  readonly decimal: DecimalMark | undefined;
  readonly columns: readonly ColumnLayout[];
}

interface Shape {
  readonly width: number;
  readonly names: readonly string[];
  /** The field of each name, if they are not simply in order. */
  readonly fields?: readonly number[];
}

export async function readLayout(
  contents: Contents,
  options: CsvOptions,
): Promise<Preface<Layout>> {
  const head = await readHead(contents, options);
  const isEmpty = head.samples[0].rows.length === 0;
  const table = isEmpty ? head.samples[0] : findTable(head.samples, options, contents.path);
  const first = table.rows.at(0);
  if (first !== undefined) checkFirstRow(first, options);
  const header = options.header === false ? undefined : first;
  const body = table.rows.slice(header ? 1 : 0);

  const { width, names, fields } = header
    ? shapeOfHeader(header, body, options)
    : shapeOfRows(body, options, head.firstLength);
  const columns = names.map((name, index) => ({
    name,
    field: fields?.[index] ?? index,
    isNumeric: isPacked(typedColumn(options.columns?.[name] ?? 'string').dtype),
  }));
  const layout = {
    delimiter: table.delimiter,
    isSpaced: header?.isSpaced ?? false,
    width,
    paddedWidth: Math.max(width, header?.cells.length ?? 0, commonLength(body)),
    decimal: options.decimal ?? findDecimalMark({ ...table, rows: body }, columns),
    columns,
  };
  return { layout, start: header?.next ?? head.start };
}

function checkFirstRow(row: HeadRow, options: CsvOptions): void {
  const { encoding = 'utf-8', header: isHeader = true } = options;
  // UTF-16 without a byte order mark is often valid UTF-8, with a zero beside each letter.
  const hasZeros = isHeader
    ? row.cells.some((cell) => cell.includes('\0'))
    : /^\0?(?:[^\0]\0){2}/.test(row.cells.join(','));
  if (hasZeros || (isHeader && !row.isValidText)) {
    throw new MillraceError('ERR_DATA_LOSS', invalidText(`line ${row.start.line}`, encoding));
  }
  if (row.cells.length > MAX_COLUMNS) {
    throw new MillraceError('ERR_LIMIT', `it has more than ${MAX_COLUMNS} columns.`);
  }
  if (!isHeader) return;
  const limit = rowLimitOf(options);
  if (row.bytes > limit) {
    const message = `its header is longer than ${limit} bytes. Raise maxRecordBytes.`;
    throw new MillraceError('ERR_LIMIT', message);
  }
  if (row.fault !== undefined) throw new MillraceError('ERR_DATA_LOSS', row.fault);
}

/** Unnamed fields at the header's end are columns only if there is data below them. */
function shapeOfHeader(header: HeadRow, body: readonly HeadRow[], { columns }: CsvOptions): Shape {
  const extents = body.map(({ extent }) => extent).filter((n) => n <= header.cells.length);
  const width = Math.max(header.extent, ...extents);
  const given = header.cells.slice(0, width);
  if (columns === undefined) return { width, names: distinctNames(given) };
  const names = Object.keys(columns);
  return { width, names, fields: selectFields(names, given) };
}

function shapeOfRows(
  rows: readonly HeadRow[],
  { columns }: CsvOptions,
  firstLength: number,
): Shape {
  if (columns !== undefined) {
    const names = Object.keys(columns);
    return { width: names.length, names };
  }
  // After a title, it is the title that should fail and not every row.
  const length = rows.at(0)?.cells.length ?? firstLength;
  const width = length === 1 && rows.length > 0 ? commonLength(rows) : length;
  return { width, names: Array.from({ length: width }, (_, field) => String(field)) };
}

/** The one mark that the first numbers show. Semicolons are a sign that a point cannot be assumed. */
function findDecimalMark(
  { delimiter, rows }: Sample,
  columns: readonly ColumnLayout[],
): DecimalMark | undefined {
  const marks = new Set<DecimalMark | undefined>();
  for (const { field } of columns.filter(({ isNumeric }) => isNumeric)) {
    for (const { cells } of rows) marks.add(decimalMarkOf(cells[field] ?? ''));
  }
  if (marks.has('.') !== marks.has(',')) return marks.has('.') ? '.' : ',';
  return delimiter === ',' || (delimiter !== ';' && !marks.has(',')) ? '.' : undefined;
}
