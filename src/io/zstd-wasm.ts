import { tracked } from '../imports.ts';

type ZstdWasm = typeof import('@bokuweb/zstd-wasm');

let loading: Promise<ZstdWasm> | undefined;

/** The only way to this library: a second `init` on a thread breaks the calls that follow it. */
export function loadZstdWasm(): Promise<ZstdWasm> {
  return (loading ??= tracked(import('@bokuweb/zstd-wasm')).then(async (zstd) => {
    await zstd.init();
    return zstd;
  }));
}
