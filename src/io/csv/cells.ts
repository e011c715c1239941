import type { ErrorCode } from '../../errors.ts';
import { ARRAY_CLASSES, type PackedDType, type TensorData } from '../../tensor/dtypes.ts';
import { markLoose } from '../../tensor/loose.ts';
import type { Problem } from '../reading/format.ts';
import type { Block } from './block.ts';

const ARENA_BYTES = 64 * 1024;

function createScratch(size: number) {
  return {
    starts: new Int32Array(size),
    ends: new Int32Array(size),
    numbers: new Float64Array(size),
    escaped: new Uint8Array(size),
  };
}

/** One read at a time uses it, without a pause, and keeps no view of it. */
let scratch = createScratch(0);

/** The wanted fields of some rows. That of a column and a row is at `column * capacity + row`. */
export class Cells {
  readonly block: Block;
  readonly capacity: number;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** In a column of numbers, the value if it was plain to see, and else NaN. */
  readonly numbers: Float64Array;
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

  constructor(block: Block, columns: number, capacity: number) {
    if (scratch.starts.length < columns * capacity) scratch = createScratch(columns * capacity);
    this.block = block;
    this.capacity = capacity;
    this.#columns = columns;
    this.starts = scratch.starts;
    this.ends = scratch.ends;
    this.numbers = scratch.numbers;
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
      this.starts[cell] = this.ends[cell] = this.numbers[cell] = this.escaped[cell] = 0;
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
