import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { hubGraph, layeredGraph, randomGraph } from '../../benchmarks/data/graphs.ts';
import { Graph, type GraphNode } from '../../src/index.ts';
import { Philox } from '../../src/random/philox.ts';
import * as model from './core-model.ts';

const seed = Number(process.env.PROPERTY_SEED ?? 1);
const numRuns = Number(process.env.PROPERTY_RUNS ?? 200);

const node = (name: string, ...inputs: string[]): GraphNode => ({
  name,
  op: 'Op',
  inputs,
  params: {},
});
/** Each line is a node's name and then its inputs. */
const graphOf = (...lines: string[]) =>
  new Graph(lines.map((line) => node(...(line.split(' ') as [string]))));
const linesOf = (nodes: readonly GraphNode[]) =>
  nodes.map(({ name, inputs }) => [name, ...inputs].join(' '));
const isPicked = ({ name }: GraphNode) => name.startsWith('x');
const times = <T>(length: number, make: (i: number) => T) =>
  Array.from({ length }, (_, i) => make(i));

const sample = graphOf('sum split:1 split split:1 ^init', 'split in:0', 'in', 'init', 'log ^split');

test('nodes are found by their exact name', (t) => {
  t.is(sample.node('split'), sample.nodes[1]);
  t.deepEqual(
    ['in', 'i', 'in:0', '^in'].map((name) => sample.has(name)),
    [true, false, false, false],
  );
  t.false(graphOf().has('in'));
});

test('a name may hold anything that does not read as a port', (t) => {
  for (const name of ['__proto__', '7', 'a:', 'a:b', 'a:1b', 'a:-1', 'a^', 'a:1234567890', 'é😀']) {
    const graph = graphOf(name, `reader ${name} ${name}:12 ^${name}`);
    t.deepEqual(
      graph.fanOut(name).map(({ port }) => port),
      [0, 12, -1],
      name,
    );
  }
});

test('fan-in and fan-out give ports and slots', (t) => {
  const edges = [
    { from: 'split', port: 1, to: 'sum', slot: 0 },
    { from: 'split', port: 0, to: 'sum', slot: 1 },
    { from: 'split', port: 1, to: 'sum', slot: 2 },
  ];
  const control = { port: -1, slot: -1 };
  t.deepEqual(sample.fanIn('sum'), [...edges, { from: 'init', to: 'sum', ...control }]);
  t.deepEqual(sample.fanOut('split'), [...edges, { from: 'split', to: 'log', ...control }]);
  t.deepEqual(sample.fanOut('split', 1), [edges[0], edges[2]]);
  t.deepEqual(sample.fanOut('split', -1), [{ from: 'split', to: 'log', ...control }]);
  t.deepEqual([sample.fanIn('in'), sample.fanOut('sum'), sample.fanOut('split', 2)], [[], [], []]);
});

test('sorting puts inputs first, and leaves a sorted graph as it is', (t) => {
  const sorted = sample.sorted();
  t.deepEqual(
    sorted.map(({ name }) => name),
    ['in', 'split', 'init', 'sum', 'log'],
  );
  t.deepEqual(new Graph(sorted).sorted(), sorted);
  t.deepEqual(graphOf().validate().sorted(), []);
});

test('pruning follows control inputs, and ignores a cycle that it leaves out', (t) => {
  t.deepEqual(linesOf(sample.prune(['log', 'log']).nodes), ['in', 'split in:0', 'log ^split']);
  t.deepEqual(sample.prune([]).nodes, []);
  t.deepEqual(linesOf(graphOf('a', 'b a b').prune(['a']).nodes), ['a']);
});

test('consumers follow a replacement to its new name', (t) => {
  t.deepEqual(linesOf(sample.replace('split', node('cut', 'init')).nodes), [
    'sum cut:1 cut cut:1 ^init',
    'cut init',
    'in',
    'init',
    'log ^cut',
  ]);
  t.deepEqual(sample.node('log').inputs, ['^split']);
});

test('a graph does not change with the list that it was made from', (t) => {
  const nodes = [node('a')];
  const graph = new Graph(nodes);
  nodes.push(node('b'));
  graph.sorted().pop();
  t.deepEqual([graph.nodes, graph.sorted()], [[node('a')], [node('a')]]);
});

const bypasses: Record<string, [before: string[], after: string[]]> = {
  'passes a port through a run of nodes': [
    ['a', 'x1 a:3', 'x2 x1', 'b x2'],
    ['a', 'b a:3'],
  ],
  'waits for the inputs that are not read': [
    ['a', 'b', 'x a b:2', 'c x:1'],
    ['a', 'b', 'c b:2 ^a'],
  ],
  'hands control inputs to every consumer': [
    ['a', 'b', 'x a ^b', 'c x', 'd ^x'],
    ['a', 'b', 'c a ^b', 'd ^a ^b'],
  ],
  'adds no control input twice, or beside a value': [
    ['a', 'b', 'x ^a ^b', 'c a ^x ^b'],
    ['a', 'b', 'c a ^b'],
  ],
  'drops the wait for a node without inputs': [['x', 'a ^x'], ['a']],
};

