import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { decodeCheckpoint } from '../../src/checkpoint/encoding.ts';
import type { Mark } from '../../src/graph/mark.ts';
import { FORMAT_NAMES } from '../../src/io/written/formats.ts';
import { registry } from '../../src/registry.ts';
import { asAnswer } from '../support/answers.ts';
import { copyOf, passes, readJson, unpackInputs } from './fixtures.ts';
import { folders } from './folders.ts';
import { opOf, optionsOf, paced, positions } from './positions.ts';

const inputs = mkdtempSync(join(tmpdir(), 'millrace-'));
test.before(() => unpackInputs(inputs));
test.after.always(() => rmSync(inputs, { recursive: true }));

for (const [title, { elements, checkpoints }] of passes) {
  test(`the stored checkpoints of ${title} still restore`, async (t) => {
    for (const [count, checkpoint] of Object.entries(checkpoints)) {
      const restore = Buffer.from(checkpoint, 'base64');
      const rest = await paced(title, inputs).toArray({ ...optionsOf(title), threads: 0, restore });
      t.deepEqual(rest.map(asAnswer), elements.slice(Number(count)), `after ${count}`);
    }
  });
}

for (const name of Object.keys(folders)) {
  test(`the stored folder ${name} still opens`, async (t) => {
    t.deepEqual(
      asAnswer(await folders[name].open(copyOf(t, name))),
      readJson('folders', `${name}.json`),
    );
  });
}

const flatten = (mark: Mark): Mark[] => [
  mark,
  ...mark.inputs.flatMap(([, input]) => flatten(input)),
];

/** An op that has marks is stored only by one that has left the start. */
function storesItsOp(title: string): boolean {
  const op = opOf(title);
  const beforeEnd = Object.values(passes.get(title)?.checkpoints ?? {}).at(-2);
  if (beforeEnd === undefined) return false;
  const { mark, fingerprint } = decodeCheckpoint(Buffer.from(beforeEnd, 'base64'));
  const marks = flatten(mark).filter((each) => each.op === op);
  if (marks.length > 0) return marks.some(({ position }) => position > 0);
  return fingerprint.some(([name]) => name === op);
}

test('every op has a stored checkpoint from the middle of a pass', (t) => {
  const stored = Object.keys(positions).filter(storesItsOp).map(opOf);
  // A checkpoint has no trace of prefetch.
  const lacking = [...registry.keys()].filter((op) => op !== 'prefetch' && !stored.includes(op));
  t.deepEqual(lacking, [], 'Add a pipeline to test/stored/positions.ts, and run record.ts.');
});

test('every written format has a stored folder', (t) => {
  const lacking = FORMAT_NAMES.filter((format) => !(format in folders));
  t.deepEqual(lacking, [], 'Add one to test/stored/folders.ts, and run record.ts.');
});
