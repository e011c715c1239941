import { invalidArgument, show } from '../../errors.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { copyWords } from '../blocks.ts';
import { ByteTable, EMPTY_HASH, extendHash } from '../byte-table.ts';
import { kernel } from '../kernel.ts';
import { readVocabulary } from './vocabulary.ts';

/** A list of tokens travels as one text with a line for each, which is far cheaper to send. */
export type Settings = { buckets: number } | { path: string } | { lines: string };

interface Numbering {
  /** Undefined if tokens are hashed. */
  readonly table: ByteTable | undefined;
  /** The number of buckets, or of tokens in the table. */
  readonly size: number;
}

/** Longer lines get working memory of their own. */
const SCRATCH_BYTES = 64 * 1024;
const scratchBytes = new Uint8Array(SCRATCH_BYTES);
const scratchIds = new Int32Array(SCRATCH_BYTES / 2);
const encoder = new TextEncoder();

export const split = kernel(
  import.meta.url,
  (line: string | Uint8Array, { state }) => {
    if (line instanceof Uint8Array) return idsOf(line, line.length, state);
    if (typeof line !== 'string') {
      throw invalidArgument(`tokenize takes a string or bytes, but got ${show(line)}.`);
    }
    const fits = 3 * line.length <= SCRATCH_BYTES;
    const bytes = fits ? scratchBytes : new Uint8Array(Buffer.byteLength(line));
    return idsOf(bytes, encoder.encodeInto(line, bytes).written, state);
  },
  { setup: numberingOf },
);

function numberingOf(settings: Settings): Numbering {
  if ('buckets' in settings) return { table: undefined, size: settings.buckets };
  const tokens = 'path' in settings ? readVocabulary(settings.path) : settings.lines.split('\n');
  return { table: new ByteTable(tokens), size: tokens.length };
}

function idsOf(bytes: Uint8Array, end: number, { table, size }: Numbering): Tensor<'int32'> {
  const ids = end <= SCRATCH_BYTES ? scratchIds : new Int32Array(Math.ceil(end / 2));
  let count = 0;
  for (let at = 0; at < end; at++) {
    const start = at;
    let hash = EMPTY_HASH;
    for (; at < end; at++) {
      const byte = bytes[at];
      if (byte <= 0x20 && (byte === 0x20 || (byte >= 0x09 && byte <= 0x0d))) break;
      hash = extendHash(hash, byte);
    }
    if (at === start) continue;
    if (table === undefined) ids[count++] = 1 + (((hash >>> 0) % (size >>> 0)) | 0);
    else ids[count++] = table.find(bytes, start, at, hash) + 1 || size + 1;
  }
  return new Tensor('int32', copyWords('int32', ids, count));
}
