import { readArrow, readParquet } from '../../src/index.ts';
import { elementOf } from './equality.ts';

interface Row {
  id: bigint;
  text: string | null;
}

elementOf(readParquet('a.parquet')).is<Record<string, unknown>>();
elementOf(readArrow('a.arrow', { columns: ['id', 'text'] })).is<Record<'id' | 'text', unknown>>();
elementOf(readParquet<Row>('a.parquet', { columns: ['id', 'text'] })).is<Row>();
// @ts-expect-error: the row has no such field
readArrow<Row>('a.arrow', { columns: ['label'] });
