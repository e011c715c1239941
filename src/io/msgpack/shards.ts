import { Unstorable } from '../../checkpoint/values.ts';
import { MillraceError } from '../../errors.ts';
import { describePath, type Fields } from '../../tensor/structure.ts';
import { columnOf } from '../../tensor/table/builder.ts';
import { valueColumn } from '../../tensor/table/column.ts';
import type { ShardFormat } from '../writing/shard-format.ts';
import { frame } from './block.ts';
import { packColumn, storeValue } from './payload.ts';

const MAX_COLUMN_DEPTH = 16;

/** A value that is not may contain itself, and splitting it into fields would unroll it. */
function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return true;
  if (depth === MAX_COLUMN_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => isShallow(item, depth + 1));
  if (value instanceof Map || value instanceof Set) return isShallow([...value], depth);
  for (const key in value) if (!isShallow((value as Fields)[key], depth + 1)) return false;
  return true;
}

export const msgpackShards: ShardFormat = {
  extension: '.msgpack',
  groupBytes: 256 * 1024,
  encode(elements, { first }) {
    try {
      const column = isShallow(elements, 0) ? columnOf(elements) : valueColumn(elements);
      return { bytes: frame(packColumn(column)) };
    } catch (error) {
      if (error instanceof Unstorable) elements.forEach((element, i) => check(element, first + i));
      throw error;
    }
  },
};

function check(element: unknown, index: number): void {
  try {
    // In a list, as it is in a block, so that it lies as deep.
    storeValue([element]);
  } catch (error) {
    if (!(error instanceof Unstorable)) throw error;
    error.keys.shift();
    const field = describePath(error.path, 'it');
    const message = `Cannot write element ${index}: ${field} is ${error.message}.`;
    throw new MillraceError('ERR_INVALID_ARGUMENT', message, { index });
  }
}
