import { instantiate, type WasmMemory } from '../../wasm.ts';

/** Castagnoli's, reflected. `zlib.crc32` has another. */
const POLYNOMIAL = 0x82f63b78;
const MASK_DELTA = 0xa282ead8;
const TABLE_ENTRIES = 16 * 256;
/** The rest of the module's memory is a window on the bytes that are being checked. */
const WINDOW_START = 4 * TABLE_ENTRIES;

interface Module {
  readonly extend: (crc: number, start: number, end: number) => number;
  readonly window: Uint8Array;
}

let loaded: Module | undefined;

function load(): Module {
  const file = new URL('./checksum.wasm', import.meta.url);
  const { memory, extend } = instantiate(file) as Module & { memory: WasmMemory };
  const table = new Int32Array(memory.buffer, 0, TABLE_ENTRIES);
  for (let byte = 0; byte < 256; byte++) {
    let remainder = byte;
    for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 && POLYNOMIAL);
    table[byte] = remainder;
  }
  for (let entry = 256; entry < table.length; entry++) {
    table[entry] = (table[entry - 256] >>> 8) ^ table[table[entry - 256] & 0xff];
  }
  return { extend, window: new Uint8Array(memory.buffer, WINDOW_START) };
}

/** Checksums of parts of some bytes, which must not change. Only the latest one made may be used. */
export class Checksums {
  readonly #module = (loaded ??= load());
  readonly #bytes: Uint8Array;
  /** The part of the bytes that is in the window. */
  #start = 0;
  #end = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  /** The masked CRC-32C that a TFRecord file stores, as a signed integer. */
  of(start: number, end: number): number {
    const { extend } = this.#module;
    let crc = -1;
    for (let at = start; at < end;) {
      if (at < this.#start || at >= this.#end) this.#moveTo(at);
      const stop = Math.min(end, this.#end);
      crc = extend(crc, WINDOW_START + at - this.#start, WINDOW_START + stop - this.#start);
      at = stop;
    }
    return (((~crc >>> 15) | (~crc << 17)) + MASK_DELTA) | 0;
  }

  #moveTo(start: number): void {
    const { window } = this.#module;
    const shown = this.#bytes.subarray(start, start + window.length);
    window.set(shown);
    this.#start = start;
    this.#end = start + shown.length;
  }
}
