import { invalidArgument, show } from '../../errors.ts';
import { flag, integer, oneOf } from '../../graph/params.ts';
import { storeValues } from '../../tensor/convert.ts';
import { ARRAY_CLASSES, checkDType, isPacked, type DType } from '../../tensor/dtypes.ts';
import { isRecord, mapFields } from '../../tensor/structure.ts';
import { checkFileOptions, DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import { checkEncoding } from '../lines/encoding.ts';

type DefaultOf<D extends DType> = D extends 'int64' | 'uint64'
  ? bigint | number
  : D extends 'bool'
    ? boolean
    : D extends 'string'
      ? string
      : D extends 'bytes'
        ? Uint8Array | string
        : number;

/** A dtype, with the value that an empty field stands for. */
export type TypedColumn = {
  [D in DType]: { readonly dtype: D; readonly default?: DefaultOf<D> | undefined };
}[DType];

export type CsvColumns = Readonly<Record<string, DType | TypedColumn>>;

export type DecimalMark = '.' | ',';

export interface CsvOptions extends FileOptions {
  /** The columns to read, by name. Without it, all are read as strings. */
  readonly columns?: CsvColumns | undefined;
  /** One character. By default a comma, semicolon, tab or pipe is found from each file's head. */
  readonly delimiter?: string | undefined;
  /** Settles numbers such as `1,234`, whose mark may also group thousands. */
  readonly decimal?: DecimalMark | undefined;
  /** With `false`, the first row is data. Rows are then arrays, or named by `columns` in order. */
  readonly header?: boolean | undefined;
  /** The number of lines above the header. */
  readonly skipLines?: number | undefined;
  /** Yields rows of only empty fields too. */
  readonly keepEmptyRows?: boolean | undefined;
  /** With `false`, quotes are ordinary text. */
  readonly quoting?: boolean | undefined;
  /** An encoding that `TextDecoder` knows. Defaults to 'utf-8'. */
  readonly encoding?: string | undefined;
}

export const CSV_OPTIONS = [
  'columns',
  'delimiter',
  'decimal',
  'header',
  'skipLines',
  'keepEmptyRows',
  'quoting',
  'encoding',
];

/** Keeps a row and the span before it within the length of a string. */
const LARGEST_ROW_BYTES = 256 * 1024 * 1024;

export function rowLimitOf({ maxRecordBytes = DEFAULT_MAX_RECORD_BYTES }: CsvOptions): number {
  return Math.min(maxRecordBytes, LARGEST_ROW_BYTES);
}

/** Whether rows are records and not arrays. */
export function isNamed({ header, columns }: CsvOptions): boolean {
  return header !== false || columns !== undefined;
}

/** A field as messages speak of it. */
export function labelOf(options: CsvOptions, field: number, name: string | undefined): string {
  return name !== undefined && isNamed(options) ? `column "${name}"` : `field ${field + 1}`;
}

export function typedColumn(column: DType | TypedColumn): TypedColumn {
  return typeof column === 'string' ? { dtype: column } : column;
}

export function checkCsvOptions(options: CsvOptions): CsvOptions {
  const { columns, delimiter, decimal, skipLines, encoding = 'utf-8' } = options;
  const header = flag('header', options.header, true);
  if (encoding === 'bytes') {
    throw invalidArgument("encoding cannot be 'bytes'. Give columns the dtype 'bytes' instead.");
  }
  return {
    ...checkFileOptions(options),
    ...(columns !== undefined && { columns: checkColumns(columns, header) }),
    ...(delimiter !== undefined && { delimiter: checkDelimiter(delimiter) }),
    ...(decimal !== undefined && { decimal: oneOf('decimal', decimal, ['.', ',']) }),
    ...(skipLines !== undefined && { skipLines: integer('skipLines', skipLines, 0) }),
    // The fingerprint sorts keys, but without a header their order matters.
    ...(columns !== undefined && !header && { order: Object.keys(columns) }),
    header,
    keepEmptyRows: flag('keepEmptyRows', options.keepEmptyRows, false),
    quoting: flag('quoting', options.quoting, true),
    encoding: checkEncoding(encoding),
  };
}

export function isDelimiter(text: string): boolean {
  return /^\p{ASCII}$/u.test(text) && !/[a-z\d"\r\n.+-]/i.test(text);
}

function checkDelimiter(delimiter: unknown): string {
  if (typeof delimiter === 'string' && isDelimiter(delimiter)) return delimiter;
  throw invalidArgument(
    "delimiter must be one ASCII character such as ',' or '\\t', and no letter, quote, line end " +
      `or part of a number, but got ${show(delimiter)}.`,
  );
}

function checkColumns(columns: unknown, hasHeader: boolean): CsvColumns {
  if (!isRecord(columns) || Object.keys(columns).length === 0) {
    throw invalidArgument(
      `columns must map names to dtypes, as { id: 'int32' } does, but got ${show(columns)}.`,
    );
  }
  const names = Object.keys(columns);
  const number = names.find((name) => /^(0|[1-9]\d*)$/.test(name));
  if (!hasHeader && number !== undefined && names.some((name, i) => name !== String(i))) {
    throw invalidArgument(
      'With header: false, columns names the fields in order, but JavaScript moves a key such as ' +
        `${show(number)} to the front. Use a name that is not a number.`,
    );
  }
  return mapFields(columns, checkColumn);
}

function checkColumn(column: unknown, name: string): TypedColumn {
  if (!isRecord(column)) return { dtype: checkDType(column) };
  const { dtype: given, default: fallback, ...others } = column;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) {
    throw invalidArgument(`The column "${name}" takes dtype and default, but has "${unknown}".`);
  }
  const dtype = checkDType(given);
  if (fallback === undefined) return { dtype };
  const value =
    dtype === 'bytes' && typeof fallback === 'string' ? Buffer.from(fallback) : fallback;
  const trial = isPacked(dtype) ? new ARRAY_CLASSES[dtype](1) : [];
  storeValues(dtype, trial, 0, [value], () => `the default of "${name}"`);
  return { dtype, default: value } as TypedColumn;
}
