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
