import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

/** Writes sample input into an empty folder. */
export interface Sample {
  /** The input's path or pattern in that folder. */
  readonly input: string;
  make(folder: string): Promise<void> | void;
}

export interface Job {
  readonly input: string;
  readonly isSample: boolean;
  readonly output: string;
  readonly flags: Readonly<Record<string, string | undefined>>;
}

interface Example {
  readonly name: string;
  readonly sample: Sample;
  /** Options with a value, besides `--output`. */
  readonly flags?: readonly string[];
}

/** Reads the command line, makes the sample if it names no input, and prints a failure's message. */
export async function runExample(
  example: Example,
  main: (job: Job) => Promise<void>,
): Promise<void> {
  try {
    // npm runs scripts in the package's folder, and keeps the caller's in INIT_CWD.
    process.chdir(process.env.INIT_CWD ?? '.');
    const job = await prepareJob(example);
    console.log(`Input:  ${job.input}\nOutput: ${job.output}`);
    await main(job);
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}

async function prepareJob({ name, sample, flags = [] }: Example): Promise<Job> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: Object.fromEntries(
      ['output', ...flags].map((flag) => [flag, { type: 'string' } as const]),
    ),
  });
  if (positionals.length > 1) {
    throw new Error('Name one input. Put a pattern in quotes, so that the shell leaves it alone.');
  }
  const home = join('.cache', 'examples', name);
  const isSample = positionals.length === 0;
  const input = isSample ? await makeSample(sample, join(home, 'sample')) : positionals[0];
  // Each input is a job of its own.
  const digest = createHash('sha256').update(resolve(input)).digest('hex').slice(0, 12);
  const output = values.output ?? join(home, isSample ? 'output' : `output-${digest}`);
  return { input, isSample, output, flags: values };
}

async function makeSample(sample: Sample, folder: string): Promise<string> {
  if (!existsSync(folder)) {
    // The folder gets its name only once it is complete, in case this run is killed.
    const partial = `${folder}.partial`;
    rmSync(partial, { recursive: true, force: true });
    mkdirSync(partial, { recursive: true });
    await sample.make(partial);
    renameSync(partial, folder);
  }
  return join(folder, sample.input);
}
