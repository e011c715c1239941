import { viewOf } from '../../tensor/dtypes.ts';
import { Checksums } from './checksum.ts';

// A record is a uint64 length, the checksum of that, the data, and the checksum of the data.
const LENGTH_BYTES = 8;
export const CHECKSUM_BYTES = 4;
export const HEADER_BYTES = LENGTH_BYTES + CHECKSUM_BYTES;

/** Some bytes of a file, seen as records. */
export class Frames {
  readonly #view: DataView;
  readonly #checksums: Checksums;

  constructor(bytes: Uint8Array) {
    this.#view = viewOf(bytes);
    this.#checksums = new Checksums(bytes);
  }

  /** Whether these bytes are followed by their checksum. */
  isSound(start: number, end: number): boolean {
    return this.#checksums.of(start, end) === this.#view.getInt32(end, true);
  }

  isHeader(at: number): boolean {
    return this.isSound(at, at + LENGTH_BYTES);
  }

  lengthAt(header: number): number {
    const high = this.#view.getUint32(header + 4, true);
    return this.#view.getUint32(header, true) + (high === 0 ? 0 : high * 2 ** 32);
  }
}

/** The records as they lie in a file. */
export function frame(records: readonly Uint8Array[]): Buffer {
  const size = records.reduce((sum, { length }) => sum + HEADER_BYTES + length + CHECKSUM_BYTES, 0);
  const bytes = Buffer.alloc(size);
  const sealed: [start: number, end: number][] = [];
  let at = 0;
  for (const record of records) {
    bytes.writeUIntLE(record.length, at, 6);
    bytes.set(record, at + HEADER_BYTES);
    sealed.push([at, at + LENGTH_BYTES], [(at += HEADER_BYTES), (at += record.length)]);
    at += CHECKSUM_BYTES;
  }
  const checksums = new Checksums(bytes);
  for (const [start, end] of sealed) bytes.writeInt32LE(checksums.of(start, end), end);
  return bytes;
}
