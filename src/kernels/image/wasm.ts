import { instantiate, type WasmMemory } from '../../wasm.ts';

/** The exports of resample.wat, which documents them. */
export interface ResampleExports {
  readonly memory: WasmMemory;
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

export const loadResampler = (): ResampleExports =>
  instantiate(new URL('./resample.wasm', import.meta.url)) as ResampleExports;
