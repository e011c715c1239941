import { Type, UnionMode, Version, type DataType } from '@uwdata/flechette';
import { loadCodec, type Codec, type Decompress } from '../columnar/codecs.ts';
import {
  checkExpansion,
  checkLimit,
  decoding,
  ensure,
  MAX_DECODED_BYTES,
  unsupported,
  within,
} from '../columnar/limits.ts';
import type { Contents } from '../reading/contents.ts';
import { countAt, int64At, type Table } from './flatbuffer.ts';
import type { Message } from './message.ts';

/** One field of a batch as Arrow lays it out. */
export interface Stored<Part = Buffer> {
  readonly type: DataType;
  readonly length: number;
  readonly nullCount: number;
  readonly buffers: readonly Part[];
  readonly children: readonly Stored<Part>[];
}

export interface Batch {
  readonly length: number;
  readonly columns: readonly Stored[];
  /** After decompression. */
  readonly bytes: number;
}

interface Region {
  readonly offset: number;
  readonly length: number;
}

const BATCH = { length: 0, nodes: 1, buffers: 2, compression: 3, variadicCounts: 4 };
const CODECS: readonly (Codec | undefined)[] = ['lz4Frame', 'zstd'];
/** A compressed buffer follows its size, or this if it was left as it is. */
const NOT_COMPRESSED = -1;

/** Reads the columns at `wanted`, of a batch that has columns of all these types. */
export async function readBatch(
  contents: Contents,
  message: Message,
  header: Table,
  types: readonly DataType[],
  wanted: readonly number[],
): Promise<Batch> {
  const { length, columns, codec } = decoding('a batch', () => parseBatch(message, header, types));
  const expand = codec && (await loadCodec(codec));
  const bodies = new Map<number, { bytes: Buffer; start: number }>();
  let storedBytes = 0;
  // In the file's order, since going back in a compressed one is slow.
  for (const index of new Set(wanted.toSorted((a, b) => a - b))) {
    const { offset: start, length: size } = spanOf(regionsOf(columns[index]));
    checkLimit((storedBytes += size), MAX_DECODED_BYTES, 'bytes in a batch');
    const bytes =
      size === 0
        ? Buffer.alloc(0)
        : await contents.read(message.bodyStart + start, size, 'a batch');
    bodies.set(index, { bytes, start });
  }
  return decoding('a batch', () => {
    const stored = wanted.map((index) => {
      const { bytes, start } = bodies.get(index)!;
      return mapBuffers(columns[index], (region) =>
        within(bytes, region.length && region.offset - start, region.length),
      );
    });
    const sizes = stored.flatMap(regionsOf).map((part) => (expand ? sizeOf(part) : part.length));
    const bytes = sizes.reduce((sum, size) => sum + size, 0);
    checkExpansion(storedBytes, bytes, 'a batch');
    if (expand === undefined) return { length, bytes, columns: stored };
    const unpack = (column: Stored) => mapBuffers(column, (part) => decompress(part, expand));
    return { length, bytes, columns: stored.map(unpack) };
  });
}

function parseBatch(message: Message, header: Table, types: readonly DataType[]) {
  const nodes = header.vector(BATCH.nodes, 16, pairAt).reverse();
  const regions = header.vector(BATCH.buffers, 16, pairAt).reverse();
  const variadicCounts = header.vector(BATCH.variadicCounts, 8, countAt).reverse();
  const take = <T>(list: T[]): T => {
    ensure(list.length > 0, 'it has fewer parts than the schema');
    return list.pop()!;
  };
  const lay = (type: DataType): Stored<Region> => {
    const [length, nullCount] = take(nodes);
    const isView = type.typeId === Type.BinaryView || type.typeId === Type.Utf8View;
    const count = bufferCountOf(type, message.version) + (isView ? take(variadicCounts) : 0);
    const buffers: Region[] = [];
    while (buffers.length < count) {
      const [offset, size] = take(regions);
      ensure(message.bodyStart + offset + size <= message.end, 'a buffer is out of bounds');
      buffers.push({ offset, length: size });
    }
    const children = 'children' in type ? type.children.map((child) => lay(child.type)) : [];
    return { type, length, nullCount, buffers, children };
  };
  const length = header.integer(BATCH.length, 8);
  const columns = types.map(lay);
  ensure(nodes.length + regions.length === 0, 'it has more parts than the schema');
  const areEven = length >= 0 && columns.every((column) => column.length === length);
  ensure(areEven, 'a column has the wrong length');
  return { length, columns, codec: codecOf(header.table(BATCH.compression)) };
}

function pairAt(bytes: Buffer, at: number): [number, number] {
  return [countAt(bytes, at), countAt(bytes, at + 8)];
}

function bufferCountOf(type: DataType, version: number): number {
  switch (type.typeId) {
    case Type.Null:
    case Type.RunEndEncoded:
      return 0;
    case Type.Struct:
    case Type.FixedSizeList:
      return 1;
    case Type.Binary:
    case Type.LargeBinary:
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.ListView:
    case Type.LargeListView:
      return 3;
    case Type.Union:
      return (type.mode === UnionMode.Dense ? 2 : 1) + (version < Version.V5 ? 1 : 0);
    default:
      return 2;
  }
}

function codecOf(compression: Table | undefined): Codec | undefined {
  if (compression === undefined) return undefined;
  const codec = CODECS[compression.integer(0, 1)];
  if (codec !== undefined && compression.integer(1, 1) === 0) return codec;
  throw unsupported('it has an unknown compression. Write it again with LZ4 or zstd.');
}

function regionsOf<Part>({ buffers, children }: Stored<Part>): Part[] {
  return [...buffers, ...children.flatMap(regionsOf)];
}

function spanOf(regions: readonly Region[]): Region {
  const filled = regions.filter(({ length }) => length > 0);
  const end = filled.reduce((most, { offset, length }) => Math.max(most, offset + length), 0);
  const offset = filled.reduce((least, region) => Math.min(least, region.offset), end);
  return { offset, length: end - offset };
}

function mapBuffers<From>(stored: Stored<From>, convert: (part: From) => Buffer): Stored {
  const children = stored.children.map((child) => mapBuffers(child, convert));
  return { ...stored, buffers: stored.buffers.map(convert), children };
}

function sizeOf(part: Buffer): number {
  if (part.length === 0) return 0;
  return int64At(part, 0) === NOT_COMPRESSED ? part.length - 8 : countAt(part, 0);
}

function decompress(part: Buffer, expand: Decompress): Buffer {
  const isPlain = part.length === 0 || int64At(part, 0) === NOT_COMPRESSED;
  return isPlain ? part.subarray(8) : expand(part.subarray(8), sizeOf(part));
}
