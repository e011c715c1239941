import { readFileSync } from 'node:fs';
import test from 'ava';
import { examples, spell, type Recorded } from './format-examples.ts';

// These were written by format version 1. They are never recorded again: users hold the like.
const recorded: Record<string, Recorded> = JSON.parse(
  readFileSync('test/fixtures/checkpoints/version-1.json', 'utf8'),
);

for (const [name, { checkpoint, rest }] of Object.entries(recorded)) {
  test(`a version 1 checkpoint of ${name} still restores`, async (t) => {
    for (const threads of [0, 2]) {
      const elements = await examples[name]().toArray({
        restore: Buffer.from(checkpoint, 'base64'),
        threads,
      });
      const inOrder = (list: string[]) => (name === 'unordered' ? list.toSorted() : list);
      t.deepEqual(inOrder(elements.map(spell)), inOrder(rest));
    }
  });
}
