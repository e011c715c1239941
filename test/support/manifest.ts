import { readFileSync } from 'node:fs';

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly exports: Readonly<Record<string, string>>;
}

export const manifest = JSON.parse(readFileSync('package.json', 'utf8')) as Manifest;

/** What users may import, and the built file of each. */
export const entryPoints = Object.entries(manifest.exports)
  .filter(([, file]) => file.endsWith('.js'))
  .map(([subpath, file]) => ({ name: manifest.name + subpath.slice(1), file }));
