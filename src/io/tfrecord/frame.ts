import { checksum } from './checksum.ts';

// A record is a uint64 length, the checksum of that, the data, and the checksum of the data.
const LENGTH_BYTES = 8;
export const CHECKSUM_BYTES = 4;
export const HEADER_BYTES = LENGTH_BYTES + CHECKSUM_BYTES;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Whether these bytes are followed by their checksum. */
export function isSound(view: DataView, start: number, end: number): boolean {
  return checksum(view, start, end) === view.getInt32(end, true);
}

export function isHeader(view: DataView, at: number): boolean {
  return isSound(view, at, at + LENGTH_BYTES);
}

export function lengthAt(view: DataView, header: number): number {
  return view.getUint32(header, true) + view.getUint32(header + 4, true) * 2 ** 32;
}

/** The records as they lie in a file. */
export function frame(records: readonly Uint8Array[]): Buffer {
  const size = records.reduce((sum, { length }) => sum + HEADER_BYTES + length + CHECKSUM_BYTES, 0);
  const bytes = Buffer.alloc(size);
  const view = viewOf(bytes);
  let at = 0;
  const seal = (length: number): void => {
    view.setInt32(at + length, checksum(view, at, at + length), true);
    at += length + CHECKSUM_BYTES;
  };
  for (const record of records) {
    bytes.writeUIntLE(record.length, at, 6);
    seal(LENGTH_BYTES);
    bytes.set(record, at);
    seal(record.length);
  }
  return bytes;
}
