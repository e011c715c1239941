import type { ShardFormat } from '../writing/shard-format.ts';
import { spellJson } from './spell.ts';

export const jsonLinesShards: ShardFormat = {
  extension: '.jsonl',
  groupBytes: 256 * 1024,
  encode(elements, { first }) {
    const lines = elements.map((element, i) => spellJson(element, first + i));
    return { bytes: Buffer.from(`${lines.join('\n')}\n`) };
  },
};
