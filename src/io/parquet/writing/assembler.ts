import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import type { Assembler } from '../../writing/shard-format.ts';
import { ChunkWriter } from './chunk-writer.ts';
import { CODEC_NAMES } from './codecs.ts';
import type { Chunk, Codec, Field, LeafType, RowGroup } from './fields.ts';
import type { ChunkMetadata, GroupMetadata } from './metadata.ts';
import { LEAF_ELEMENTS, Schema } from './schema.ts';

const MAGIC = Buffer.from('PAR1');

interface Placed extends Omit<RowGroup, 'bytes'> {
  readonly offset: number;
}

/**
 * Row groups are encoded apart, so one may lack a leaf that a later one brings. Such a leaf is all
 * null there. Its chunk is made at the end and lies before the footer, which may point anywhere.
 */
export class ParquetAssembler implements Assembler<RowGroup> {
  readonly head = MAGIC;
  readonly #schema = new Schema();
  readonly #groups: Placed[] = [];
  readonly #late = new ChunkWriter((bytes) => bytes);
  #offset = MAGIC.length;

  add({ bytes, ...group }: RowGroup): void {
    this.#schema.merge(group.root);
    this.#groups.push({ ...group, offset: this.#offset });
    this.#offset += bytes.length;
  }

  tail(): Uint8Array {
    const { output } = this.#late;
    writeMetadata(output, {
      version: 2,
      created_by: 'millrace',
      schema: this.#schema.elements(),
      num_rows: BigInt(this.#groups.reduce((sum, { rows }) => sum + rows, 0)),
      row_groups: this.#groups.map((group) => this.#describe(group)),
      metadata_length: 0,
    });
    output.appendBytes(MAGIC);
    return output.getBytes();
  }

  #describe(group: Placed): GroupMetadata {
    const chunks = this.#chunks(group, this.#schema, group.root);
    const columns = chunks.map((meta_data) => ({ file_offset: 0n, meta_data }));
    const isLate = ({ data_page_offset }: ChunkMetadata) => data_page_offset >= this.#offset;
    // Spark looks for a group half this size past its first chunk, and skips one beyond the file.
    const near = chunks.filter((chunk) => isLate(chunk) === isLate(chunks[0]));
    return {
      columns,
      num_rows: BigInt(group.rows),
      total_byte_size: chunks.reduce((sum, chunk) => sum + chunk.total_uncompressed_size, 0n),
      total_compressed_size: near.reduce((sum, chunk) => sum + chunk.total_compressed_size, 0n),
    };
  }

  /** `field` is what the group has at this place in the schema, or else the nearest above it. */
  #chunks(group: Placed, schema: Schema, field: Field, isOwn = true): ChunkMetadata[] {
    const { type, position } = schema;
    if (type === 'list' || type === 'struct') {
      const own = new Map(isOwn ? field.children.map((child) => [child.name, child]) : []);
      return [...schema.children].flatMap(([name, child]) =>
        this.#chunks(group, child, own.get(name) ?? field, own.has(name)),
      );
    }
    if (isOwn) return [describeChunk(schema.names, type, field.chunk!, group.offset, group.codec)];
    const chunk = this.#late.write(position, field.levels!, 'null', []);
    return [describeChunk(schema.names, type, chunk, this.#offset, 'none')];
  }
}

function describeChunk(
  names: readonly string[],
  type: LeafType,
  { start, dataStart, end, slots, uncompressedBytes }: Chunk,
  offset: number,
  codec: Codec,
): ChunkMetadata {
  const hasDictionary = dataStart > start;
  return {
    type: LEAF_ELEMENTS[type].type!,
    encodings: hasDictionary ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'],
    path_in_schema: [...names],
    codec: CODEC_NAMES[codec],
    num_values: BigInt(slots),
    total_uncompressed_size: BigInt(uncompressedBytes),
    total_compressed_size: BigInt(end - start),
    data_page_offset: BigInt(offset + dataStart),
    ...(hasDictionary && { dictionary_page_offset: BigInt(offset + start) }),
  };
}
