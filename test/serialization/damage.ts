import test from 'ava';
import { Packr } from 'msgpackr';
import { PIPELINE, seal } from '../../src/checkpoint/envelope.ts';
import { packr } from '../../src/checkpoint/packr.ts';
import { Dataset, type ErrorCode } from '../../src/index.ts';
import { encodeGraph, type StoredNode } from '../../src/serialization/format.ts';

const dataset = Dataset.range(5).shuffle(3);
const bytes = dataset.serialize();

test('every cut and every flipped bit is found', (t) => {
  for (let at = 0; at < bytes.length; at++) {
    const flipped = Uint8Array.from(bytes, (byte, i) => (i === at ? byte ^ (1 << (at % 8)) : byte));
    for (const damaged of [bytes.subarray(0, at), flipped]) {
      t.throws(() => Dataset.deserialize(damaged), { code: 'ERR_DATA_LOSS' });
    }
  }
});

test('a checkpoint and a pipeline are not taken for each other', async (t) => {
  await using iterator = dataset.iterator();
  t.throws(() => Dataset.deserialize(iterator.save()), { message: /are a checkpoint, not a/ });
  t.throws(() => dataset.iterator({ restore: bytes }), {
    message: /Give them to Dataset\.deserialize/,
  });
  t.throws(() => Dataset.deserialize('abc' as never), {
    message: /takes the bytes that serialize/,
  });
});

const node = (name: string, op: string, inputs: string[], params = {}) => ({
  name,
  op,
  inputs,
  params,
});
const range = node('r', 'range', [], { start: 0, stop: 3, step: 1 });
const take = (name: string, ...inputs: string[]) => node(name, 'take', inputs, { count: 1 });
const graph = (...nodes: StoredNode[]) => encodeGraph({ nodes, kernels: [] });
const arrays = (levels: number) =>
  seal(Buffer.alloc(levels + 1, 0x91).fill(0, levels), 1, PIPELINE);
const mapping = (kernel: object) =>
  encodeGraph({
    nodes: [range, { ...node('m', 'map', ['r']), functions: { fn: 0 } }],
    kernels: [kernel as never],
  });

const cyclic: unknown[] = [];
cyclic.push(cyclic);

const BAD: Record<string, [Uint8Array, RegExp, ErrorCode?]> = {
  'a duplicate name': [graph(range, take('r', 'r')), /two nodes named "r"/],
  'a missing input': [graph(take('t', 'gone')), /"t" reads "gone", which is missing/],
  'too many inputs': [graph(range, take('t', 'r', 'r')), /"t" has 2 inputs, but take takes 1/],
  'too few inputs': [graph(range, node('z', 'zip', ['r'], { keys: ['a', 'b'] })), /zip takes 2/],
  'a cycle': [graph(take('a', 'b'), take('b', 'a')), /cycle: "a" reads "b" reads "a"/],
  'a port': [graph(range, take('t', 'r:1')), /^t: It reads "r:1"/],
  'a bad argument': [graph(range, node('t', 'take', ['r'], { count: -5 })), /^t: count must be/],
  'an unknown option': [graph(range, node('u', 'unbatch', ['r'], { x: 1 })), /no option "x"/],
  'an unknown op': [
    graph(node('n', 'constructor', [])),
    /^n: .*no op "constructor"/,
    'ERR_UNSUPPORTED',
  ],
  'an unknown kernel': [mapping({ builtIn: 'new' }), /^m: .*no kernel "new"/, 'ERR_UNSUPPORTED'],
  'a later version': [seal(packr().pack(1), 2, PIPELINE), /format version 2/, 'ERR_UNSUPPORTED'],
  'no nodes': [graph(), /lacks its nodes/, 'ERR_DATA_LOSS'],
  'a malformed node': [
    graph({ ...range, key: 1 as never }),
    /node 0 is malformed/,
    'ERR_DATA_LOSS',
  ],
  'a kernel of two kinds': [
    mapping({ builtIn: 'tokenize', source: '1' }),
    /kernel 0/,
    'ERR_DATA_LOSS',
  ],
  'an array that holds itself': [
    seal(new Packr({ structuredClone: true }).pack(cyclic), 1, PIPELINE),
    /cannot be read/,
    'ERR_DATA_LOSS',
  ],
  'deep nesting': [arrays(300), /200 levels/, 'ERR_LIMIT'],
  'nesting beyond the stack': [arrays(1_000_000), /200 levels/, 'ERR_LIMIT'],
};

for (const [what, [bad, message, code = 'ERR_INVALID_ARGUMENT']] of Object.entries(BAD)) {
  test(`deserialize refuses ${what}`, (t) => {
    t.throws(() => Dataset.deserialize(bad), { code, message });
  });
}

test('a graph past the limit is refused', (t) => {
  const nodes = new Array<StoredNode>(2_000_001).fill(range);
  t.throws(() => encodeGraph({ nodes, kernels: [] }), { code: 'ERR_LIMIT' });
});