for (const [title, [before, after]] of Object.entries(bypasses)) {
  test(`bypassing ${title}`, (t) => {
    t.deepEqual(linesOf(graphOf(...before).bypass(isPicked).nodes), after);
  });
}

test('bypassing is refused where edges would multiply', (t) => {
  const shape = {
    fanIns: 0,
    fanOuts: 0,
    controlFanIns: 1001,
    controlFanOuts: 1000,
    ownPorts: false,
  };
  t.throws(() => new Graph(hubGraph(shape)).bypass(({ name }) => name === 'hub'), {
    code: 'ERR_LIMIT',
    message: /^Cannot bypass "hub": more than 1000000 dependencies/,
  });
});

const refusals: [act: () => unknown, message: string][] = [
  [() => graphOf('a', 'b', 'a'), 'there are two nodes named "a".'],
  [() => graphOf('a b'), '"a" reads "b", which is missing.'],
  [() => graphOf('a b:1'), '"a" reads "b:1", which is missing.'],
  [() => graphOf('a ^b'), '"a" reads "^b", which is missing.'],
  [() => graphOf('a', 'b ^a:1'), '"b" reads "^a:1", which is missing.'],
  [() => graphOf('a', 'b ^a a'), '"b" lists "a" after a control input.'],
  [() => graphOf('a').validate(() => 1), '"a" has 0 inputs, but Op takes 1.'],
  [() => graphOf('a', 'b a ^a').validate(() => 0), '"b" has 1 input, but Op takes 0.'],
  [() => graphOf('a a').validate(), 'it has a cycle: "a" reads "a".'],
  [() => graphOf('z a', 'a b:1', 'b ^a').sorted(), 'it has a cycle: "a" reads "b" reads "a".'],
  [() => graphOf('z a', 'a a').prune(['z']), 'it has a cycle: "a" reads "a".'],
  [() => graphOf('x x').bypass(isPicked), 'it has a cycle: "x" reads "x".'],
  [() => graphOf('').nodes, "'' cannot be the name of node 0."],
  [() => graphOf('a', '^b'), "'^b' cannot be the name of node 1."],
  [() => graphOf('a:1'), "'a:1' cannot be the name of node 0."],
  [() => new Graph([node(5 as never)]), '5 cannot be the name of node 0.'],
  [() => new Graph(undefined as never), 'it is made from a list of nodes, but got undefined.'],
  [() => new Graph([null as never]), 'node 0 is null, and not { name, op, inputs, params }.'],
  [() => new Graph([{ name: 'a' } as never]), 'the op of "a" must be a string, but is undefined.'],
  [() => new Graph([{ ...node('a'), inputs: 'b' as never }]), "a list of strings, but are 'b'."],
  [() => new Graph([node('a', 1 as never)]), 'a list of strings, but are [ 1 ].'],
  [() => sample.replace('in', node('init')), 'there are two nodes named "init".'],
  [() => sample.replace('in', node('new', 'in')), '"new" reads "in", which is missing.'],
  [() => sample.replace('in', undefined as never), 'node 2 is undefined'],
  [() => sample.node(1 as never), "A node's name is a string, but got 1."],
  [() => sample.fanOut('in', '0' as never), "A port is a whole number from -1 up, but got '0'."],
  [() => sample.prune('in' as never), "prune takes a list of names, but got 'in'."],
  [() => sample.validate({} as never), 'The argument of validate must be a function, but got {}.'],
  [() => sample.bypass('in' as never), "The argument of bypass must be a function, but got 'in'."],
  [() => graphOf('a', 'x a', 'b x:1').bypass(isPicked), 'Cannot bypass "x": "b" reads its port 1'],
  [() => graphOf('a', 'x ^a', 'b x').bypass(isPicked), 'it has no input 0 to pass on.'],
];

test('each refusal names its cause', (t) => {
  for (const [act, message] of refusals) {
    t.throws(
      act,
      { code: 'ERR_INVALID_ARGUMENT', message: (text) => text.includes(message) },
      message,
    );
  }
});

test('an unknown name is not found', (t) => {
  const expected = { code: 'ERR_NOT_FOUND', message: 'The graph has no node named "b".' };
  t.throws(() => sample.node('b'), expected);
  t.throws(() => sample.fanIn('b'), expected);
  t.throws(() => sample.fanOut('b'), expected);
  t.throws(() => sample.prune(['b']), expected);
  t.throws(() => sample.replace('b', node('b')), expected);
});

