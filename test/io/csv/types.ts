import { readCsv } from '../../../src/index.ts';
import { elementOf } from '../../types/equality.ts';

// This file is compiled and never run.
elementOf(readCsv('a.csv')).is<Record<string, string>>();
elementOf(readCsv('a.csv', { delimiter: ';', header: true })).is<Record<string, string>>();
elementOf(readCsv('a.csv', { header: false })).is<string[]>();
elementOf(readCsv('a.csv', { header: false, columns: { a: 'bytes' } })).is<{ a: Buffer }>();
elementOf(
  readCsv('a.csv', {
    columns: { id: 'int64', score: { dtype: 'float32', default: 0 }, ok: 'bool', text: 'string' },
  }),
).is<{ id: bigint; score: number; ok: boolean; text: string }>();

// @ts-expect-error The default does not suit the dtype.
readCsv('a.csv', { columns: { a: { dtype: 'int32', default: 'none' } } });
// @ts-expect-error There is no such option.
readCsv('a.csv', { seperator: ';' });
