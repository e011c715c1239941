import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import test from 'ava';
import { decode } from 'gpt-tokenizer/encoding/r50k_base';
import { readParquet } from '../../src/index.ts';
import { createTree } from '../io/helpers.ts';

const END_OF_TEXT = 50256;

/** Runs an example as npm does when it is called in `folder`. */
async function run(
  folder: string,
  name: string,
  args: string[] = [],
  threads = 0,
): Promise<string> {
  const main = fileURLToPath(new URL(`../../examples/${name}/main.js`, import.meta.url));
  const env = { ...process.env, INIT_CWD: folder, MILLRACE_THREADS: String(threads) };
  return (await promisify(execFile)(process.execPath, [main, ...args], { env })).stdout;
}

const homeOf = (folder: string, name: string): string => join(folder, '.cache', 'examples', name);

function linesOf<T>(...path: string[]): T[] {
  return readFileSync(join(...path), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

function rowsIn<T extends object>(...path: string[]): Promise<T[]> {
  return readParquet<T>('*.parquet', { cwd: join(...path) }).toArray({ threads: 0 });
}

test('inference gives each photo the model’s answer, and rejects the broken one', async (t) => {
  const folder = createTree(t);
  t.regex(await run(folder, 'inference'), /24 photos/);
  const output = join(homeOf(folder, 'inference'), 'output');
  type Result = { path: string; label: string } & Record<'red' | 'green' | 'blue', number>;
  const results = linesOf<Result>(output, 'part-00000.jsonl');
  // JPEG moves a colour by a step or two.
  const tens = (value: number): number => Math.round(value / 10);
  t.deepEqual(
    results.map(({ path, red, green, blue }) => [basename(path), ...[red, green, blue].map(tens)]),
    Array.from({ length: 24 }, (_, index) => [
      `${String(index).padStart(2, '0')}.jpg`,
      index,
      10,
      23 - index,
    ]),
  );
  t.deepEqual(
    [0, 11, 23].map((index) => results[index].label),
    ['blue', 'grey', 'orange'],
  );
  const rejects = linesOf(output, 'rejects.jsonl');
  t.is(rejects.length, 1);
  t.regex(JSON.stringify(rejects[0]), /broken\.jpg/);
});

test('tokens packs rows that decode to the documents, special-token text and all', async (t) => {
  const folder = createTree(t);
  await run(folder, 'tokens', [], 1);
  const home = homeOf(folder, 'tokens');
  const rows = await rowsIn<Record<'values' | 'segmentIds', ArrayLike<number>>>(home, 'output');
  t.deepEqual(new Set(rows.map(({ values }) => values.length)), new Set([1024]));
  const ids = rows.flatMap(({ values, segmentIds }) =>
    Array.from(values).filter((_, at) => segmentIds[at] > 0),
  );
  const texts = linesOf<{ text: string }>(home, 'sample', 'documents.jsonl').map(
    ({ text }) => text,
  );
  t.true(texts.some((text) => text.includes('<|endoftext|>')));
  t.is(decode(ids), texts.map((text) => `${text}<|endoftext|>`).join(''));
  t.is(ids.filter((id) => id === END_OF_TEXT).length, texts.length);
});

test('parquet keeps the digits of ids and postcodes', async (t) => {
  const folder = createTree(t);
  await run(folder, 'parquet');
  const rows = await rowsIn(homeOf(folder, 'parquet'), 'output');
  t.is(rows.length, 1000);
  t.deepEqual(rows.slice(1, 3), [
    { id: 9007199254740993n, postcode: '00502', city: 'Zürich', price: 0.25, paid: false },
    { id: 9007199254740994n, postcode: '00503', city: 'Washington, D.C.', price: 0.5, paid: true },
  ]);
});

test('training sees every record twice, and its loss falls as if it had never stopped', async (t) => {
  const folder = createTree(t);
  const first = await run(folder, 'training', ['--steps', '5', '--output', 'saved']);
  const sample = join(homeOf('.', 'training'), 'sample', '*.tfrecord');
  const [second, unbroken] = await Promise.all([
    run(folder, 'training', [sample, '--output', 'saved']),
    run(folder, 'training'),
  ]);
  t.regex(first, /checkpoint is at step 5\./);
  const stepsOf = (output: string): number[][] =>
    [...output.matchAll(/^step (\d+): (\d+) records, loss (\S+)$/gm)].map((match) =>
      match.slice(1).map(Number),
    );
  const steps = stepsOf(first + second);
  t.deepEqual(
    steps.map(([step, size]) => [step, size]),
    Array.from({ length: 16 }, (_, index) => [index + 1, index < 15 ? 256 : 160]),
  );
  t.deepEqual(steps, stepsOf(unbroken));
  const losses = steps.map(([, , loss]) => loss);
  t.true(losses[15] < losses[0] / 4, String(losses));
});
