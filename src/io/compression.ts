import { extname } from 'node:path';
import { createGunzip, createInflate } from 'node:zlib';
import { cutShort, inflate, invalidData } from './inflate.ts';
import { BLOCK_BYTES, readBlocks, type StoredFile } from './storage.ts';
import { readZstd } from './zstd.ts';

export const COMPRESSIONS = ['gzip', 'zlib', 'zstd', 'none'] as const;
export type Compression = (typeof COMPRESSIONS)[number];

const BY_EXTENSION: Readonly<Record<string, Compression>> = {
  '.gz': 'gzip',
  '.gzip': 'gzip',
  '.tgz': 'gzip',
  '.zz': 'zlib',
  '.zlib': 'zlib',
  '.zst': 'zstd',
  '.zstd': 'zstd',
  '.tzst': 'zstd',
};

export function compressionOf(path: string): Compression {
  return BY_EXTENSION[extname(path).toLowerCase()] ?? 'none';
}

export function decompress(
  file: StoredFile,
  compression: Exclude<Compression, 'none'>,
): AsyncGenerator<Buffer, void> {
  return compression === 'zstd' ? readZstd(file) : readDeflated(file, compression);
}

async function* readDeflated(
  file: StoredFile,
  format: 'gzip' | 'zlib',
): AsyncGenerator<Buffer, void> {
  if (file.size === 0) throw cutShort(format);
  const stream = (format === 'gzip' ? createGunzip : createInflate)({ chunkSize: BLOCK_BYTES });
  yield* inflate(stream, readBlocks(file, 0), format);
  // zlib stops without a word at the end of its stream. Only padding may be left unread.
  for await (const block of readBlocks(file, stream.bytesWritten)) {
    if (block.some((byte) => byte !== 0)) throw invalidData(format, 'bytes follow its end');
  }
}
