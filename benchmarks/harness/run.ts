import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { CACHE, MissingData } from '../data/cache.ts';
import { parseCommandLine, usage, type Settings } from './settings.ts';
import { formatSection, type Section } from './table.ts';

export interface Workload {
  readonly title: string;
  /** `scratch` is an empty folder that is removed afterwards. */
  run(settings: Settings, scratch: string): Promise<Section>;
}

type Workloads = Readonly<Record<string, Workload>>;

/** Tables go to standard output and progress to standard error, so that the tables can be saved. */
export async function runBenchmarks(workloads: Workloads): Promise<void> {
  try {
    const command = parseCommandLine(Object.keys(workloads));
    if (command === 'help') return console.log(usage(workloads));
    console.log(describeRun(command.settings));
    for (const name of command.names) await runWorkload(name, workloads[name], command.settings);
  } catch (error) {
    fail(error);
  }
}

async function runWorkload(name: string, workload: Workload, settings: Settings): Promise<void> {
  const heading = `${name}: ${workload.title}`;
  console.error(`\n${heading}`);
  mkdirSync(CACHE, { recursive: true });
  const scratch = mkdtempSync(join(CACHE, 'scratch-'));
  try {
    console.log(`\n### ${heading}\n\n${formatSection(await workload.run(settings, scratch))}`);
  } catch (error) {
    if (error instanceof MissingData) console.log(`\n### ${heading}\n\nNot run. ${error.message}`);
    else fail(error);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function fail(error: unknown): void {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}

function describeRun({ peers, rounds, seconds }: Settings): string {
  const software = [`Node ${process.versions.node}`, ...peers.map(({ version }) => version)];
  return (
    `${availableParallelism()} cores of ${cpus()[0].model}, ${process.platform}; ` +
    `${software.join(', ')}; \`--rounds ${rounds} --seconds ${seconds}\`.`
  );
}
