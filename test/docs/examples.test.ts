import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import test from 'ava';
import { compile, createProject, runNode, write } from '../loaders/project.ts';
import { examplesOf, readPages } from './pages.ts';
import { writeSampleFiles } from './sample-files.ts';

const pages = readPages()
  .map((page) => ({ path: page.path, examples: examplesOf(page) }))
  .filter(({ examples }) => examples.length > 0);

let project: string;

test.before('the examples compile', async () => {
  project = await createProject();
  await write(join(project, 'package.json'), JSON.stringify({ type: 'module' }));
  const files: string[] = [];
  for (const { path, examples } of pages) {
    await writeSampleFiles(join(project, path));
    for (const { file, source } of examples) {
      if (files.includes(join(path, file))) throw new Error(`${path} has two files named ${file}.`);
      files.push(join(path, file));
      await write(join(project, path, file), source);
    }
  }
  await compile(project, files);
});

test.after.always(() => rm(project, { recursive: true, force: true }));

for (const { path, examples } of pages) {
  test(`the examples of ${path} run, and print what it shows`, async (t) => {
    for (const { file, output } of examples) {
      const running = runNode(join(project, path), [file.replace(/\.ts$/, '.js')]);
      if (output === undefined) await t.notThrowsAsync(running, file);
      else t.is(await running, output, file);
    }
  });
}
