import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import test from 'ava';
import { createTree } from './helpers.ts';

test("a string keeps its byte order mark without msgpackr's optional addon", async (t) => {
  const texts = [`\uFEFF${'a'.repeat(100)}`, 'next'];
  const program = `
    import { Dataset } from 'millrace';
    const [folder, texts] = process.argv.slice(1);
    await Dataset.from(JSON.parse(texts)).write(folder, { threads: 0 });
    console.log(JSON.stringify(await Dataset.load(folder).toArray({ threads: 0 })));`;
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '-e', program, createTree(t), JSON.stringify(texts)],
    { env: { ...process.env, MSGPACKR_NATIVE_ACCELERATION_DISABLED: 'true' } },
  );
  t.deepEqual(JSON.parse(stdout), texts);
});

test('a package whose inner modules we import is held to one version', (t) => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const names = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => [
      ...readFileSync(join('src', file), 'utf8').matchAll(/(?:from |import\()'(\w[\w-]*)\/src\//g),
    ])
    .map(([, name]) => name);
  t.true(names.includes('hyparquet'));
  for (const name of new Set(names)) t.regex(dependencies[name], /^\d+\.\d+\.\d+$/, name);
});
