import test from 'ava';
import protobuf from 'protobufjs';
import { MillraceError } from '../../src/index.ts';
import { fromGraphDef } from '../../src/tensorflow/index.ts';
import { readGraph } from './graph-answers.ts';

const attr = (key: string, value: string) => `attr { key: "${key}" value { ${value} } }`;

const node = (name: string, op: string, inputs: string[] = [], attrs = '') =>
  `{ name: "${name}" op: "${op}" input: ${JSON.stringify(inputs)} ${attrs} }`;

const constant = (name: string, fields: string) =>
  node(name, 'Const', [], attr('value', `tensor { ${fields} }`));

const int64 = (name: string, value: number) =>
  constant(name, `dtype: DT_INT64 int64_val: ${value}`);

const vector = (size: number) => `tensor_shape { dim { size: ${size} } }`;

const RANGE = [
  int64('zero', 0),
  int64('one', 1),
  int64('three', 3),
  node('range', 'RangeDataset', ['zero', 'three', 'one']),
];

/** The result is the node named `out`. */
const graphOf = (...nodes: string[]) =>
  [node('result', '_Retval', ['out']), ...nodes, ...RANGE].map((text) => `node ${text}`).join('\n');

const slicesOf = (dtype: string, fields: string) =>
  graphOf(
    constant('data', `dtype: ${dtype} ${fields}`),
    node('out', 'TensorSliceDataset', ['data'], attr('Toutput_types', `list { type: ${dtype} }`)),
  );

const flatMap = (name: string, input: string, callee: number) => {
  const attrs = [
    attr('f', `func { name: "f${callee}" }`),
    attr('output_types', 'list { type: 9 }'),
  ];
  return node(name, 'FlatMapDataset', [input], attrs.join(' '));
};

/** Function `i` is a flat map of function `callees[i]` over its argument. The last calls none. */
function nested(callees: number[]): string {
  const functions = [...callees, undefined].map(
    (callee, i) => `function {
      signature { name: "f${i}" input_arg { name: "x" type: 9 } output_arg { name: "y" type: 21 } }
      node_def ${node('own', 'TensorDataset', ['x'], attr('Toutput_types', 'list { type: 9 }'))}
      node_def ${callee ? flatMap('y', 'own:handle:0', callee) : node('y', 'OptionsDataset', ['own:handle:0'])}
      ret { key: "y" value: "y:handle:0" }
    }`,
  );
  return `${graphOf(flatMap('out', 'range', 0))} library { ${functions.join('\n')} }`;
}

const levels = (count: number) => nested(Array.from({ length: count - 1 }, (_, i) => i + 1));

const read = (graph: Parameters<typeof fromGraphDef>[0]) =>
  fromGraphDef(graph).toArray({ threads: 0 });

test('a graph may be a DatasetDef, a string or an ArrayBuffer', async (t) => {
  const [binary, text] = [readGraph('range_square.pb'), readGraph('range_square.pbtxt').toString()];
  const wrapped = protobuf.Writer.create().uint32(10).bytes(binary).finish();
  const squares = Array.from({ length: 10 }, (_, i) => BigInt(i * i));
  for (const graph of [wrapped, text, `graph { ${text} }`, new Uint8Array(binary).buffer]) {
    t.deepEqual(await read(graph), squares);
  }
});

test('ports, control inputs and sums at the top level work, in any order of nodes', async (t) => {
  const graph = graphOf(
    node('out', 'Identity', ['taken:0', '^ready']),
    node('taken', 'TakeDataset', ['range', 'two', '^ready']),
    node('two', 'AddV2', ['one', 'one:0']),
    node('ready', 'NoOp', ['^zero']),
    node('unreached', 'Zeta', ['one']),
  );
  t.deepEqual(await read(graph), [0n, 1n]);
});

test('a short list of values repeats its last, and an empty one is zeros', async (t) => {
  t.deepEqual(await read(slicesOf('DT_INT32', `${vector(3)} int_val: [4, -5]`)), [4, -5, -5]);
  t.deepEqual(await read(slicesOf('DT_BOOL', vector(2))), [false, false]);
  const strings = await read(slicesOf('DT_STRING', `${vector(2)} string_val: "\\377"`));
  t.deepEqual(strings, [Buffer.of(255), Buffer.of(255)]);
});

