import { setTimeout as sleep } from 'node:timers/promises';
import { kernel } from 'millrace';

export interface Review {
  readonly author: number;
  readonly text: string;
}

const LOOKUP_MS = 5;
const HASHES = 256;
const SHINGLE_LENGTH = 5;

/** Stands in for a request to a database: it takes time, and no work. */
export async function lookUp(review: Review): Promise<Review & { verified: boolean }> {
  await sleep(LOOKUP_MS);
  return { ...review, verified: review.author % 5 !== 0 };
}

/** A MinHash signature, by which texts that are nearly the same can be found. It is all work. */
export function sign({ author, text }: Review): { author: number; signature: Uint32Array } {
  const signature = new Uint32Array(HASHES).fill(0xff_ff_ff_ff);
  for (let start = 0; start + SHINGLE_LENGTH <= text.length; start++) {
    let shingle = 0;
    for (let i = start; i < start + SHINGLE_LENGTH; i++) {
      shingle = Math.imul(shingle, 31) + text.charCodeAt(i);
    }
    for (let i = 0; i < HASHES; i++) {
      const mixed = Math.imul(shingle ^ Math.imul(i + 1, 0x9e_37_79_b1), 0x85_eb_ca_6b);
      signature[i] = Math.min(signature[i], (mixed ^ (mixed >>> 15)) >>> 0);
    }
  }
  return { author, signature };
}

export const signInPool = kernel(import.meta.url, sign);
