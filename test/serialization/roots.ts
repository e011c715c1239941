import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import { Dataset, type Kernel } from '../../src/index.ts';
import { encodeGraph, type KernelLocation } from '../../src/serialization/format.ts';
import { createTree } from '../io/helpers.ts';
import { ROOT, runNode, write } from '../loaders/project.ts';
import { KERNEL_ROOT } from './examples.ts';
import * as k from './kernels.ts';

const PACKAGE = JSON.stringify(new URL('../../src/index.js', import.meta.url).href);

/** A module with the kernel `times`. */
const moduleOf = (factor: number, more = '') => `
  import { Dataset, kernel } from ${PACKAGE};
  ${more}
  export const times = kernel(import.meta.url, (x) => x * ${factor});`;

async function createKernel(path: string, source: string): Promise<Kernel<number, number>> {
  await write(path, source);
  return (await import(pathToFileURL(path).href)).times;
}

const run = (bytes: Uint8Array, kernelRoot?: string, threads = 0) =>
  Dataset.deserialize(bytes, { kernelRoot }).toArray({ threads });

const mapping = (...locations: KernelLocation[]) =>
  encodeGraph({
    nodes: [
      { name: 'n0', op: 'of', inputs: [], params: { value: 1 } },
      ...locations.map((_, i) => ({
        name: `n${i + 1}`,
        op: 'map',
        inputs: [`n${i}`],
        params: {},
        functions: { fn: i },
      })),
    ],
    kernels: locations.map((location) => ({ ...location, args: undefined })),
  });

const timesIn = (module: string) => ({ module, keys: ['times'] });

test('kernelRoot may be the working directory, above it, or the folder of the kernels', async (t) => {
  const bytes = Dataset.of(1).map(k.plus.with(2)).serialize();
  t.false(Buffer.from(bytes).includes(ROOT));
  for (const root of [undefined, join(ROOT, '..'), 'dist', KERNEL_ROOT.href]) {
    t.deepEqual(await run(bytes, root), [3], root);
  }
  t.throws(() => run(bytes, 'dist/src'), {
    code: 'ERR_NOT_FOUND',
    message: /^map #2: .*kernelRoot/,
  });
});

test('a kernel outside the working directory loads only from a root that is given', async (t) => {
  const [folder, moved] = [createTree(t), createTree(t)];
  const file = 'a #1?%2e/k.mjs';
  const dataset = Dataset.of(1).map(await createKernel(join(folder, file), moduleOf(2)));
  const bytes = dataset.serialize();
  t.throws(() => run(bytes), { message: /outside kernelRoot/ });
  t.throws(() => dataset.serialize({ kernelRoot: '.' }), { message: /outside kernelRoot/ });
  t.deepEqual(await run(bytes, folder), [2]);
  await write(join(moved, file), moduleOf(3));
  t.deepEqual(await run(bytes, moved, 1), [3]);
});

test('a module is not taken for its namesake', async (t) => {
  const root = createTree(t);
  await write(join(root, 'k.mjs'), moduleOf(2));
  await write(join(root, 'a/k.mjs'), moduleOf(3));
  const bytes = mapping(timesIn('k.mjs'), timesIn('a/k.mjs'));
  t.deepEqual(await run(bytes, root), [6]);
  t.throws(() => run(bytes, join(root, 'a')), { code: 'ERR_NOT_FOUND' });
});

/** A module that leaves a file if it is ever run. */
async function createTelltale(t: ExecutionContext, path: string) {
  const sign = join(createTree(t), 'ran');
  const tell = `import { writeFileSync } from 'node:fs'; writeFileSync(${JSON.stringify(sign)}, '');`;
  await write(path, moduleOf(2, tell));
  return () => existsSync(sign);
}

