import type { ErrorCode } from '../../errors.ts';
import { ARRAY_CLASSES, type PackedDType, type TensorData } from '../../tensor/dtypes.ts';
import { markLoose } from '../../tensor/loose.ts';
import type { Problem } from '../reading/format.ts';
import type { Block } from './block.ts';
import { Scratch, type Dialect, type Extent } from './scratch.ts';

const ARENA_BYTES = 64 * 1024;

/** The wanted fields of some rows. That of a column and a row is at `column * capacity + row`. */
export class Cells {
  readonly block: Block;
  readonly capacity: number;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  readonly scratch: Scratch;
  /** 1 where the text has doubled quotes. */
  readonly escaped: Uint8Array;
  rows = 0;
  /** Where the rows end in the block. */
  end = 0;
  readonly #columns: number;
  readonly #problems = new Map<number, Problem>();
  #arena: ArrayBufferLike | undefined;
  #used = 0;
  #aligned: { readonly text: string | undefined } | undefined;

  constructor(block: Block, dialect: Dialect, extent: Extent) {
    const { columns, capacity } = extent;
    const scratch = (this.scratch = new Scratch(block, dialect, extent));
    this.block = block;
    this.capacity = capacity;
    this.#columns = columns;
    this.starts = scratch.starts;
    this.ends = scratch.ends;
    this.escaped = scratch.escaped;
  }

  get problems(): Problem[] {
    return [...this.#problems.values()].sort((a, b) => a.row - b.row);
  }

  /** A row keeps its first problem. */
  fail(row: number, message: string, code: ErrorCode = 'ERR_DATA_LOSS'): void {
    if (!this.#problems.has(row)) this.#problems.set(row, { row, code, message });
  }

  /** Unzeroed memory for a result. Small arrays share a buffer, or wide files would spend their time here. */
  allocate<D extends PackedDType>(dtype: D, length: number): TensorData[D] {
    const ArrayClass = ARRAY_CLASSES[dtype];
    const bytes = Math.ceil((length * ArrayClass.BYTES_PER_ELEMENT) / 8) * 8;
    if (this.#arena === undefined || this.#used + bytes > this.#arena.byteLength) {
      const shared = Math.min(ARENA_BYTES, bytes * this.#columns);
      this.#arena = markLoose(Buffer.allocUnsafeSlow(Math.max(bytes, shared))).buffer;
      this.#used = 0;
    }
    this.#used += bytes;
    return new ArrayClass(this.#arena, this.#used - bytes, length) as TensorData[D];
  }

  clearRow(row: number): void {
    for (let cell = row; cell < this.#columns * this.capacity; cell += this.capacity) {
      this.starts[cell] = this.ends[cell] = this.escaped[cell] = 0;
    }
  }

  /** Undefined if the bytes are not valid in the encoding. */
  text(cell: number): string | undefined {
    const start = this.starts[cell];
    const end = this.ends[cell];
    this.#aligned ??= { text: this.block.alignedText(this.end) };
    const text = this.#aligned.text?.slice(start, end) ?? this.block.decode(start, end);
    return this.escaped[cell] === 1 ? text?.replaceAll('""', '"') : text;
  }
}
