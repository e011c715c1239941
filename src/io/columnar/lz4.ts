import { ensure, within } from './limits.ts';

// lz4js would fill in zeros for what a damaged block lacks, and it misplaces a frame's checksums.

const FRAME_MAGIC = 0x18_4d_22_04;
const HAS_BLOCK_CHECKSUMS = 0b1_0000;
const HAS_CONTENT_SIZE = 0b1000;
const STORED_BLOCK = 2 ** 31;
const SHORTEST_MATCH = 4;
/** A length of this much in a token goes on in the bytes that follow. */
const LONG_LENGTH = 0xf;
/** Up to here, a loop copies faster than a call does. */
const SHORT_BYTES = 64;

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

/** A block is literals and matches by turns. Gives how far `output` is then filled. */
function append(block: Buffer, output: Buffer, to: number): number {
  let at = 0;
  function lengthFrom(length: number): number {
    for (let goesOn = length === LONG_LENGTH; goesOn; goesOn = block[at++] === 0xff) {
      ensure(at < block.length, 'it ends too soon');
      length += block[at];
    }
    return length;
  }
  while (at < block.length) {
    const token = block[at++];
    const literals = lengthFrom(token >> 4);
    ensure(at + literals <= block.length, 'it ends too soon');
    ensure(to + literals <= output.length, 'it holds more bytes than it declares');
    if (literals > SHORT_BYTES) block.copy(output, to, at, at + literals);
    else for (let i = 0; i < literals; i++) output[to + i] = block[at + i];
    to += literals;
    at += literals;
    if (at === block.length) break;

    const distance = block[at++] | (block[at++] << 8);
    ensure(at <= block.length && distance > 0 && distance <= to, 'a match has no source');
    const end = to + lengthFrom(token & 0xf) + SHORTEST_MATCH;
    ensure(end <= output.length, 'it holds more bytes than it declares');
    // A byte at a time, since a match may overlap its own output.
    for (; to < end; to++) output[to] = output[to - distance];
  }
  return to;
}
