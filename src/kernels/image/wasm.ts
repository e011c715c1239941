import { readFileSync } from 'node:fs';

/** The exports of resample.wat, which documents them. */
export interface ResampleExports {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  readonly blendRows: (
    entry: number,
    entryBytes: number,
    rowBytes: number,
    line: number,
    lineEnd: number,
  ) => void;
  readonly blendColumns: (
    entry: number,
    entryBytes: number,
    tableEnd: number,
    target: number,
  ) => void;
  readonly scatterFloats: Scatter;
  readonly scatterBytes: Scatter;
}

type Scatter = (
  row: number,
  rowEnd: number,
  target: number,
  pixelStep: number,
  channelStep: number,
) => void;

// TypeScript declares this global only in its libraries for browsers.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { readonly exports: ResampleExports };
};

export function instantiate(): ResampleExports {
  const bytes = readFileSync(new URL('./resample.wasm', import.meta.url));
  return new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
}
