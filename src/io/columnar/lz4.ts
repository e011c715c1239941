import lz4 from 'lz4js';
import { ensure, within } from './limits.ts';

// lz4js decodes the blocks. Its reader of frames trusts their lengths and misplaces checksums.

const FRAME_MAGIC = 0x18_4d_22_04;
const HAS_BLOCK_CHECKSUMS = 0b1_0000;
const HAS_CONTENT_SIZE = 0b1000;
const STORED_BLOCK = 2 ** 31;

export function expandBlock(input: Buffer, size: number): Buffer {
  return join([input], size);
}

/** Blocks that each follow their two sizes. Some writers put one bare block under the same name. */
export function expandHadoop(input: Buffer, size: number): Buffer {
  const blocks: Buffer[] = [];
  let at = 0;
  let total = 0;
  while (at + 8 <= input.length) {
    const end = at + 8 + input.readUInt32BE(at + 4);
    total += input.readUInt32BE(at);
    blocks.push(input.subarray(at + 8, end));
    at = end;
  }
  return join(at === input.length && total === size ? blocks : [input], size);
}

export function expandFrame(input: Buffer, size: number): Buffer {
  ensure(input.readUInt32LE() === FRAME_MAGIC, 'it is not an LZ4 frame');
  const flags = input.readUInt8(4);
  const output = Buffer.alloc(size);
  let filled = 0;
  for (let at = flags & HAS_CONTENT_SIZE ? 15 : 7; input.readUInt32LE(at) !== 0;) {
    const header = input.readUInt32LE(at);
    const block = within(input, at + 4, header % STORED_BLOCK);
    if (header < STORED_BLOCK) filled = append(block, output, filled);
    else {
      output.set(block, filled);
      filled += block.length;
    }
    at += 4 + block.length + (flags & HAS_BLOCK_CHECKSUMS ? 4 : 0);
  }
  return output.subarray(0, filled);
}

function join(blocks: readonly Buffer[], size: number): Buffer {
  const output = Buffer.alloc(size);
  const filled = blocks.reduce((at, block) => append(block, output, at), 0);
  return output.subarray(0, filled);
}

function append(block: Buffer, output: Buffer, at: number): number {
  const end = lz4.decompressBlock(block, output, 0, block.length, at);
  ensure(end <= output.length, 'it holds more bytes than it declares');
  return end;
}
