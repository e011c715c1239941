import { Unstorable } from '../../checkpoint/values.ts';
import { MillraceError } from '../../errors.ts';
import { describePath } from '../../tensor/structure.ts';
import { columnOf } from '../../tensor/table/builder.ts';
import type { ShardFormat } from '../writing/shard-format.ts';
import { frame } from './block.ts';
import { packColumn, storeValue } from './payload.ts';

export const msgpackShards: ShardFormat = {
  extension: '.msgpack',
  groupBytes: 256 * 1024,
  encode(elements, { first }) {
    try {
      return { bytes: frame(packColumn(columnOf(elements))) };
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
