import { kernel } from 'millrace';

const BUCKETS = 2 ** 20 - 1;

const SPACE = 0x20;
const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

const idOf = (hash: number): number => 1 + ((hash >>> 0) % BUCKETS);

export const hashBytes = kernel(import.meta.url, (line: Buffer) => {
  const ids: number[] = [];
  for (let at = 0; at < line.length; at++) {
    if (line[at] <= SPACE) continue;
    let hash = FNV_OFFSET;
    while (at < line.length && line[at] > SPACE) hash = Math.imul(hash ^ line[at++], FNV_PRIME);
    ids.push(idOf(hash));
  }
  return new Int32Array(ids);
});

export const hashWords = kernel(import.meta.url, (line: string) => {
  const words = line.match(/\S+/g) ?? [];
  return new Int32Array(words.map(hashWord));
});

function hashWord(word: string): number {
  let hash = FNV_OFFSET;
  for (let at = 0; at < word.length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), FNV_PRIME);
  return idOf(hash);
}
