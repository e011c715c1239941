const SPARE_BYTES = 256;

const int64 = new BigInt64Array(1);
const halves = new Int32Array(int64.buffer);

/** Writes a protobuf from its last byte to its first, so each length is known when it is needed. */
export class WireWriter {
  #bytes = Buffer.allocUnsafe(SPARE_BYTES);
  #start = SPARE_BYTES;

  get length(): number {
    return this.#bytes.length - this.#start;
  }

  /** Makes a field of all that was written since `length` was `mark`. */
  enclose(tag: number, mark: number): void {
    this.#varint(this.length - mark, 0);
    this.#varint(tag, 0);
  }

  /** A bigint that fits, or a safe integer. */
  int64(value: bigint | number): void {
    if (typeof value === 'number') return this.#varint(value | 0, Math.floor(value / 2 ** 32));
    int64[0] = value;
    this.#varint(halves[0], halves[1]);
  }

  floats(values: ArrayLike<number>): void {
    const start = this.#claim(4 * values.length);
    for (let i = 0; i < values.length; i++) this.#bytes.writeFloatLE(values[i], start + 4 * i);
  }

  bytes(value: Uint8Array): void {
    const start = this.#claim(value.length);
    this.#bytes.set(value, start);
  }

  text(value: string): void {
    const start = this.#claim(Buffer.byteLength(value));
    this.#bytes.write(value, start);
  }

  finish(): Buffer {
    return this.#bytes.subarray(this.#start);
  }

  #varint(low: number, high: number): void {
    const bits = high === 0 ? 32 - Math.clz32(low | 1) : 64 - Math.clz32(high);
    const size = ((bits + 6) / 7) | 0;
    let at = this.#claim(size);
    for (const last = at + size - 1; at < last; at++) {
      this.#bytes[at] = low | 0x80;
      low = (low >>> 7) | (high << 25);
      high >>>= 7;
    }
    this.#bytes[at] = low;
  }

  /** It may replace the buffer, so read `#bytes` only afterwards. */
  #claim(size: number): number {
    if (size > this.#start) {
      const written = this.finish();
      this.#bytes = Buffer.allocUnsafe(2 * written.length + size + SPARE_BYTES);
      this.#start = this.#bytes.length - written.length;
      this.#bytes.set(written, this.#start);
    }
    return (this.#start -= size);
  }
}
