import type { Extent, FileJob } from '../contenders/file-job.ts';
import { multiplied, type Part } from '../data/parts.ts';
import { Heats } from '../harness/heats.ts';
import { runNode } from '../harness/process.ts';
import { checked, type Contender } from '../harness/rounds.ts';
import type { Settings } from '../harness/settings.ts';

export const COLUMNS = {
  rate: 'Records/s',
  cpuEach: 'CPU µs each',
  mainPercent: 'Calling thread, %',
  firstMs: 'First batch, ms',
  peakRss: 'Peak RSS, MiB',
};

/** Makes the contenders that are variants of one program in contenders/. */
export function nodeContenders<Job extends FileJob<string>>(
  program: string,
  { files, expected }: Part,
  extent: Extent,
): (name: string, variant: Job['variant']) => Contender {
  const sums = 'passes' in extent ? multiplied(expected, extent.passes) : expected;
  return (name, variant) => ({
    name,
    run: async () => checked(await runNode(program, { ...extent, files, variant }), sums),
  });
}

export function heatsOf(workload: string, { files, expected }: Part, settings: Settings): Heats {
  return new Heats(settings, { workload, files }, (report) => checked(report, expected));
}
