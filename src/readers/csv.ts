import { Dataset } from '../dataset.ts';
import { csvNode } from '../io/csv/node.ts';
import type { CsvColumns, CsvOptions } from '../io/csv/options.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import type { DType, Scalar } from '../tensor/dtypes.ts';
import type { Files } from './files.ts';

export type { CsvColumns };

export interface ReadCsvOptions<
  Columns extends CsvColumns | undefined = CsvColumns | undefined,
  Header extends boolean = boolean,
>
  extends ReaderOptions, Omit<CsvOptions, 'columns' | 'header'> {
  /** The columns to read, each with its dtype. Without it, all are read as strings. */
  readonly columns?: Columns;
  /** With `false`, the first row is data. Rows are then arrays, or named by `columns` in order. */
  readonly header?: Header;
}

type Value<Column> = Column extends DType
  ? Scalar<Column>
  : Column extends { readonly dtype: infer D extends DType }
    ? Scalar<D>
    : never;

type CsvRow<Columns, Header> = Columns extends CsvColumns
  ? { -readonly [Name in keyof Columns]: Value<Columns[Name]> }
  : Header extends false
    ? string[]
    : Record<string, string>;

/** The rows of delimited text files. */
export function readCsv<
  const Columns extends CsvColumns | undefined = undefined,
  Header extends boolean = true,
>(files: Files, options: ReadCsvOptions<Columns, Header> = {}): Dataset<CsvRow<Columns, Header>> {
  return Dataset.wrap(csvNode(files, options));
}
