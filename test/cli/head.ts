import test from 'ava';
import { Dataset, Tensor } from '../../src/index.ts';
import { AWKWARD_NAME, hasControls, json, lines, millrace, pipeline } from './harness.ts';

interface Head {
  readonly elements: readonly { readonly spec: unknown; readonly value: unknown }[];
}

const valuesOf = async (args: string[]): Promise<unknown[]> =>
  (await json<Head>(['head', ...args])).data.elements.map(({ value }) => value);

test('head shows the dtype, the shape and the first values of each field', async (t) => {
  const element = {
    id: 2n ** 60n,
    image: new Tensor('float32', new Float32Array(600).fill(0.1), [2, 300]),
    boxes: [{ seen: Tensor.from([true, false]) }, null],
    raw: Buffer.alloc(20, 1),
    when: new Date(0),
    empty: [],
  };
  t.is(
    (await millrace(['head', ...pipeline(() => Dataset.of(element))])).stdout,
    lines(
      'element 0',
      '  id             int64            1152921504606846976',
      `  image          float32[2, 300]  [${'0.1, '.repeat(13)}… 587 more]`,
      '  boxes[0].seen  bool[2]          [true, false]',
      '  boxes[1]       null             null',
      `  raw            bytes            <20 bytes: ${'01'.repeat(16)}…>`,
      '  when           date             1970-01-01T00:00:00.000Z',
      '  empty          list[0]          []',
    ),
  );
});

test('head gives five elements, in their declared dtype, and computes no others', async (t) => {
  const plain = pipeline(() => Dataset.counter(0, 1, { dtype: 'int32' }));
  const expected = [0, 1, 2, 3, 4].map((i) => `element ${i}  int32  ${i}`);
  t.is((await millrace(['head', ...plain])).stdout, lines(...expected));
  const seen: number[] = [];
  await millrace([
    'head',
    ...pipeline(() => Dataset.counter().map((x) => seen.push(x))),
    '-n',
    '2',
  ]);
  t.deepEqual(seen, [0, 1]);
});

test('head says so if there is nothing', async (t) => {
  const result = await millrace(['head', ...pipeline(() => Dataset.range(0))]);
  t.deepEqual(result, { code: 0, stdout: '', stderr: lines('The pipeline has no elements.') });
});

test('head --json spells what JSON lacks', async (t) => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  const elements = [
    2n ** 63n - 1n,
    [NaN, -Infinity, undefined],
    Buffer.from('hi'),
    new Tensor('uint8', Uint8Array.of(1, 2), [2, 1]),
    Tensor.from([5n]),
    new Map([['a', new Set([1])]]),
    new RangeError('far'),
    cycle,
    undefined,
    Float64Array.from({ length: 20_000 }, (_, i) => i),
  ];
  const all = pipeline(() => Dataset.range(elements.length).map((i) => elements[i]));
  t.deepEqual(await valuesOf([...all, '-n', '99']), [
    '9223372036854775807',
    ['NaN', '-Infinity', null],
    { base64: 'aGk=' },
    { dtype: 'uint8', shape: [2, 1], data: [1, 2] },
    { dtype: 'int64', shape: [1], data: ['5'] },
    [['a', [1]]],
    { name: 'RangeError', message: 'far' },
    ['[Circular]'],
    null,
    Array.from({ length: 20_000 }, (_, i) => i),
  ]);
  t.is((await millrace(['head', ...all, '-n', '99'])).code, 0);
});

test('no control character in a key or a value reaches the terminal', async (t) => {
  const element = { [AWKWARD_NAME]: AWKWARD_NAME, error: new Error(AWKWARD_NAME) };
  const awkward = pipeline(() => Dataset.of(element));
  const { stdout } = await millrace(['head', ...awkward]);
  t.false(hasControls(stdout));
  t.is(stdout.split('\n').length, 4);
  const asJson = await json<Head>(['head', ...awkward]);
  t.false(hasControls(asJson.stdout));
  t.like(asJson.data.elements[0].value, { [AWKWARD_NAME]: AWKWARD_NAME });
});

test("the iterator's flags reach it", async (t) => {
  const shuffled = (): Dataset<number> => Dataset.range(99).shuffle(99);
  const options = { seed: -7, epoch: 2, shard: { index: 1, count: 3 } };
  const flags = ['--seed', '-7', '--epoch', '2', '--shard', '1/3', '--memory-budget', '1MiB'];
  t.deepEqual(
    await valuesOf([...pipeline(shuffled), ...flags]),
    (await shuffled().toArray(options)).slice(0, 5),
  );
});
