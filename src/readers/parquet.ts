import { Dataset } from '../dataset.ts';
import { parquetNode } from '../io/parquet/node.ts';
import type { ReaderOptions } from '../io/reading/reader.ts';
import type { Files } from './files.ts';

export interface ReadParquetOptions<Name extends string = string> extends ReaderOptions {
  /** The columns to read, in the order that records have them. Defaults to all. */
  readonly columns?: readonly Name[];
}

/** The rows of Parquet files, as records. */
export function readParquet<const Name extends string = string>(
  files: Files,
  options?: ReadParquetOptions<Name>,
): Dataset<Record<Name, unknown>>;
/** The same, with records of a type that the caller vouches for. */
export function readParquet<Row extends object>(
  files: Files,
  options?: ReadParquetOptions<keyof Row & string>,
): Dataset<Row>;
export function readParquet(files: Files, options: ReadParquetOptions = {}): Dataset<object> {
  return Dataset.wrap(parquetNode(files, options));
}
