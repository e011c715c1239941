import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Report } from './job.ts';

type Environment = Readonly<Record<string, string>>;

/** A contender takes its job as JSON in its one argument, and prints its report as the last line. */
export async function runProcess(
  command: string,
  args: readonly string[],
  job: object,
  environment: Environment,
): Promise<Report> {
  const { stdout } = await promisify(execFile)(command, [...args, JSON.stringify(job)], {
    env: { ...process.env, ...environment },
    maxBuffer: Infinity,
  });
  return JSON.parse(stdout.slice(stdout.lastIndexOf('{')));
}

/** Runs a program from contenders/ in a new process. With `CORES` in its environment, only on those. */
export function runNode<Job extends object>(
  program: string,
  job: Job,
  environment: Environment = {},
): Promise<Report> {
  const script = fileURLToPath(new URL(`../contenders/${program}.js`, import.meta.url));
  const { CORES } = environment;
  return CORES === undefined
    ? runProcess(process.execPath, [script], job, environment)
    : runProcess('taskset', ['--cpu-list', CORES, process.execPath, script], job, environment);
}
