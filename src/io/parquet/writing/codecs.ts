import { gzipSync } from 'node:zlib';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import type { Codec } from './fields.ts';
import type { ChunkMetadata } from './metadata.ts';

export type Compress = (bytes: Uint8Array) => Uint8Array;

export const CODEC_NAMES: Readonly<Record<Codec, ChunkMetadata['codec']>> = {
  snappy: 'SNAPPY',
  gzip: 'GZIP',
  zstd: 'ZSTD',
  none: 'UNCOMPRESSED',
};

const ZSTD_LEVEL = 3;

let zstd: Promise<Compress> | undefined;

export async function loadCompressor(codec: Codec): Promise<Compress> {
  switch (codec) {
    case 'snappy':
      return snappyCompress;
    case 'gzip':
      return gzipSync;
    case 'zstd':
      return (zstd ??= loadZstd());
    case 'none':
      return (bytes) => bytes;
  }
}

/** Node's own zstd is not in every version, and a resumed job must go on with the same bytes. */
async function loadZstd(): Promise<Compress> {
  const { init, compress } = await import('@bokuweb/zstd-wasm');
  await init();
  return (bytes) => compress(bytes, ZSTD_LEVEL);
}
