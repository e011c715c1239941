import { normalize } from 'node:path';
import { globby, globbySync } from 'globby';
import { Dataset } from 'millrace';
import { summarizeFiles } from '../data/tree.ts';
import { readJob, sendReport } from '../harness/job.ts';
import { median } from '../harness/statistics.ts';
import { peakRss } from '../harness/usage.ts';

export interface Job {
  readonly variant: 'millrace' | 'globby' | 'globbySync';
  readonly folder: string;
  readonly patterns: readonly string[];
  readonly seconds: number;
}

const { variant, folder: cwd, patterns, seconds } = readJob<Job>();
const list = {
  millrace: (): Promise<string[]> => Dataset.listFiles(patterns, { cwd }).toArray(),
  globby: (): Promise<string[]> => globby(patterns, { cwd, absolute: true }),
  globbySync: (): string[] => globbySync(patterns, { cwd, absolute: true }),
}[variant];

const deadline = performance.now() + 1000 * seconds;
const times: number[] = [];
let paths: string[];
do {
  const start = performance.now();
  paths = await list();
  times.push(performance.now() - start);
} while (performance.now() < deadline);

sendReport({
  listMs: median(times),
  firstMs: times[0],
  peakRss: peakRss(),
  ...summarizeFiles(paths.map(normalize)),
});
