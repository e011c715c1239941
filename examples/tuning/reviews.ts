import { Dataset, readJsonLines } from 'millrace';
import type { Review } from './steps.ts';

const SAMPLE = '.cache/examples/tuning';
const WORDS = 'the mill wheel turns slowly and grinds fine flour for good bread'.split(' ');

/** The reviews in some JSON Lines files, or else 20,000 samples, which are written once. */
export async function reviews(files: readonly string[]): Promise<Dataset<Review>> {
  if (files.length > 0) return readJsonLines<Review>(files);
  await Dataset.range(20_000)
    .map((author, { random }) => {
      const words = Array.from({ length: 300 }, () => WORDS[Math.floor(random() * WORDS.length)]);
      return { author, text: words.join(' ') };
    })
    .write(SAMPLE, { format: 'jsonl', shardSize: 2500, seed: 1 });
  return readJsonLines<Review>(`${SAMPLE}/part-*.jsonl`);
}
