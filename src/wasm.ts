import { readFileSync } from 'node:fs';

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

// TypeScript declares this global only in its libraries for browsers.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { readonly exports: unknown };
};

/** Loads what the build made of a `.wat` file, and gives its exports. */
export function instantiate(file: URL): unknown {
  return new WebAssembly.Instance(new WebAssembly.Module(readFileSync(file))).exports;
}

const PAGE_BYTES = 64 * 1024;
/** Memory never shrinks, so a larger job gets an instance that is dropped after it. */
const KEPT_BYTES = 32 * 1024 * 1024;
/** A vector may be loaded from just before any part, or just after it. */
const MARGIN_BYTES = 64;

/** A module whose memory serves one synchronous job after another. */
export class Workspace<Exports> {
  readonly #file: URL;
  #kept: (Exports & { readonly memory: WasmMemory }) | undefined;

  constructor(file: URL) {
    this.#file = file;
  }

  /** Makes room for parts of these sizes, and gives their addresses. Earlier jobs' views are void. */
  layOut<Part extends string>(
    sizes: Readonly<Record<Part, number>>,
  ): { exports: Exports; buffer: ArrayBuffer; addresses: Record<Part, number> } {
    const addresses = {} as Record<Part, number>;
    let end = MARGIN_BYTES;
    for (const part in sizes) {
      addresses[part] = end;
      end += MARGIN_BYTES * (Math.ceil(sizes[part] / MARGIN_BYTES) + 1);
    }
    const exports = end > KEPT_BYTES ? this.#load() : (this.#kept ??= this.#load());
    const { memory } = exports;
    const missing = end - memory.buffer.byteLength;
    if (missing > 0) memory.grow(Math.ceil(missing / PAGE_BYTES));
    return { exports, buffer: memory.buffer, addresses };
  }

  #load(): Exports & { readonly memory: WasmMemory } {
    return instantiate(this.#file) as Exports & { readonly memory: WasmMemory };
  }
}