test('functions may be nested 32 deep', async (t) => {
  t.deepEqual(await read(levels(32)), [0n, 1n, 2n]);
});

const REFUSED: Record<string, [graph: unknown, code: string, message: RegExp]> = {
  'a number': [7, 'ERR_INVALID_ARGUMENT', /takes the bytes or the text/],
  'no bytes': [new Uint8Array(), 'ERR_INVALID_ARGUMENT', /one _Retval node, but has 0/],
  'a path': ['graph.pb', 'ERR_DATA_LOSS', /not its path/],
  'endless braces': [`node { device ${'{ a '.repeat(100_000)}`, 'ERR_DATA_LOSS', /text form/],
  'endless groups': [Buffer.alloc(100_000, 0x1b), 'ERR_DATA_LOSS', /binary form/],
  'too long a text': [' '.repeat(2 ** 26 + 1), 'ERR_LIMIT', /Pass its binary form/],
  'two unknown ops': [
    graphOf(node('out', 'ScanDataset', ['sine']), node('sine', 'Sin', ['one'])),
    'ERR_UNSUPPORTED',
    /Sin \(node "sine"\), ScanDataset \(node "out"\)/,
  ],
  'an unknown dtype': [slicesOf('DT_HALF', vector(1)), 'ERR_UNSUPPORTED', /dtype DT_HALF/],
  'a missing input': [graphOf(node('out', 'Identity', ['gone'])), 'ERR_INVALID_ARGUMENT', /"gone"/],
  'a missing port': [
    graphOf(node('out', 'Identity', ['range:1'])),
    'ERR_INVALID_ARGUMENT',
    /output 1 of "range"/,
  ],
  'a cycle': [graphOf(node('out', 'Identity', ['out'])), 'ERR_INVALID_ARGUMENT', /cycle/],
  'too few inputs': [
    graphOf(node('out', 'TakeDataset', ['range'])),
    'ERR_INVALID_ARGUMENT',
    /"out".*input/,
  ],
  'an input of the wrong type': [
    graphOf(node('out', 'TakeDataset', ['range', 'range'])),
    'ERR_INVALID_ARGUMENT',
    /input 1 of TakeDataset is dataset, not int64/,
  ],
  'a batch size of zero': [
    graphOf(node('out', 'BatchDatasetV2', ['range', 'zero', 'no']), constant('no', 'dtype: 10')),
    'ERR_INVALID_ARGUMENT',
    /^out: /,
  ],
  'contents that do not fill a shape': [
    slicesOf('DT_INT32', `${vector(2)} tensor_content: "abcd"`),
    'ERR_INVALID_ARGUMENT',
    /shape \[2\], but holds 4 bytes/,
  ],
  'a huge constant with no values': [slicesOf('DT_INT64', vector(2 ** 40)), 'ERR_LIMIT', /claims/],
  'a missing function': [nested([5]), 'ERR_INVALID_ARGUMENT', /no function "f5"/],
  'a recursive function': [nested([1, 1]), 'ERR_INVALID_ARGUMENT', /"f1" calls itself/],
  'functions nested 33 deep': [levels(33), 'ERR_LIMIT', /more than 32 deep/],
};

for (const [name, [graph, code, message]] of Object.entries(REFUSED)) {
  test(`fromGraphDef refuses ${name}`, (t) => {
    t.throws(() => fromGraphDef(graph as string), { code, message });
  });
}

test('a graph that is cut before the end of its functions is refused', (t) => {
  const [binary, text] = ['pb', 'pbtxt'].map((form) => readGraph(`minimal_range_square.${form}`));
  for (const whole of [binary, text]) {
    for (let end = 0; end <= whole.lastIndexOf(':z:0'); end += 3) {
      t.throws(() => fromGraphDef(whole.subarray(0, end)), { instanceOf: MillraceError });
    }
  }
});