test('nothing outside the root is imported', async (t) => {
  const folder = createTree(t, ['root/data.json']);
  const [root, outside] = [join(folder, 'root'), join(folder, 'root-2/k.mjs')];
  const hasRun = await createTelltale(t, outside);
  symlinkSync(outside, join(root, 'link.mjs'));
  symlinkSync(join(folder, 'root-2'), join(root, 'linked'), 'junction');
  const modules = [
    '../root-2/k.mjs',
    'a/../../root-2/k.mjs',
    '..\\root-2\\k.mjs',
    '%2e%2e/root-2/k.mjs',
    'link.mjs',
    'linked/k.mjs',
    'link.mjs?a.mjs',
    outside,
    pathToFileURL(outside).href,
    'data:text/javascript,//.js',
    'node:fs',
    'data.json',
    'k\0.mjs',
    '',
  ];
  for (const module of modules) {
    t.throws(
      () => run(mapping(timesIn(module)), root),
      { message: /^n1: The kernel's module/ },
      module,
    );
  }
  t.false(hasRun());
  t.deepEqual(await run(mapping(timesIn('root-2/k.mjs')), folder), [2]);
  t.true(hasRun());
});

test('no module or source runs if any kernel is refused', async (t) => {
  const root = createTree(t);
  const hasRun = await createTelltale(t, join(root, 'k.mjs'));
  const source = '(globalThis.hasEvaluated = true, (x) => x)';
  t.throws(() => run(mapping(timesIn('k.mjs'), { source }), root), {
    message: /^n2: .*allowInline/,
  });
  t.false(hasRun());
  t.false('hasEvaluated' in globalThis);
});

test('only a kernel among the exports is called', (t) => {
  for (const keys of [['notAKernel'], ['gone'], ['plus', 'with'], ['heard', 'constructor'], []]) {
    t.throws(() => run(mapping({ module: 'kernels.js', keys }), KERNEL_ROOT.href), {
      message: /^n1: .*exports no kernel named/,
    });
  }
  t.false(k.heard.includes('called'));
});

test("a module's exports are searched once for all the variants of a kernel", async (t) => {
  const root = createTree(t);
  const source = `import { kernel } from ${PACKAGE};
    const inner = kernel(import.meta.url, (x) => x + 1);
    export let searches = 0;
    export const group = { get inner() { return searches++, inner; } };`;
  await write(join(root, 'k.mjs'), source);
  const location = { module: 'k.mjs', keys: ['group', 'inner'] };
  Dataset.deserialize(mapping(location, location, location), { kernelRoot: root });
  t.is((await import(pathToFileURL(join(root, 'k.mjs')).href)).searches, 1);
});

test('a module with a top-level await is stored and loaded without one', async (t) => {
  const root = createTree(t);
  const source = `import { kernel } from ${PACKAGE};
    await null;
    const make = (factor) => kernel(import.meta.url, (x) => x * factor);
    export const double = make(2), times = make(3), hide = () => make(4);`;
  const times = await createKernel(join(root, 'k.mjs'), source);
  const bytes = Dataset.of(1).map(times).serialize();
  for (const threads of [0, 1]) t.deepEqual(await run(bytes, root, threads), [3]);
  const { hide } = await import(pathToFileURL(join(root, 'k.mjs')).href);
  t.throws(() => Dataset.of(1).map(hide()).serialize(), { message: /not exported/ });
});

test('a module that fails to load, or needs its own kernel to load, is an error', async (t) => {
  const root = createTree(t);
  await write(join(root, 'k.mjs'), moduleOf(2, "throw new Error('broken');"));
  t.throws(() => run(mapping(timesIn('k.mjs')), root), { code: 'ERR_KERNEL', message: /broken/ });
  for (const [i, wait] of ['', 'await null;'].entries()) {
    const source = `${moduleOf(2, wait)} Dataset.of(1).map(times).serialize();`;
    await t.throwsAsync(createKernel(join(root, `${i}.mjs`), source), {
      message: /has not finished loading/,
    });
  }
});

test('a pipeline and its checkpoint go on in another process, in a project that has moved', async (t) => {
  const [project, moved] = [createTree(t), createTree(t)];
  await write(join(project, 'src/k.mjs'), moduleOf(2));
  await write(join(project, 'data.jsonl'), '1\n2\n3\n4\n5\n6\n');
  const head = `import { readFileSync, writeFileSync } from 'node:fs';
    import { Dataset, readJsonLines } from ${PACKAGE};`;
  await write(
    join(project, 'first.mjs'),
    `${head} import { times } from './src/k.mjs';
    const dataset = readJsonLines('data.jsonl').shuffle(6).map(times);
    writeFileSync('pipeline', dataset.serialize());
    const iterator = dataset.iterator({ threads: 0 });
    await iterator.next();
    writeFileSync('checkpoint', iterator.save());
    for await (const element of iterator) console.log(element);`,
  );
  await write(
    join(project, 'second.mjs'),
    `${head} const dataset = Dataset.deserialize(readFileSync('pipeline'));
    const restore = readFileSync('checkpoint');
    for await (const element of dataset.iterator({ threads: 0, restore })) console.log(element);`,
  );
  const rest = await runNode(project, ['first.mjs']);
  cpSync(project, moved, { recursive: true });
  await write(join(project, 'src/k.mjs'), 'throw new Error()');
  t.regex(rest, /^(\d+\n){5}$/);
  t.is(await runNode(moved, ['second.mjs']), rest);
});
