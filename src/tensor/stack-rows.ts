import { storeValues } from './convert.ts';
import { allocateOwned, plainDType, type TypedArray } from './dtypes.ts';
import type { Field } from './field.ts';
import { stackValues } from './stack-values.ts';
import { setField, type Fields } from './structure.ts';
import type { FixedColumn, RaggedColumn, RecordColumn } from './table/column.ts';
import { gatherFixed } from './table/gather.ts';
import { copyPieces, piecesOf } from './table/pieces.ts';
import { fieldOf, isAll, valuesOf, type Selection } from './table/selection.ts';
import { Tensor } from './tensor.ts';

/**
 * Gives what `stackValues` would for the rows' values, without making them. Whatever is unusual or
 * an error is left to that function.
 */
export function stackRows(rows: Selection, field: Field): unknown {
  return stackDirectly(rows, field) ?? stackValues(valuesOf(rows), field);
}

function stackDirectly(rows: Selection, field: Field): unknown {
  if (isAll('record', rows)) return stackRecords(rows, field);
  if (isAll('fixed', rows)) return stackFixed(rows, field);
  if (isAll('text', rows)) return stackStrings(rows, 'string', field);
  if (!isAll('ragged', rows)) return undefined;
  const [{ form }] = rows.columns;
  if (form === 'utf8') return stackStrings(rows, 'string', field);
  return form === 'bytes' ? stackStrings(rows, 'bytes', field) : stackVectors(rows, field);
}

function stackStrings(
  rows: Selection,
  dtype: 'string' | 'bytes',
  field: Field,
): Tensor | undefined {
  if (field.chooseDType(dtype) !== dtype) return undefined;
  return new Tensor(dtype, valuesOf(rows) as string[]);
}

function stackRecords(rows: Selection<RecordColumn>, field: Field): Fields {
  const [{ names }] = rows.columns;
  field.checkNames(names);
  const batch = {};
  names.forEach((name, i) => setField(batch, name, stackRows(fieldOf(rows, i), field.part(name))));
  return batch;
}

function stackFixed(rows: Selection<FixedColumn>, field: Field): Tensor | undefined {
  const [{ dtype: stored, shape }] = rows.columns;
  if (field.isPadded && shape.length > 0) return undefined;
  const dtype = field.chooseDType(shape.length === 0 ? plainDType(stored) : stored);
  const batchShape = [rows.length, ...shape];
  if (dtype === stored) return new Tensor(dtype, gatherFixed(rows, field.allocate), batchShape);
  if (stored === 'bool') return undefined;
  const values = gatherFixed(rows, allocateOwned);
  const data = field.createData(dtype, values.length);
  storeValues(dtype, data, 0, values, field.subject);
  return new Tensor(dtype, data, batchShape);
}

function stackVectors(rows: Selection<RaggedColumn>, field: Field): Tensor | undefined {
  const { length, columns } = rows;
  const [{ dtype: stored, form }] = columns;
  const pieces = piecesOf(rows);
  const { sources, starts, ends, places } = pieces;
  let [longest, filled] = [0, 0];
  for (let i = 0; i < length; i++) {
    longest = Math.max(longest, ends[i] - starts[i]);
    filled += ends[i] - starts[i];
  }
  const width = field.padSizes(1)[0] ?? longest;
  const size = length * width;
  if (filled === 0 || longest > width || (filled < size && !field.isPadded)) return undefined;
  const dtype = field.chooseDType(form === 'list' ? plainDType(stored) : stored);
  const data = field.createData(dtype, size, filled);
  for (let i = 0; i < length; i++) places[i] = i * width;
  if (dtype === stored) copyPieces(columns, pieces, data as TypedArray);
  else {
    for (let i = 0; i < length; i++) {
      const values = columns[sources[i]].data.subarray(starts[i], ends[i]);
      storeValues(dtype, data, places[i], values, field.subject);
    }
  }
  return new Tensor(dtype, data, [length, width]);
}
