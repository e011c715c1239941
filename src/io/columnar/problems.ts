import { show } from '../../errors.ts';
import { isRecord } from '../../tensor/structure.ts';
import { valueAt, type Column, type RecordColumn } from '../../tensor/table/column.ts';
import { DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import type { Problem } from '../reading/format.ts';
import { NOT_UTF8 } from './scalars.ts';

/** The records that fail alone, among some that were decoded from `bytes` bytes. */
export function problemsIn(records: RecordColumn, bytes: number, options: FileOptions): Problem[] {
  const limit = options.maxRecordBytes ?? DEFAULT_MAX_RECORD_BYTES;
  const problems = new Map<number, Problem>();
  records.fields.forEach((field, index) => {
    const message = `the column ${show(records.names[index])} has a string that is not UTF-8.`;
    for (const row of rowsWithBadText(field)) {
      problems.set(row, { row, code: 'ERR_DATA_LOSS', message });
    }
  });
  if (bytes > limit) {
    const message = `the record is over ${limit} bytes. Raise maxRecordBytes to read it.`;
    addSizes(records, new Float64Array(records.length)).forEach((size, row) => {
      if (size > limit) problems.set(row, { row, code: 'ERR_LIMIT', message });
    });
  }
  return [...problems.values()].sort((a, b) => a.row - b.row);
}

function rowsWithBadText(column: Column): number[] {
  if (column.kind === 'record') return column.fields.flatMap(rowsWithBadText);
  const rows: number[] = [];
  if (column.kind === 'values') {
    column.values.forEach((value, row) => hasBadText(value) && rows.push(row));
  }
  return rows;
}

function hasBadText(value: unknown): boolean {
  return typeof value === 'object' && (value === NOT_UTF8 || partsOf(value).some(hasBadText));
}

function addSizes(column: Column, sizes: Float64Array): Float64Array {
  if (column.kind === 'record') for (const field of column.fields) addSizes(field, sizes);
  else for (let row = 0; row < sizes.length; row++) sizes[row] += sizeOf(valueAt(column, row));
  return sizes;
}

/** The least that a value takes when stored plainly. */
function sizeOf(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return Buffer.byteLength(value);
  if (typeof value !== 'object') return 1;
  return partsOf(value).reduce((sum: number, part) => sum + sizeOf(part), 0);
}

function partsOf(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  return isRecord(value) ? Object.values(value) : [];
}
