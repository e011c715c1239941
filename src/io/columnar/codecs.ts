import zlib from 'node:zlib';
import { tracked } from '../../imports.ts';
import { asBuffer } from '../../tensor/dtypes.ts';
import { FRAME_MAGIC, parseFrameHeader } from '../zstd-frame.ts';
import { loadZstdWasm } from '../zstd-wasm.ts';
import { ensure } from './limits.ts';

/** Gives exactly `size` bytes or throws, and never takes memory for more. */
export type Decompress = (input: Buffer, size: number) => Buffer;

type Expand = (input: Buffer, size: number) => Uint8Array;
type ZlibExpand = (input: Buffer, options: zlib.ZlibOptions) => Buffer;

const LOADERS = {
  none: async (): Promise<Expand> => (input) => input,
  gzip: async () => throughZlib(zlib.unzipSync),
  brotli: async () => throughZlib(zlib.brotliDecompressSync),
  snappy: loadSnappy,
  zstd: loadZstd,
  lz4Block: async () => (await tracked(import('./lz4.ts'))).expandBlock,
  lz4Frame: async () => (await tracked(import('./lz4.ts'))).expandFrame,
  lz4Hadoop: async () => (await tracked(import('./lz4.ts'))).expandHadoop,
};

export type Codec = keyof typeof LOADERS;

const loaded: Partial<Record<Codec, Promise<Decompress>>> = {};

export function loadCodec(codec: Codec): Promise<Decompress> {
  return (loaded[codec] ??= LOADERS[codec]().then((expand: Expand) => (input, size) => {
    // Writers store nothing, or an empty stream, for no bytes.
    if (size === 0) return Buffer.alloc(0);
    const output = expand(input, size);
    ensure(output.length === size, `it holds ${output.length} bytes in place of ${size}`);
    return asBuffer(output);
  }));
}

function throughZlib(expand: ZlibExpand): Expand {
  // With a byte to spare, the output is made in one piece.
  return (input, size) =>
    expand(input, { maxOutputLength: size, chunkSize: Math.max(size + 1, 64) });
}

/** WebAssembly memory never shrinks, and would hold a second copy of a large page. */
const LARGEST_WASM_SNAPPY_BYTES = 16 * 1024 * 1024;

async function loadSnappy(): Promise<Expand> {
  const expandInWasm = (await tracked(import('hysnappy'))).snappyUncompressor();
  const { snappyUncompress } = await tracked(import('hyparquet/src/snappy.js'));
  return (input, size) => {
    // The decoder goes by the size in the data, and does not compare it with ours.
    const prefix = input.subarray(0, input.subarray(0, 5).findIndex((byte) => byte < 0x80) + 1);
    const declared = prefix.reduceRight((sum, byte) => sum * 0x80 + (byte & 0x7f), 0);
    ensure(declared === size, 'its two sizes differ');
    if (size <= LARGEST_WASM_SNAPPY_BYTES) return expandInWasm(input, size);
    const output = Buffer.alloc(size);
    snappyUncompress(input, output);
    return output;
  };
}

async function loadZstd(): Promise<Expand> {
  // Node has this from 22.15.
  const { zstdDecompressSync } = zlib as { zstdDecompressSync?: ZlibExpand };
  if (zstdDecompressSync !== undefined) return throughZlib(zstdDecompressSync);
  const { decompress } = await loadZstdWasm();
  return (input, size) => {
    ensure(input.readUInt32LE() === FRAME_MAGIC, 'it is not zstd data');
    // The decoder allocates whatever the frame declares.
    ensure((parseFrameHeader(input).contentBytes ?? size) === size, 'its two sizes differ');
    return decompress(input, { defaultHeapSize: size });
  };
}
