import { invalidArgument, show } from '../../errors.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { copyWords } from '../blocks.ts';
import { EMPTY_HASH, extendHash } from '../byte-table.ts';
import { kernel } from '../kernel.ts';
import { loadNumbering, type Numbering } from './numbering.ts';

interface Tokens {
  readonly hashes: Int32Array;
  readonly ends: Int32Array;
}

/** All bits are set for whitespace, and none for any other byte. */
const SPACES = new Int8Array(256);
for (const byte of Buffer.from(' \t\n\v\f\r')) SPACES[byte] = -1;

/** Longer lines get working memory of their own. */
const SCRATCH_BYTES = 64 * 1024;
const scratchBytes = new Uint8Array(SCRATCH_BYTES);
const scratchTokens = roomFor(SCRATCH_BYTES);
const encoder = new TextEncoder();

export const split = kernel(
  import.meta.url,
  (line: string | Uint8Array, { state: numberingFor, args }) => {
    const numbering = numberingFor(args);
    if (line instanceof Uint8Array) return idsOf(line, line.length, numbering);
    if (typeof line !== 'string') {
      throw invalidArgument(`tokenize takes a string or bytes, but got ${show(line)}.`);
    }
    const fits = 3 * line.length <= SCRATCH_BYTES;
    const bytes = fits ? scratchBytes : new Uint8Array(Buffer.byteLength(line));
    return idsOf(bytes, encoder.encodeInto(line, bytes).written, numbering);
  },
  { setup: loadNumbering },
);

function idsOf(bytes: Uint8Array, length: number, { table, size }: Numbering): Tensor<'int32'> {
  const tokens = length <= SCRATCH_BYTES ? scratchTokens : roomFor(length);
  const count = findTokens(bytes, length, tokens);
  const { hashes: ids, ends } = tokens;
  if (table === undefined) {
    // Without all three conversions, V8 divides in floating point.
    for (let i = 0; i < count; i++) ids[i] = 1 + (((ids[i] >>> 0) % (size >>> 0)) | 0);
  } else {
    for (let i = 0, start = 0; i < count; start = ends[i++] + 1) {
      while (SPACES[bytes[start]] !== 0) start++;
      ids[i] = table.find(bytes, start, ends[i], ids[i]) + 1 || size + 1;
    }
  }
  return new Tensor('int32', copyWords('int32', ids, count));
}

/**
 * Gives their number. No processor can predict where a word ends, so masks stand in for branches,
 * which halves the time: each byte writes the current token, and a space after one moves on.
 */
function findTokens(bytes: Uint8Array, length: number, { hashes, ends }: Tokens): number {
  // V8 would load an imported name afresh for every byte.
  const extend = extendHash;
  const empty = EMPTY_HASH | 0;
  let count = 0;
  let hash = empty;
  let wasSpace = -1;
  for (let at = 0; at < length; at++) {
    const byte = bytes[at];
    const isSpace = SPACES[byte];
    hashes[count] = hash;
    ends[count] = at;
    count += isSpace & ~wasSpace & 1;
    hash = (extend(hash, byte) & ~isSpace) | (empty & isSpace);
    wasSpace = isSpace;
  }
  hashes[count] = hash;
  ends[count] = length;
  return wasSpace ? count : count + 1;
}

function roomFor(lineBytes: number): Tokens {
  const most = (lineBytes >>> 1) + 1;
  return { hashes: new Int32Array(most), ends: new Int32Array(most) };
}
