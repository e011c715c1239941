import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { Dataset, readLines, type Tensor } from '../../src/index.ts';
import { readSaving, readSome } from '../support/resume.ts';

const LENGTH = 12;
const seed = 2;

type Build = (input: Dataset<number>) => Dataset<number | Tensor>;

/** With each: whether the restore can always leave a gap for the element, and so never has to stop. */
const pipelines: Record<string, [Build, canGoOn: boolean]> = {
  'batch and shuffle': [(input) => input.batch(2).shuffle(8, { seed }), false],
  'filter and shuffle': [(input) => input.filter(() => true).shuffle(4, { seed }), false],
  'ignoreErrors and batch': [(input) => input.ignoreErrors().batch(2), true],
  'ignoreErrors, shuffle and batch': [
    (input) => input.ignoreErrors().shuffle(4, { seed }).batch(2),
    true,
  ],
  'ignoreErrors, batch and shuffle': [
    (input) => input.ignoreErrors().batch(2).shuffle(3, { seed }),
    false,
  ],
  'ignoreErrors and filter': [(input) => input.ignoreErrors().filter((x) => x >= 0), false],
  'ignoreErrors and cache': [(input) => input.ignoreErrors().cache(), true],
  'shuffle, ignoreErrors and batch': [
    (input) => input.shuffle(4, { seed }).ignoreErrors().batch(2),
    true,
  ],
};

for (const [name, [build, canGoOn]] of Object.entries(pipelines)) {
  test(`an element that fails only after the restore moves no other through ${name}`, async (t) => {
    const failingAt = (bad: number) =>
      build(
        Dataset.range(LENGTH).map((x) => (x === bad ? (JSON.parse('') as number) : x)),
      ).ignoreErrors();
    const { elements, checkpoints } = await readSaving(failingAt(-1));
    for (const [position, restore] of checkpoints.entries()) {
      for (let bad = 0; bad < LENGTH; bad++) {
        const rest = await failingAt(bad)
          .toArray({ restore })
          .catch((error: Error) => error);
        if (rest instanceof Error) {
          t.false(canGoOn);
          t.regex(rest.message, /restore again/);
          continue;
        }
        const received = [...elements.slice(0, position), ...rest].flatMap((x) =>
          typeof x === 'number' ? x : (x.toArray() as number[]),
        );
        const others = (values: number[]) =>
          values.filter((x) => x !== bad).toSorted((a, b) => a - b);
        t.deepEqual(others(received), others([...Array(LENGTH).keys()]), `${bad} from ${position}`);
      }
    }
  });
}

test('a file that has changed is refused wherever in it the checkpoint was saved', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  const [first, second] = ['first.txt', 'second.txt'].map((name) => join(folder, name));
  const lines = readLines([first, second]).shuffle(20, { seed });
  writeFileSync(first, 'a\n'.repeat(5));
  for (const threads of [0, 1]) {
    for (const count of [1, 500, 5000, 50_000]) {
      writeFileSync(second, 'aaaa\n'.repeat(100_000));
      await using iterator = lines.iterator({ threads });
      await readSome(iterator, count);
      writeFileSync(second, 'bb\n'.repeat(200_000));
      await t.throwsAsync(lines.toArray({ restore: iterator.save(), threads }), {
        code: 'ERR_CHECKPOINT_MISMATCH',
        message: /second\.txt/,
      });
    }
  }
});
