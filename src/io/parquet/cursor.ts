import { viewOf } from '../../tensor/dtypes.ts';
import { ensure, within } from '../columnar/limits.ts';

const MAX_VARINT_BYTES = 10;

/** Reads on through some bytes, and throws at their end. */
export class Cursor {
  readonly bytes: Buffer;
  offset = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  get left(): number {
    return this.bytes.length - this.offset;
  }

  byte(): number {
    ensure(this.offset < this.bytes.length, 'it ends too soon');
    return this.bytes[this.offset++];
  }

  varint(): number {
    for (let value = 0, scale = 1, count = 1; ; scale *= 0x80, count++) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
      ensure(count < MAX_VARINT_BYTES, 'a number is too long');
    }
  }

  take(length: number): Buffer {
    const taken = within(this.bytes, this.offset, length);
    this.offset += length;
    return taken;
  }

  /** Bytes that follow their length. */
  takeCounted(): Buffer {
    return this.take(this.take(4).readUInt32LE());
  }

  rest(): Buffer {
    return this.take(this.left);
  }
}

/** The form in which hyparquet takes its input. */
export function readerOf(bytes: Buffer): { view: DataView; offset: number } {
  return { view: viewOf(bytes), offset: 0 };
}
