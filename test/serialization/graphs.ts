import test from 'ava';
import { Dataset, Graph, inline, kernel, readLines } from '../../src/index.ts';
import * as k from './kernels.ts';

const copyOf = (dataset: Dataset<unknown>) => Dataset.deserialize(dataset.serialize());
const namesOf = (dataset: Dataset<unknown>) => dataset.toGraph().nodes.map(({ name }) => name);

test('toGraph gives the pipeline as it was written, closures included', (t) => {
  const fn = (line: string) => line.length;
  const graph = readLines(new URL('file:///data/a.txt'), { encoding: 'latin1' })
    .map(fn, { name: 'measure', retries: undefined })
    .repeat()
    .batch(2, { dropRemainder: true })
    .toGraph();
  t.true(graph instanceof Graph);
  t.deepEqual(graph.nodes, [
    {
      name: 'readLines #2 (files)',
      op: 'listFiles',
      inputs: [],
      params: { files: 'file:///data/a.txt' },
    },
    {
      name: 'readLines #2',
      op: 'readLines',
      inputs: ['readLines #2 (files)'],
      params: { encoding: 'latin1' },
    },
    { name: 'measure', op: 'map', inputs: ['readLines #2'], params: { fn } },
    { name: 'repeat #4', op: 'repeat', inputs: ['measure'], params: {} },
    {
      name: 'batch #5',
      op: 'batch',
      inputs: ['repeat #4'],
      params: { size: 2, dropRemainder: true },
    },
  ]);
});

test('a graph has unique and valid names, and a copy has the original ones', (t) => {
  const given = ['a', 'a', 'a (2)', 'a', 'x:1', 'x:1', '^c', '_c', '\ud800'];
  const chain = [Dataset.range(3, { name: 'x' })];
  for (const name of given) chain.push(chain.at(-1)!.skip(0, { name }));
  const names = [
    'x',
    'a',
    'a (3)',
    'a (2)',
    'a (4)',
    'x:1 (1)',
    'x:1 (2)',
    '_c (2)',
    '_c',
    '\ud800',
  ];
  t.deepEqual(namesOf(chain.at(-1)!), names);
  t.deepEqual(namesOf(copyOf(chain.at(-1)!)), names);
  t.deepEqual(
    chain.map((dataset) => copyOf(dataset).name),
    ['x', ...given],
  );
});

test('a node with two consumers stays one node', (t) => {
  let dataset = Dataset.range(3).shuffle(3);
  for (let i = 0; i < 40; i++) dataset = dataset.concat(dataset);
  const graph = copyOf(dataset).toGraph();
  t.is(graph.nodes.length, 42);
  t.is(graph.fanOut('shuffle #2').length, 2);
});

test('a chain of 10,000 maps makes the round trip', (t) => {
  let dataset = Dataset.range(3);
  for (let i = 0; i < 10_000; i++) dataset = dataset.map(k.plus.with(i), { name: 'step' });
  const bytes = dataset.serialize();
  const copy = Dataset.deserialize(bytes);
  t.is(copy.toGraph().nodes.length, 10_001);
  t.true(Buffer.from(copy.serialize()).equals(bytes));
});

test('later changes to arguments and options do not reach the bytes', (t) => {
  const [patterns, data, weights] = [['*.txt'], [[1]], [1, 2]];
  const options = { boundaries: [2], batchSizes: [1, 1] };
  const parts = [Dataset.listFiles(patterns), Dataset.from(data).bucketByLength(options)];
  const dataset = Dataset.sampleFrom(parts, { weights });
  const before = dataset.serialize();
  for (const list of [patterns, data, weights, options.boundaries]) list.pop();
  t.deepEqual(dataset.serialize(), before);
});

test('arguments are checked before they are copied', (t) => {
  const cyclic: unknown[] = [];
  cyclic.push(cyclic);
  t.throws(() => Dataset.listFiles(cyclic as never), { code: 'ERR_INVALID_ARGUMENT' });
  t.throws(() => readLines(cyclic as never), { code: 'ERR_INVALID_ARGUMENT' });
});

test("a copy's onError is the kernel", async (t) => {
  const dataset = Dataset.range(2).map(k.invert, { name: 'unheard of' });
  t.deepEqual(await copyOf(dataset.ignoreErrors({ onError: k.hear })).toArray({ threads: 0 }), [1]);
  t.is(k.heard.filter((message) => message.startsWith('unheard of')).length, 1);
});

const name = 'culprit';
const one = Dataset.range(1);
const closure = () => [] as never;
const nested = (levels: number): unknown => (levels === 0 ? -0 : [nested(levels - 1)]);
const withArgs = (args: unknown) => one.map(k.plus.with(args as never), { name });

const REFUSED: Record<string, [Dataset<unknown>, RegExp]> = {
  "map's closure": [one.map(closure, { name }), /"fn", which is a closure.*kernel\(import\.meta/],
  "scan's closure": [one.scan(0, closure, { name }), /"step", which is a closure/],
  'a generator': [Dataset.fromGenerator(closure, { name }), /"generate", which is a closure/],
  onError: [one.ignoreErrors({ onError: closure, name }), /"onError", which is a closure/],
  length: [
    one.bucketByLength({ boundaries: [], batchSizes: [1], length: closure, name }),
    /"length", which is a closure/,
  ],
  'datasets as data': [Dataset.from([one], { name }), /"data\[0\]".* Dataset\. Join datasets with/],
  'an instance': [withArgs({ at: [new URL('file:///')] }), /"args\.at\[0\]".* instance of URL/],
  'shared memory': [withArgs([new Int32Array(new SharedArrayBuffer(4))]), /shared memory/],
  'a kernel that is not exported': [
    one.map(kernel(new URL('kernels.js', import.meta.url), closure), { name }),
    /not exported from .*kernels\.js/,
  ],
  'a module that is no file': [
    one.map(kernel('data:text/javascript,', closure), { name }),
    /not a plain JavaScript/,
  ],
};

for (const [what, [dataset, message]] of Object.entries(REFUSED)) {
  test(`serialize refuses ${what}, and names the node`, (t) => {
    const error = t.throws(() => dataset.take(1).serialize(), {
      code: 'ERR_INVALID_ARGUMENT',
      message,
    });
    t.like(error, { node: name });
    t.true(error.message.startsWith(name));
  });
}

test('a value may nest 196 levels', async (t) => {
  t.deepEqual(await copyOf(Dataset.of(nested(196))).toArray(), [nested(196)]);
  t.throws(() => Dataset.of(nested(197)).serialize(), { code: 'ERR_LIMIT', message: /^of #1/ });
});

test('inline source needs allowInline', async (t) => {
  const bytes = one
    .map(
      inline((x: number, { args }) => x + args, 5),
      { name },
    )
    .serialize();
  t.throws(() => Dataset.deserialize(bytes), { message: /^culprit: .*allowInline: true/ });
  t.throws(() => Dataset.deserialize(bytes, { allowInline: 'no' as never }), {
    message: /true or false/,
  });
  t.deepEqual(await Dataset.deserialize(bytes, { allowInline: true }).toArray(), [5]);
});
