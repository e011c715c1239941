import {
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { Dataset, inline, readLines, Tensor, type MillraceError } from '../../src/index.ts';
import { settling } from '../../src/io/cache/entry.ts';
import { tokenize } from '../../src/kernels/text/index.ts';
import { asAnswer } from '../support/answers.ts';
import { linesOf } from '../support/kernels.ts';
import { leaks } from '../support/operator-leaks.ts';
import { readSaving, readSome } from '../support/resume.ts';
import { createFile, createTree } from './helpers.ts';

const HERE = { threads: 0 };
const upTo = (count: number) => Array.from({ length: count }, (_, i) => i);
const settled = () => Promise.all(settling.values());

/** A function that counts its calls, and whose source text is the same each time. */
function counting() {
  const calls: number[] = [];
  return { calls, note: (x: number) => (calls.push(x), x) };
}

async function onlyShard(folder: string) {
  await settled();
  const [entry] = readdirSync(folder);
  return join(folder, entry, 'part-00000.msgpack');
}

for (const threads of [0, 2]) {
  test(`later epochs and runs call no function on ${threads} threads`, async (t) => {
    const folder = createTree(t);
    const { calls, note } = counting();
    const build = () =>
      Dataset.range(3000)
        .shuffle(100)
        .map((x) => ({ id: note(x), row: new Tensor('int32', Int32Array.of(x, x)) }))
        .cache(folder);
    const twice = await build().repeat(2).toArray({ threads });
    const once = twice.slice(0, 3000);
    t.deepEqual(twice.slice(3000), once);
    t.deepEqual(
      await build().batch(7).toArray({ threads }),
      await Dataset.from(once).batch(7).toArray(),
    );
    t.deepEqual(await build().skip(2990).toArray({ threads }), once.slice(2990));
    t.is(calls.length, 3000);
  });
}

test('what the consumer does to an element does not reach the cache', async (t) => {
  const cached = Dataset.range(3)
    .map((x) => Float32Array.of(x))
    .cache(createTree(t));
  for await (const vector of cached) vector[0] = 9;
  t.deepEqual(
    await cached.toArray(HERE),
    upTo(3).map((x) => Float32Array.of(x)),
  );
});

test('another operator, argument, function or key has an entry of its own', async (t) => {
  const folder = createTree(t);
  const range = Dataset.range(4);
  let captured = 0;
  const variants: (() => [Dataset<unknown>, string?])[] = [
    () => [range],
    () => [Dataset.range(5)],
    () => [range.map((x) => x + 1)],
    () => [range.map((x) => x + 2)],
    () => [range.map(inline((x: number) => x + 3))],
    () => [range.map(inline((x: number) => x + 4))],
    () => [range.scan(0, (sum, x) => [sum + x, sum])],
    () => [range.scan(0, (sum, x) => [sum - x, sum])],
    () => [Dataset.fromGenerator(() => 'ab')],
    () => [Dataset.fromGenerator(() => 'cd')],
    () => [Dataset.from([range]).flatMap((inner) => inner)],
    () => [Dataset.from([range.skip(1)]).flatMap((inner) => inner)],
    ...upTo(2).map(() => (): [Dataset<unknown>, string] => [
      range.map(() => captured),
      `v${++captured}`,
    ]),
  ];
  for (const build of variants) {
    const [dataset, key] = build();
    t.deepEqual(await dataset.cache(folder, { key }).toArray(HERE), await dataset.toArray(HERE));
  }
  t.is(readdirSync(folder).length, variants.length);
});

for (const [name, build] of Object.entries({
  'a reader': (path: string) => readLines(path),
  'a function given its path': (path: string) =>
    Dataset.from([path]).map((p) => readFileSync(p, 'utf8')),
  'a closure that opens it': (path: string) => Dataset.range(1).flatMap(() => readLines(path)),
  'a kernel that opens it': (path: string) =>
    Dataset.of(0)
      .map(() => path)
      .flatMap(linesOf),
  'a vocabulary': (path: string) => Dataset.of('a').map(tokenize({ vocabulary: path })),
})) {
  test(`a changed file is noticed behind ${name}`, async (t) => {
    const [folder, path] = [createTree(t), createFile(t, 'a.txt', 'a\nb\n')];
    const read = () => (build(path) as Dataset<unknown>).cache(folder).toArray({ threads: 1 });
    const before = await read();
    t.deepEqual(await read(), before);
    t.is(readdirSync(folder).length, 1);
    writeFileSync(path, 'b\na\n');
    utimesSync(path, 1, 1);
    t.notDeepEqual(await read(), before);
  });
}

for (const [name, build] of Object.entries({
  'a closure': (pattern: string) => Dataset.of(0).flatMap(() => readLines(pattern)),
  'a kernel': (pattern: string) => Dataset.of(pattern).flatMap(linesOf),
  'a closure whose function reads them': (pattern: string) =>
    Dataset.of(0)
      .flatMap(() => Dataset.listFiles(pattern))
      .map((path) => readFileSync(path, 'utf8')),
  'a closure with a cache of its own': (pattern: string, inner: string) =>
    Dataset.of(0).flatMap(() => readLines(pattern).cache(inner)),
})) {
  test(`new and changed files are noticed when listed by ${name}`, async (t) => {
    const [folder, inner, data] = [createTree(t), createTree(t), createTree(t)];
    const source = build(join(data, '*'), inner);
    const read = () => source.cache(folder).toArray({ threads: 1 });
    writeFileSync(join(data, 'a'), 'one');
    await source.toArray(HERE);
    t.deepEqual([await read(), await read()], [['one'], ['one']]);
    t.is(readdirSync(folder).length, 1);
    writeFileSync(join(data, 'b'), 'two');
    t.deepEqual(await read(), ['one', 'two']);
    writeFileSync(join(data, 'b'), 'three');
    t.deepEqual(await read(), ['one', 'three']);
  });
}

test.serial('relative paths that a function makes follow the working folder', async (t) => {
  const cached = readLines(Dataset.of(0).map(String)).cache(createTree(t));
  const start = process.cwd();
  try {
    for (const text of ['here', 'there']) {
      process.chdir(createTree(t));
      writeFileSync('0', text);
      t.deepEqual(await cached.toArray(HERE), [text]);
    }
  } finally {
    process.chdir(start);
  }
});

test('bound functions are told apart by their names', async (t) => {
  const folder = createTree(t);
  const read = (fn: (x: number) => number) => Dataset.of(1.5).map(fn).cache(folder).toArray(HERE);
  t.deepEqual(await read(Math.floor.bind(Math)), [1]);
  t.deepEqual(await read(Math.ceil.bind(Math)), [2]);
});

/** Its first shard is full after 65 elements. */
function large(t: ExecutionContext) {
  const folder = createTree(t);
  const { calls, note } = counting();
  const source = Dataset.range(80).map((x) => Buffer.alloc(2 ** 20, note(x)));
  const firstBytes = (dataset: Dataset<Buffer>) => dataset.cache(folder).map((bytes) => bytes[0]);
  return { calls, source, firstBytes };
}

test.serial('an interrupted fill is taken up after its last shard', async (t) => {
  const { calls, source, firstBytes } = large(t);
  t.deepEqual(await firstBytes(source).take(70).toArray(HERE), upTo(70));
  calls.length = 0;
  t.deepEqual(await firstBytes(source).toArray(HERE), upTo(80));
  t.true(calls.length > 0 && calls.length <= 16, `${calls.length} calls`);
  await settled();
  t.deepEqual(await leaks(), []);
});

test.serial('a fill that may have dropped elements begins again', async (t) => {
  const { calls, source, firstBytes } = large(t);
  await firstBytes(source.ignoreErrors()).take(70).toArray(HERE);
  calls.length = 0;
  t.deepEqual(await firstBytes(source.ignoreErrors()).toArray(HERE), upTo(80));
  t.is(calls.length, 80);
});

test('a run that finds another one filling reads the input itself', async (t) => {
  const cached = Dataset.range(5000).cache(createTree(t));
  const first = cached.iterator(HERE);
  await first.next();
  t.deepEqual(await cached.toArray(HERE), upTo(5000));
  t.is((await readSome(first, Infinity)).length, 4999);
  t.deepEqual(await Dataset.zip([cached, cached]).take(2).toArray(HERE), [
    [0, 0],
    [1, 1],
  ]);
});

test('restores anywhere, whether the entry is there, gone or another order', async (t) => {
  const folder = createTree(t);
  const build = () => Dataset.range(4).shuffle(4).cache(folder).repeat(2);
  const { elements, checkpoints } = await readSaving(build(), HERE);
  for (const [position, restore] of checkpoints.entries()) {
    await settled();
    if (position % 3 > 0) rmSync(folder, { recursive: true });
    if (position % 3 > 1) await build().toArray(HERE);
    t.deepEqual(await build().toArray({ restore, ...HERE }), elements.slice(position));
  }
});

test('a restore over changed files is refused', async (t) => {
  const path = createFile(t, 'a.txt', 'a\nb\n');
  const cached = readLines(path).cache(createTree(t));
  await cached.toArray(HERE);
  const { checkpoints } = await readSaving(cached, HERE);
  const restoreOver = (text: string) => {
    writeFileSync(path, text);
    return cached.toArray({ restore: checkpoints[1], ...HERE });
  };
  for (const text of ['first\na\nb\n', 'b\na\n']) {
    await t.throwsAsync(restoreOver(text), { code: 'ERR_CHECKPOINT_MISMATCH' });
  }
  t.deepEqual(await restoreOver('a\nb\n'), ['b']);
});

test('a failure is kept only if it is dropped, and is then reported in each run', async (t) => {
  let bad = 1;
  const source = Dataset.range(3).map((x) => (x === bad ? (JSON.parse('') as number) : x));
  const [strict, tolerant] = [source.cache(createTree(t)), source.cache(createTree(t))];
  const errors: MillraceError[] = [];
  const survivors = tolerant.ignoreErrors({ onError: (error) => errors.push(error) });
  await t.throwsAsync(strict.toArray(HERE), { code: 'ERR_KERNEL' });
  t.deepEqual(await survivors.toArray(HERE), [0, 2]);
  bad = -1;
  t.deepEqual(await strict.toArray(HERE), [0, 1, 2]);
  t.deepEqual(await survivors.toArray(HERE), [0, 2]);
  t.like(errors[1], { code: 'ERR_KERNEL', index: 1, message: errors[0].message });
  const { name, message } = errors[0].cause as Error;
  t.like(errors[1].cause, { name, message });
  t.deepEqual(await tolerant.toArray(HERE), [0, 1, 2]);
});

test('a cut shard is filled again, and a damaged one is never passed over', async (t) => {
  const folders = [createTree(t), createTree(t)];
  const [cut, flipped] = folders.map((folder) => Dataset.range(50).cache(folder).ignoreErrors());
  for (const dataset of [cut, flipped]) await dataset.toArray(HERE);
  truncateSync(await onlyShard(folders[0]), 30);
  t.deepEqual(await cut.toArray(HERE), upTo(50));
  const shard = await onlyShard(folders[1]);
  writeFileSync(shard, readFileSync(shard).fill(7, statSync(shard).size - 1));
  await t.throwsAsync(flipped.toArray(HERE), {
    code: 'ERR_DATA_LOSS',
    message: /Remove that folder/,
  });
});

// This was written by format version 1, and is never recorded again. A refill would draw anew.
test('an entry of format version 1 is still found and read', async (t) => {
  const [sample, folder] = ['test/fixtures/cache/version-1', createTree(t)];
  cpSync(sample, folder, { recursive: true });
  const ids = Dataset.from(['a b', 'c']).map(tokenize({ buckets: 9 }));
  const elements = await Dataset.zip([Dataset.random(), ids])
    .cache(folder, { key: 1 })
    .toArray(HERE);
  t.deepEqual(asAnswer(elements), JSON.parse(readFileSync(`${sample}.json`, 'utf8')));
});
