import { MillraceError } from '../../errors.ts';
import { asBuffer } from '../../tensor/dtypes.ts';

const NO_BYTES: Buffer = Buffer.alloc(0);

/** A cursor in one protobuf after another. Each method takes the `end` of the enclosing message. */
export class WireReader {
  bytes = NO_BYTES;
  at = 0;

  open(record: Uint8Array): void {
    this.bytes = asBuffer(record);
    this.at = 0;
  }

  /** Lets go of the records' memory. */
  close(): void {
    this.bytes = NO_BYTES;
  }

  /** A tag or a length. */
  varint(end: number): number {
    const { at } = this;
    if (at >= end) throw malformed();
    const byte = this.bytes[at];
    if (byte >= 0x80) return this.#longVarint(end);
    this.at = at + 1;
    return byte;
  }

  /** Reads a field's length, and gives the end of its contents. */
  enter(end: number): number {
    const length = this.varint(end);
    if (length > end - this.at) throw malformed();
    return this.at + length;
  }

  /** Enters the next field that has this tag, and gives its end, or -1 if there is no more. */
  seek(wanted: number, end: number): number {
    while (this.at < end) {
      const tag = this.varint(end);
      if (tag === wanted) return this.enter(end);
      this.skip(tag, end);
    }
    return -1;
  }

  /** Passes over the contents of a field whose tag has been read. */
  skip(tag: number, end: number): void {
    const type = tag & 7;
    if (tag < 8) throw malformed();
    if (type === 2) this.at = this.enter(end);
    else if (type === 0) this.skipVarint(end);
    else if (type === 1) this.skipBytes(8, end);
    else if (type === 5) this.skipBytes(4, end);
    else throw malformed();
  }

  skipBytes(count: number, end: number): void {
    if ((this.at += count) > end) throw malformed();
  }

  skipVarint(end: number): void {
    const last = Math.min(end, this.at + 10);
    while (this.at < last) if (this.bytes[this.at++] < 0x80) return;
    throw malformed();
  }

  #longVarint(end: number): number {
    let value = 0;
    for (let shift = 0; shift <= 28 && this.at < end; shift += 7) {
      const byte = this.bytes[this.at++];
      if (shift === 28 && byte > 7) break;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw malformed();
  }
}

export function malformed(): MillraceError {
  return new MillraceError('ERR_DATA_LOSS', 'it is damaged, or is not an Example protobuf.');
}
