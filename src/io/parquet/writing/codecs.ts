import { gzipSync } from 'node:zlib';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import { loadZstdWasm } from '../../zstd-wasm.ts';
import type { Codec } from './fields.ts';
import type { ChunkMetadata } from './metadata.ts';

export type Compress = (bytes: Uint8Array) => Uint8Array;

export const CODEC_NAMES: Readonly<Record<Codec, ChunkMetadata['codec']>> = {
  snappy: 'SNAPPY',
  gzip: 'GZIP',
  zstd: 'ZSTD',
  none: 'UNCOMPRESSED',
};

export async function loadCompressor(codec: Codec): Promise<Compress> {
  switch (codec) {
    case 'snappy':
      return snappyCompress;
    case 'gzip':
      return gzipSync;
    case 'zstd':
      return (await loadZstdWasm()).compress;
    case 'none':
      return (bytes) => bytes;
  }
}
