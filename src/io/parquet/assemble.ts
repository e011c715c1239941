import { recordColumn, valueAt, type Column } from '../../tensor/table/column.ts';
import { listsOf, pairs, tabulate } from '../columnar/compose.ts';
import { ensure } from '../columnar/limits.ts';
import { distinct } from '../columnar/selection.ts';
import type { Entries } from './page.ts';
import { leavesOf, type Leaf, type Shape, type Wrapper } from './schema.ts';

/**
 * Puts `length` values together from the entries of their leaves, a whole column at a time. Each
 * shape has a value only where the shape around it has one, and any leaf's levels show where.
 */
export function assemble(shape: Shape, length: number, entries: Map<Leaf, Entries>): Column {
  if (shape.kind === 'leaf') {
    const { values } = entries.get(shape)!;
    ensure(values.length === length, 'its values do not match its levels');
    return values;
  }
  if ('fields' in shape) {
    const fields = shape.fields.map((field) => assemble(field, length, entries));
    if (shape.kind === 'pair') return pairs(fields[0], fields[1]);
    return recordColumn(length, distinct(shape.names), fields);
  }
  const levels = entries.get(leavesOf(shape)[0])!;
  if (shape.kind === 'repeated') {
    const offsets = listOffsets(shape, length, levels);
    const items = assemble(shape.inner, offsets[length], entries);
    return listsOf(items, offsets);
  }
  const hasGaps = levels.values.length < levels.definitions.length;
  if (!hasGaps) return assemble(shape.inner, length, entries);
  const { isPresent, count } = presence(shape, length, levels);
  const present = assemble(shape.inner, count, entries);
  let next = 0;
  return count === length
    ? present
    : tabulate(length, (row) => (isPresent[row] ? valueAt(present, next++) : null));
}

function listOffsets({ definition, repetition }: Wrapper, length: number, levels: Entries) {
  const { definitions, repetitions } = levels;
  const offsets = new Int32Array(length + 1);
  let row = 0;
  let items = 0;
  ensure(!(repetitions[0] > 0), 'it begins inside a list');
  for (let i = 0, count = definitions.length; i < count; i++) {
    const repeated = repetitions[i];
    const defined = definitions[i];
    if (repeated < repetition && defined >= definition - 1) offsets[row++] = items;
    if (repeated <= repetition && defined >= definition) items++;
  }
  ensure(row === length, 'its levels do not match its rows');
  offsets[length] = items;
  return offsets;
}

function presence({ definition, repetition }: Wrapper, length: number, levels: Entries) {
  const { definitions, repetitions } = levels;
  const isFlat = repetitions.length === 0;
  const isPresent = new Uint8Array(length);
  let row = 0;
  let count = 0;
  for (let i = 0; i < definitions.length; i++) {
    if ((!isFlat && repetitions[i] > repetition) || definitions[i] < definition - 1) continue;
    if (definitions[i] >= definition) {
      isPresent[row] = 1;
      count++;
    }
    row++;
  }
  ensure(row === length, 'its levels do not match its rows');
  return { isPresent, count };
}
