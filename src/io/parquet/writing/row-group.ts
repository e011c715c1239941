import type { Encoding } from '../../writing/shard-format.ts';
import { ChunkWriter } from './chunk-writer.ts';
import { loadCompressor } from './codecs.ts';
import type { Codec, RowGroup } from './fields.ts';
import { Shredder } from './shredder.ts';

export async function encodeRowGroup(
  elements: readonly unknown[],
  { first, spec, compression }: Encoding,
): Promise<RowGroup> {
  const codec = (compression ?? 'snappy') as Codec;
  const writer = new ChunkWriter(await loadCompressor(codec));
  const root = new Shredder(writer, first).shred(elements, spec);
  return { bytes: writer.output.getBytes(), rows: elements.length, codec, root };
}
