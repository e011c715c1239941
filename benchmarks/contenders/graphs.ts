import assert from 'node:assert/strict';
import { Graph, type GraphNode } from 'millrace';
import { decodeGraph, encodeGraph } from '../../src/serialization/format.ts';
import { mapFields } from '../../src/tensor/structure.ts';
import { GENERATORS, type PlainNode } from '../data/graphs.ts';
import { readJob, sendReport, type Report } from '../harness/job.ts';
import { mediansOf } from '../harness/rounds.ts';
import { Stopwatch } from '../harness/stopwatch.ts';

/** The report has each figure for each size, as in `sortMs 10000`. */
export interface Job {
  readonly generator: string;
  readonly small: number;
  readonly large: number;
}

const SAMPLES = 5;
const ARITIES: Readonly<Record<string, number>> = { Source: 0, NoOp: 0, Identity: 1 };

const { generator, small, large } = readJob<Job>();
const generate = GENERATORS[generator];
const isIdentity = ({ op }: GraphNode): boolean => op.startsWith('Identity');

/** The mean for one graph. */
function timeSorting(lists: readonly PlainNode[][]): Report {
  const watch = new Stopwatch();
  for (const nodes of lists) {
    watch.time('totalMs', () => {
      const graph = watch.time('buildMs', () => new Graph(nodes));
      watch.time('sortMs', () => graph.sorted());
      watch.time('validateMs', () => graph.validate(({ op }) => ARITIES[op]));
    });
  }
  return mapFields(watch.laps, (ms) => ms / lists.length);
}

function timeRewriting(nodes: readonly PlainNode[]): Report {
  const watch = new Stopwatch();
  const graph = new Graph(nodes);
  const sorted = graph.sorted();
  const rewritten = watch.time('rewriteMs', () => graph.bypass(isIdentity));
  const copy = watch.time(
    'roundTripMs',
    () => new Graph(decodeGraph(encodeGraph({ nodes, kernels: [] })).nodes),
  );
  assert.equal(sorted.length, nodes.length);
  assertInputsFirst(sorted);
  assert.equal(rewritten.nodes.length, nodes.filter((node) => !isIdentity(node)).length);
  assert.equal(copy.nodes.length, nodes.length);
  assert.ok(copy.nodes.every((node, i) => isSame(node, nodes[i])));
  return watch.laps;
}

function assertInputsFirst(nodes: readonly PlainNode[]): void {
  const seen = new Set<string>();
  const isSeen = (input: string): boolean => seen.has(input) || seen.has(/[^^:]+/.exec(input)![0]);
  for (const { name, inputs } of nodes) {
    if (!inputs.every(isSeen)) assert.fail(`${name} comes before one of its inputs.`);
    seen.add(name);
  }
}

const isSame = (node: PlainNode, { name, op, inputs }: PlainNode): boolean =>
  node.name === name &&
  node.op === op &&
  node.inputs.length === inputs.length &&
  node.inputs.every((input, i) => input === inputs[i]);

const atSize = (size: number, report: Report): Report =>
  Object.fromEntries(Object.entries(report).map(([key, value]) => [`${key} ${size}`, value]));

const cold = new Stopwatch();
const largeList = cold.time('coldMs', () => generate(large));
cold.time('coldMs', () => timeSorting([largeList]));

// The sizes take turns, and each sample reads as many nodes.
const smallLists = Array.from({ length: large / small }, () => generate(small));
const samples = Array.from({ length: SAMPLES }, () => ({
  ...atSize(small, timeSorting(smallLists)),
  ...atSize(large, timeSorting([largeList])),
}));

sendReport({
  ...mediansOf(samples),
  ...atSize(small, timeRewriting(smallLists[0])),
  ...atSize(large, { ...timeRewriting(largeList), ...cold.laps }),
});
