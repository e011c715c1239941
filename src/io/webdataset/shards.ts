import { tracked } from '../../imports.ts';
import type { ShardFormat } from '../writing/shard-format.ts';
import { BLOCK } from './blocks.ts';
import type { Samples } from './packing.ts';

/** Each piece is a run of tar members. The modules that use libraries load on first use. */
export const webDatasetShards: ShardFormat<Samples> = {
  extension: '.tar',
  groupBytes: 1024 * 1024,
  async encode(elements, { first }) {
    const { packSamples } = await tracked(import('./packing.ts'));
    return packSamples(elements, first);
  },
  async assemble() {
    const { checkApart } = await import('./packing.ts');
    let previous: string | undefined;
    return {
      head: new Uint8Array(),
      add({ first, firstKey, lastKey }) {
        checkApart(previous, firstKey, first);
        previous = lastKey ?? previous;
      },
      tail: () => new Uint8Array(2 * BLOCK),
    };
  },
};
