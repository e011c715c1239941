import { basename } from 'node:path';
import type { ExecutionContext } from 'ava';
import { arrowFormat } from '../../../src/io/arrow/format.ts';
import type { ColumnarOptions } from '../../../src/io/columnar/selection.ts';
import { parquetFormat } from '../../../src/io/parquet/format.ts';
import { createFile, readThrough } from '../helpers.ts';

export const PARQUET = 'test/fixtures/formats/parquet';
export const ARROW = 'test/fixtures/formats/arrow';
/** `make.py` there writes them. */
export const MADE = 'test/fixtures/columnar';

export function read(path: string, options: ColumnarOptions = {}): Promise<unknown[]> {
  return path.includes('.parquet')
    ? readThrough(parquetFormat, path, options)
    : readThrough(arrowFormat, path, options);
}

/** A temporary file with the same name as `path`. */
export function copyOf(t: ExecutionContext, path: string, bytes: Uint8Array): string {
  return createFile(t, basename(path), bytes);
}
