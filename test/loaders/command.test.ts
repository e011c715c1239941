import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import test from 'ava';
import { createProject, ROOT, runNode, write } from './project.ts';

/** The modules import the project's copy of the package, which is not this command's. */
const OTHER_COPY = join(ROOT, 'dist/src/cli/main.js');

const TYPESCRIPT = `
import { isMainThread } from 'node:worker_threads';
import { Dataset, kernel } from 'millrace';
enum Factor { Ten = 10 }
export const scale = kernel(OWN_MODULE, (x: number) => [x * Factor.Ten, isMainThread]);
export default async ([count]: string[]) => Dataset.range(Number(count)).map(scale);`;

const MODULES = {
  'esm/package.json': '{ "type": "module" }',
  'esm/pipeline.ts': TYPESCRIPT.replace('OWN_MODULE', 'import.meta.url'),
  'cjs/package.json': '{}',
  'cjs/pipeline.ts': TYPESCRIPT.replace('OWN_MODULE', '__filename'),
  'esm/pipeline.cts': TYPESCRIPT.replace('OWN_MODULE', '__filename'),
  'plain.cjs': "module.exports = require('millrace').Dataset.range(9).skip(0).batch(2);",
};

let project: string;

test.before(async () => {
  project = await createProject();
  for (const [path, source] of Object.entries(MODULES)) await write(join(project, path), source);
});

test.after.always(() => rm(project, { recursive: true, force: true }));

async function millrace(main: string, ...args: string[]): Promise<unknown> {
  return JSON.parse(await runNode(project, [main, '--json', ...args]));
}

for (const module of ['esm/pipeline.ts', 'cjs/pipeline.ts', 'esm/pipeline.cts']) {
  test(`the command loads ${module}, whose own kernel runs in the pool`, async (t) => {
    const installed = 'node_modules/millrace/dist/src/cli/main.js';
    t.like(await millrace(installed, 'head', module, '2', '--threads', '1'), {
      elements: [{ value: [0, false] }, { value: [10, false] }],
    });
  });
}

test('the command works with a dataset from another copy of the package', async (t) => {
  const on = (command: string, ...flags: string[]) =>
    millrace(OTHER_COPY, command, 'plain.cjs', ...flags);
  t.like(await on('explain'), { stages: [{ nodes: [{ op: 'range' }, { op: 'batch' }] }] });
  t.like(await on('head'), { elements: [{ value: { dtype: 'float64', data: [0, 1] } }] });
  t.like(await on('profile'), { elements: 5, nodes: [{ elements: 9 }] });
  t.like(await on('run', '-o', 'out'), { status: 'finished', resumedAt: 0, elements: 5 });
  t.like(await millrace(OTHER_COPY, 'checkpoint', 'out', 'plain.cjs'), {
    pipeline: { fits: true },
  });
});
