// Stores the samples that have no fixture yet: node dist/test/stored/record.js NEW_FILE.json
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { asAnswer } from '../support/answers.ts';
import { readSaving } from '../support/resume.ts';
import { FIXTURES, passes, unpackInputs, type Pass } from './fixtures.ts';
import { folders } from './folders.ts';
import { optionsOf, paced, positions } from './positions.ts';

const scratch = mkdtempSync(join(tmpdir(), 'millrace-'));

const store = (path: string, value: unknown): void =>
  writeFileSync(join(FIXTURES, path), `${JSON.stringify(value, null, 1)}\n`, { flag: 'wx' });

async function recordPass(title: string): Promise<Pass> {
  const { elements, checkpoints } = await readSaving(paced(title, scratch), optionsOf(title));
  const counts = [1 / 3, 3 / 4].map((part) => Math.floor(part * elements.length));
  const saved = [...counts, elements.length].map((count) => [
    count,
    Buffer.from(checkpoints[count]).toString('base64'),
  ]);
  return { elements: elements.map(asAnswer), checkpoints: Object.fromEntries(saved) };
}

await unpackInputs(scratch);
const added: [string, Pass][] = [];
for (const title of Object.keys(positions)) {
  if (!passes.has(title)) added.push([title, await recordPass(title)]);
}
if (added.length > 0) store(join('positions', process.argv[2]), Object.fromEntries(added));

for (const [name, sample] of Object.entries(folders)) {
  const folder = join(FIXTURES, 'folders', name);
  if (existsSync(folder)) continue;
  await sample.make(folder);
  cpSync(folder, join(scratch, name), { recursive: true });
  store(join('folders', `${name}.json`), asAnswer(await sample.open(join(scratch, name))));
}
rmSync(scratch, { recursive: true });
