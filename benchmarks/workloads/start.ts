import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runProcess } from '../harness/process.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const ROOT = fileURLToPath(new URL('../../../', import.meta.url));
/** A start is short, and any disturbance shows in it. */
const STARTS_PER_ROUND = 5;

/** Makes a user's project: the programs, with the package's files in its node_modules. */
function createProject(folder: string): void {
  cpSync(join(ROOT, 'dist/benchmarks/contenders/start'), folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  for (const path of ['package.json', 'dist/src']) {
    cpSync(join(ROOT, path), join(folder, 'node_modules/millrace', path), { recursive: true });
  }
}

export const start: Workload = {
  title: 'from the start of a process to its first element',
  async run(settings, scratch) {
    createProject(scratch);
    const contender = (name: string, program: string): Contender => ({
      name,
      async run() {
        // Every process reads the same clock here.
        const spawnedAt = Number(process.hrtime.bigint());
        const report = await runProcess(process.execPath, [join(scratch, program)], {}, {});
        return { firstMs: (checked(report, { element: 42 }).arrivedAt - spawnedAt) / 1e6 };
      },
    });
    const results = await runRounds(
      [
        contender('**millrace**, one kernel', 'millrace.js'),
        contender('Piscina alone, one task', 'piscina.js'),
        contender('An empty Node process', 'empty.js'),
      ],
      { ...settings, rounds: STARTS_PER_ROUND * settings.rounds },
    );
    return {
      columns: { firstMs: 'From the spawn, ms' },
      results,
      targets: [
        {
          name: 'First element',
          measured: results[0].medians.firstMs,
          goal: ['at most', 200, ' ms'],
        },
      ],
    };
  },
};
