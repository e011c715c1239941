import { parquetMetadata, type ColumnChunk, type FileMetaData } from 'hyparquet';
import { MillraceError } from '../../errors.ts';
import type { Codec } from '../columnar/codecs.ts';
import {
  checkLimit,
  decoding,
  ensure,
  MAX_METADATA_BYTES,
  unsupported,
} from '../columnar/limits.ts';
import type { Leaf } from './schema.ts';
import type { Source } from './source.ts';
import { checkThrift } from './thrift.ts';

/** The pages of one leaf in one row group. */
export interface Chunk {
  readonly leaf: Leaf;
  readonly codec: Codec;
  readonly start: number;
  readonly end: number;
  readonly rows: number;
  /** Nulls and empty lists count too. */
  readonly values: number;
  readonly uncompressedBytes: number;
}

const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's length, then the magic. */
const TAIL_BYTES = 8;

const CODECS: Partial<Record<string, Codec>> = {
  UNCOMPRESSED: 'none',
  SNAPPY: 'snappy',
  GZIP: 'gzip',
  BROTLI: 'brotli',
  ZSTD: 'zstd',
  LZ4: 'lz4Hadoop',
  LZ4_RAW: 'lz4Block',
};

export async function readFooter(source: Source): Promise<FileMetaData> {
  const head = (await source.read(0, MAGIC.length, 'its first bytes')).toString('latin1');
  if (head === ENCRYPTED_MAGIC) throw unsupported('it is encrypted.');
  if (head !== MAGIC) throw loss(`it is not a Parquet file, which begins with "${MAGIC}".`);
  const room = source.size - MAGIC.length - TAIL_BYTES;
  const tail = await source.read(Math.max(0, room) + MAGIC.length, TAIL_BYTES, 'its footer');
  const length = tail.readUInt32LE();
  if (tail.toString('latin1', 4) !== MAGIC || length > room) {
    throw loss('it has no Parquet footer. It is cut short, damaged or still being written.');
  }
  checkLimit(length, MAX_METADATA_BYTES, 'bytes in its footer');
  const start = source.size - TAIL_BYTES - length;
  const footer = await source.read(start, length + TAIL_BYTES, 'its footer');
  return decoding('the footer', () => {
    checkThrift(footer.subarray(0, length));
    return parquetMetadata(footer, { geoparquet: false });
  });
}

function loss(message: string): MillraceError {
  return new MillraceError('ERR_DATA_LOSS', message);
}

export function chunkOf(column: ColumnChunk, leaf: Leaf, rows: number, fileSize: number): Chunk {
  if (column.crypto_metadata) throw unsupported(`${leaf.label} is encrypted.`);
  if (column.file_path) throw unsupported(`${leaf.label} is kept in another file.`);
  const stored = column.meta_data;
  ensure(stored?.type === leaf.element.type && stored !== undefined, 'a column has two types');
  const codec = CODECS[stored.codec];
  if (codec === undefined) {
    throw unsupported(
      `${leaf.label} is compressed with ${stored.codec ?? 'an unknown codec'}. ` +
        'Write it again with snappy, zstd, gzip, brotli or LZ4.',
    );
  }
  // Some writers put 0 for the offset of a dictionary that is not there.
  const first = Number(stored.data_page_offset);
  const start = Math.min(first, Number(stored.dictionary_page_offset) || first);
  const end = start + Number(stored.total_compressed_size);
  const values = Number(stored.num_values);
  const uncompressedBytes = Number(stored.total_uncompressed_size);
  ensure(start >= MAGIC.length && start < end && end <= fileSize, 'a column is out of bounds');
  ensure(leaf.repetition > 0 ? values >= rows : values === rows, 'a column has the wrong length');
  ensure(uncompressedBytes >= 0, 'a column has no size');
  return { leaf, codec, start, end, rows, values, uncompressedBytes };
}
