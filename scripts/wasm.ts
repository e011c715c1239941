// Compiles each `.wat` file of src/ to a `.wasm` file at the same place in dist/src/.
import { readFileSync, writeFileSync } from 'node:fs';
import { globbySync } from 'globby';
import loadWabt from 'wabt';

const wabt = await loadWabt();

for (const source of globbySync('src/**/*.wat')) {
  // wabt reads all the memory behind a view, and a small Buffer shares that with others.
  const module = wabt.parseWat(source, new Uint8Array(readFileSync(source)));
  module.validate();
  writeFileSync(`dist/${source.replace(/\.wat$/, '.wasm')}`, module.toBinary({}).buffer);
}
