import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import { Dataset, readLines } from '../../src/index.ts';
import { createTree } from '../io/helpers.ts';
import { testOperator } from '../support/operator-table.ts';
import { readSaving } from '../support/resume.ts';

const FILES = ['b.txt', 'a.txt', '.hidden.txt', 'deep/er/c.txt', 'd.csv'];

const names = (
  t: ExecutionContext,
  ...[patterns, options]: Parameters<typeof Dataset.listFiles>
) => {
  const cwd = createTree(t, FILES);
  return Dataset.listFiles(patterns, { cwd, ...options }).map((path) => path.slice(cwd.length + 1));
};

testOperator('listFiles', {
  'sorts, and passes over hidden files': {
    build: (t) => names(t, '*.txt'),
    op: 'map',
    yields: ['a.txt', 'b.txt'],
  },
  'goes to any depth, and lists a file once': {
    build: (t) => names(t, ['**/*.txt', 'a.*']),
    op: 'map',
    yields: ['a.txt', 'b.txt', 'deep/er/c.txt'],
  },
  'shuffles by a seed': {
    build: (t) => names(t, '*', { shuffle: true, seed: 1 }),
    op: 'map',
    yields: ['b.txt', 'd.csv', 'a.txt'],
  },
  'may match nothing': {
    build: (t) =>
      Dataset.listFiles('*.png', { cwd: createTree(t), allowEmpty: true, name: 'photos' }),
    named: 'photos',
    yields: [],
    spec: 'string',
  },
  'refuses a number': { build: () => Dataset.listFiles(5 as never), throws: /^listFiles #1: .*5/ },
  'refuses a shuffle that is no flag': {
    build: () => Dataset.listFiles('*', { shuffle: 100 as never }),
    throws: /shuffle must be true or false/,
  },
});

test('listFiles reports no match, even under ignoreErrors', async (t) => {
  const cwd = createTree(t, FILES);
  const error = await t.throwsAsync(Dataset.listFiles('*.png', { cwd }).ignoreErrors().toArray(), {
    code: 'ERR_NOT_FOUND',
  });
  t.true(error.message.includes('*.png') && error.message.includes(cwd));
});

const changes = {
  'now there are 3': (cwd: string) => writeFileSync(join(cwd, 'z.txt'), ''),
  'now there are 1': (cwd: string) => rmSync(join(cwd, 'b.txt')),
  'their names differ': (cwd: string) => renameSync(join(cwd, 'b.txt'), join(cwd, 'c.txt')),
};

for (const [op, read] of Object.entries({
  listFiles: (pattern: string | URL, cwd?: string) => Dataset.listFiles(pattern, { cwd }),
  readLines: (pattern: string | URL, cwd?: string) => readLines(pattern, { cwd }),
})) {
  const createFiles = (t: ExecutionContext) => {
    const folder = createTree(t);
    for (const name of ['a.txt', 'b.txt']) writeFileSync(join(folder, name), `${name}\n`);
    return folder;
  };

  for (const [cause, change] of Object.entries(changes)) {
    test(`${op} refuses a restore when ${cause}`, async (t) => {
      const cwd = createFiles(t);
      const { checkpoints } = await readSaving(read('*.txt', cwd));
      change(cwd);
      for (const restore of checkpoints.slice(1, 3)) {
        await t.throwsAsync(read('*.txt', cwd).iterator({ restore }).next(), {
          code: 'ERR_CHECKPOINT_MISMATCH',
          message: new RegExp(`The file list has changed: .* with 2 files, and ${cause}`),
        });
      }
    });
  }

  for (const [form, open] of Object.entries({
    cwd: (folder: string) => read('*.txt', folder),
    'an absolute pattern': (folder: string) => read(join(folder, '*.txt')),
    'a URL': (folder: string) => read(pathToFileURL(join(folder, '*.txt'))),
  })) {
    test(`${op} resumes in a moved folder that is given by ${form}`, async (t) => {
      const [before, after] = [createFiles(t), createFiles(t)];
      const { checkpoints } = await readSaving(open(before));
      t.deepEqual(await open(after).toArray({ restore: checkpoints[1] }), [
        op === 'readLines' ? 'b.txt' : join(after, 'b.txt'),
      ]);
    });
  }
}