test('the number of inputs leaves out control inputs, and may be left open', (t) => {
  const counts: Record<string, number> = { sum: 3, log: 0 };
  t.is(
    sample.validate(({ name }) => counts[name]),
    sample,
  );
});

test('nothing recurses on a chain of 100,000 nodes', (t) => {
  // The end comes first, so that a walk from it goes the whole way down.
  const links = times(100_000, (i) => node(`x${i}`, `x${i + 1}`));
  const chain = new Graph([node('end', 'x0'), ...links, node('x100000', 'start'), node('start')]);
  const backwards = chain.nodes.toReversed();
  t.true(
    chain
      .validate()
      .sorted()
      .every((each, i) => each === backwards[i]),
  );
  t.is(chain.prune(['x1']).nodes.length, 100_001);
  t.deepEqual(linesOf(chain.bypass(isPicked).nodes), ['end start', 'start']);
  t.throws(() => chain.replace('start', node('start', 'end')).validate(), {
    message: /cycle: "end" reads "x0" .* "x8" reads 99993 more reads "end"\.$/,
  });
});

test('lookups, order, pruning, replacing and bypassing agree with a naive model', (t) => {
  const property = fc.property(model.acyclicNodes, fc.nat(), (nodes, pick) => {
    const graph = new Graph(nodes);
    const { name } = nodes[pick % nodes.length];
    const edges = model.edgesOf(nodes);
    const out = edges.filter(({ from }) => from === name);
    assert.deepEqual(
      graph.fanIn(name),
      edges.filter(({ to }) => to === name),
    );
    assert.deepEqual(graph.fanOut(name), out);
    assert.deepEqual(
      graph.fanOut(name, 1),
      out.filter(({ port }) => port === 1),
    );

    const order = graph.sorted().map((each) => each.name);
    assert.deepEqual(order.toSorted(), nodes.map((each) => each.name).sort());
    assert.ok(edges.every(({ from, to }) => order.indexOf(from) < order.indexOf(to)));

    const kept = graph.prune([name]).nodes.map((each) => each.name);
    assert.deepEqual(new Set(kept), model.ancestorsOf(edges, name).add(name));

    const renamed = (each: string) => (each === name ? 'new' : each);
    assert.deepEqual(
      model.edgesOf(graph.replace(name, { ...graph.node(name), name: 'new' }).nodes),
      edges.map((edge) => ({ ...edge, from: renamed(edge.from), to: renamed(edge.to) })),
    );

    const picks = (each: GraphNode) => each.op === 'Pass' && model.canBypass(edges, each.name);
    const expected = nodes
      .filter(picks)
      .reduce((left, each) => model.without(left, each.name), nodes);
    assert.deepEqual(model.meaningOf(graph.bypass(picks).nodes), model.meaningOf(expected));
  });
  t.notThrows(() => fc.assert(property, { seed, numRuns }));
});

test('a graph is refused just when some node depends on itself', (t) => {
  const property = fc.property(model.anyNodes, (nodes) => {
    const edges = model.edgesOf(nodes);
    const validate = () => new Graph(nodes).validate();
    if (nodes.some(({ name }) => model.ancestorsOf(edges, name).has(name))) {
      assert.throws(validate, { message: /has a cycle/ });
    } else validate();
  });
  t.notThrows(() => fc.assert(property, { seed, numRuns }));
});

test('the layered generator draws its inputs from the words of seeds (301, 17)', (t) => {
  const words = new Philox([301n, 17n]);
  const graph = new Graph(layeredGraph(50, 4));
  const layer = graph.node('sink').inputs;
  t.deepEqual([graph.nodes.length, new Set(layer).size], [40 + 50 + 1, 50]);
  t.deepEqual(
    layer.map((name) => graph.node(name).inputs),
    times(50, (i) => times(4, (j) => `source${words.wordAt(4 * i + j) % 40}`)),
  );
});

test('the random generator gives each node up to four earlier ones', (t) => {
  const nodes = randomGraph(200);
  t.deepEqual(new Graph(nodes).sorted(), nodes);
  t.is([...new Set(nodes.map(({ inputs }) => String(inputs.length)))].sort().join(''), '01234');
  t.deepEqual(randomGraph(100), nodes.slice(0, 100));
});

test('the hub generator has the edges that it is asked for', (t) => {
  const portsOf = (ownPorts: boolean) => {
    const graph = new Graph(
      hubGraph({ fanIns: 2, controlFanIns: 1, fanOuts: 3, controlFanOuts: 2, ownPorts }),
    );
    return [graph.fanIn('hub'), graph.fanOut('hub')].map((edges) =>
      edges.map(({ port }) => port).join(' '),
    );
  };
  t.deepEqual(portsOf(false), ['0 0 -1', '0 0 0 -1 -1']);
  t.deepEqual(portsOf(true), ['0 0 -1', '0 1 2 -1 -1']);
});
