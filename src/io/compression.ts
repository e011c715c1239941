import { extname } from 'node:path';
import type { Transform } from 'node:stream';
import { createGunzip, createInflate, type Zlib } from 'node:zlib';
import { messageOf, MillraceError } from '../errors.ts';
import { BLOCK_BYTES, readBlocks, type StoredFile } from './storage.ts';

export const COMPRESSIONS = ['gzip', 'zlib', 'zstd', 'none'] as const;
export type Compression = (typeof COMPRESSIONS)[number];

const BY_EXTENSION: Readonly<Record<string, Compression>> = {
  '.gz': 'gzip',
  '.gzip': 'gzip',
  '.zz': 'zlib',
  '.zlib': 'zlib',
  '.zst': 'zstd',
  '.zstd': 'zstd',
};

export function compressionOf(path: string): Compression {
  return BY_EXTENSION[extname(path).toLowerCase()] ?? 'none';
}

/** The file's contents from `start` on, which counts bytes after decompression. */
export function readContents(
  file: StoredFile,
  compression: Compression,
  start: number,
): AsyncGenerator<Buffer, void> {
  if (compression === 'none') return readBlocks(file, start);
  return skipBytes(inflate(file, compression), start);
}

async function* skipBytes(
  blocks: AsyncIterable<Buffer>,
  count: number,
): AsyncGenerator<Buffer, void> {
  let left = count;
  for await (const block of blocks) {
    if (left < block.length) yield block.subarray(left);
    left = Math.max(0, left - block.length);
  }
}

async function* inflate(file: StoredFile, compression: Compression): AsyncGenerator<Buffer, void> {
  const create = compression === 'gzip' ? createGunzip : createInflate;
  const stream: Transform & Zlib = create({ chunkSize: BLOCK_BYTES });
  const input = readBlocks(file, 0);
  let wake = (): void => undefined;
  for (const event of ['readable', 'drain', 'end', 'error']) stream.on(event, () => wake());
  try {
    for (;;) {
      const block = stream.read() as Buffer | null;
      if (block !== null) yield block;
      else if (stream.errored) throw new MillraceError('ERR_DATA_LOSS', messageOf(stream.errored));
      else if (stream.readableEnded) return;
      else if (stream.writableNeedDrain || stream.writableEnded) {
        await new Promise<void>((resolve) => (wake = resolve));
      } else {
        const next = await input.next();
        if (next.done) stream.end();
        else stream.write(next.value);
      }
    }
  } finally {
    stream.destroy();
  }
}
