import { Packr, RESERVE_START_SPACE } from 'msgpackr';
import { fromStorable, toStorable } from '../../checkpoint/values.ts';
import { asBuffer, type NumericDType, type PackedDType } from '../../tensor/dtypes.ts';
import {
  recordColumn,
  textColumn,
  valueAt,
  valueColumn,
  type Column,
  type RaggedColumn,
} from '../../tensor/table/column.ts';
import { asNumbers } from '../numbers.ts';
import { HEADER_BYTES } from './block.ts';

/**
 * A block holds its elements as a column, which `batch` takes with no object for each. `cuts` are
 * 32-bit offsets, one more than there are rows. This is a stored format.
 */
type Stored =
  | [kind: 'scalars', dtype: PackedDType, data: Buffer]
  | [kind: 'vectors', form: RaggedColumn['form'], dtype: NumericDType, data: Buffer, cuts: Buffer]
  | [kind: 'strings', text: unknown, cuts: Buffer]
  | [kind: 'records', length: number, names: unknown, fields: Stored[]]
  | [kind: 'values', values: unknown];

const packr = new Packr({ useRecords: false, useBigIntExtension: true });

/** Leaves room for a header before the payload. Throws `Unstorable` for what cannot be cloned. */
export const packColumn = (column: Column): Buffer =>
  packr.pack(store(column), RESERVE_START_SPACE | HEADER_BYTES);

/** Bytes in the column are views of `payload`. */
export const unpackColumn = (payload: Buffer): Column => load(packr.unpack(payload) as Stored);

export const storeValue = (value: unknown): unknown => toStorable(value, { takesClones: true });

function store(column: Column): Stored {
  if (column.kind === 'record') {
    return ['records', column.length, storeValue(column.names), column.fields.map(store)];
  }
  if (column.kind === 'fixed' && column.shape.length === 0) {
    return ['scalars', column.dtype, asBuffer(column.data)];
  }
  if (column.kind === 'text' && isGapless(column)) {
    return ['strings', storeValue(column.text), cutsOf(column)];
  }
  if (column.kind === 'ragged' && isGapless(column)) {
    return ['vectors', column.form, column.dtype, asBuffer(column.data), cutsOf(column)];
  }
  const values = Array.from({ length: column.length }, (_, row) => valueAt(column, row));
  return ['values', storeValue(values)];
}

type Stretches = Pick<RaggedColumn, 'starts' | 'ends'>;

const isGapless = ({ starts, ends }: Stretches): boolean =>
  starts.every((start, row) => start === (row === 0 ? 0 : ends[row - 1]));

function cutsOf({ ends }: Stretches): Buffer {
  const cuts = new Int32Array(ends.length + 1);
  cuts.set(ends, 1);
  return asBuffer(cuts);
}

function load(stored: Stored): Column {
  switch (stored[0]) {
    case 'scalars': {
      const data = asNumbers(stored[2], stored[1]);
      return { kind: 'fixed', length: data.length, dtype: stored[1], shape: [], data };
    }
    case 'vectors': {
      const [, form, dtype, data, cuts] = stored;
      const { starts, ends } = stretchesOf(cuts);
      const { length } = starts;
      return { kind: 'ragged', length, form, dtype, data: asNumbers(data, dtype), starts, ends };
    }
    case 'strings': {
      const { starts, ends } = stretchesOf(stored[2]);
      return textColumn(fromStorable(stored[1]) as string, starts, ends);
    }
    case 'records':
      return recordColumn(stored[1], fromStorable(stored[2]) as string[], stored[3].map(load));
    case 'values':
      return valueColumn(fromStorable(stored[1]) as unknown[]);
    default:
      throw new Error('a block holds an unknown kind of column.');
  }
}

function stretchesOf(bytes: Buffer): Stretches {
  const cuts = asNumbers(bytes, 'int32') as Int32Array;
  return { starts: cuts.subarray(0, -1), ends: cuts.subarray(1) };
}
