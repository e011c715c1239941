import type { ExecutionContext } from 'ava';
import { MillraceError } from '../../../src/errors.ts';
import { csvFormat } from '../../../src/io/csv/format.ts';
import type { CsvOptions } from '../../../src/io/csv/options.ts';
import { createFile, failureOf, readThrough } from '../helpers.ts';

export function read(
  t: ExecutionContext,
  contents: string | Uint8Array,
  options: CsvOptions = {},
  name = 'data.csv',
): Promise<unknown[]> {
  return readThrough(csvFormat, createFile(t, name, contents), options);
}

/** Each failure becomes its code and line. */
export function brief(records: readonly unknown[]): unknown[] {
  return records.map((record) =>
    record instanceof MillraceError ? `${record.code} ${record.source?.line}` : record,
  );
}

export function firstMessage(records: readonly unknown[]): string {
  return failureOf(records.find((record) => record instanceof MillraceError)).message;
}

export const CUTTINGS = [1, 7, 50].flatMap((span) => [{ span }, { span, isSplit: true }]);
