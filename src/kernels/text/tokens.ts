import { MillraceError } from '../../errors.ts';
import { Workspace } from '../../wasm.ts';
import type { Numbering } from './numbering.ts';

/** The exports of tokens.wat, which documents them. */
interface Exports {
  split(
    text: number,
    starts: number,
    ends: number,
    lines: number,
    bounds: number,
    cuts: number,
  ): number;
  hash(text: number, bounds: number, count: number, hashes: number): void;
  bucket(hashes: number, count: number, buckets: number): void;
}

/** The work takes seven times as much memory, and WebAssembly has 4 GiB. */
const MAX_TEXT_BYTES = 2 ** 29;

const workspace = new Workspace<Exports>(new URL('./tokens.wasm', import.meta.url));

/** Finds the ids of the tokens in some lines. Its arrays are void once another is made. */
export class Tokenizer {
  /** The caller fills these: the lines' bytes, and where each starts and ends in them. */
  readonly text: Uint8Array;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** The ids of all lines end to end, and where in those each line begins. */
  readonly ids: Int32Array;
  readonly cuts: Int32Array;
  readonly #bounds: Int32Array;
  readonly #exports: Exports;

  /** The lines must not overlap. */
  constructor(bytes: number, lines: number) {
    if (bytes > MAX_TEXT_BYTES) {
      throw new MillraceError('ERR_LIMIT', 'tokenize takes lines of up to 512 MiB.');
    }
    const tokens = Math.ceil((bytes + lines) / 2);
    const { exports, buffer, addresses } = workspace.layOut({
      text: bytes,
      starts: 4 * lines,
      ends: 4 * lines,
      cuts: 4 * (lines + 1),
      bounds: 8 * tokens,
      ids: 4 * tokens,
    });
    this.text = new Uint8Array(buffer, addresses.text, bytes);
    this.starts = new Int32Array(buffer, addresses.starts, lines);
    this.ends = new Int32Array(buffer, addresses.ends, lines);
    this.ids = new Int32Array(buffer, addresses.ids, tokens);
    this.cuts = new Int32Array(buffer, addresses.cuts, lines + 1);
    this.#bounds = new Int32Array(buffer, addresses.bounds, 2 * tokens);
    this.#exports = exports;
  }

  /** Gives the number of ids. */
  run({ table, size }: Numbering): number {
    const { text, starts, ends, ids, cuts } = this;
    const [exports, bounds] = [this.#exports, this.#bounds];
    const count = exports.split(
      text.byteOffset,
      starts.byteOffset,
      ends.byteOffset,
      starts.length,
      bounds.byteOffset,
      cuts.byteOffset,
    );
    exports.hash(text.byteOffset, bounds.byteOffset, count, ids.byteOffset);
    if (table === undefined) exports.bucket(ids.byteOffset, count, size);
    else {
      for (let i = 0; i < count; i++) {
        ids[i] = table.find(text, bounds[2 * i], bounds[2 * i + 1], ids[i]) + 1 || size + 1;
      }
    }
    return count;
  }
}
