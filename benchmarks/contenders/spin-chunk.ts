import { move } from 'piscina';
import { xorshift } from './xorshift.ts';

export interface Task {
  readonly start: number;
  readonly length: number;
  readonly rounds: number;
}

/** The Piscina task: a range in, and a transferred array out. */
export default function spinChunk({ start, length, rounds }: Task): unknown {
  const results = new Int32Array(length);
  for (let index = 0; index < length; index++) results[index] = xorshift(start + index, rounds);
  return move(results);
}
