import type { GraphNode } from '../../src/graph/core/graph.ts';
import { Philox, type SeedPair } from '../../src/random/philox.ts';
import type { Fields } from '../../src/tensor/structure.ts';

export type PlainNode = GraphNode<Fields>;

export interface HubShape {
  readonly fanIns: number;
  readonly fanOuts: number;
  readonly controlFanIns: number;
  readonly controlFanOuts: number;
  /** Whether each fan-out reads a port of its own, or all read port 0. */
  readonly ownPorts: boolean;
}

const NO_PARAMS = {};
const LONG_NAME = 'input_pipeline/training/preprocessing/augmentation/step';

/** Each call takes the stream's next word, modulo `range`. */
function draws(seeds: SeedPair): (range: number) => number {
  const words = new Philox(seeds);
  let position = 0;
  return (range) => words.wordAt(position++) % range;
}

function times<T>(count: number, make: (index: number) => T): T[] {
  const made = new Array<T>(count);
  for (let i = 0; i < count; i++) made[i] = make(i);
  return made;
}

function plainNode(name: string, op: string, inputs: readonly string[] = []): PlainNode {
  return { name, op, inputs, params: NO_PARAMS };
}

const namesOf = (nodes: readonly PlainNode[]): string[] => nodes.map(({ name }) => name);

/** `10 * k` sources, `n` nodes that each take `k` of them, and a sink that takes all `n`. */
export function layeredGraph(n: number, k: number): PlainNode[] {
  const draw = draws([301n, 17n]);
  const sources = times(10 * k, (i) => plainNode(`source${i}`, 'Source'));
  const layer = times(n, (i) => {
    const inputs = times(k, () => sources[draw(sources.length)].name);
    return plainNode(`layer${i}`, i % 2 === 0 ? 'Work' : 'IdentityN', inputs);
  });
  return sources.concat(layer, plainNode('sink', 'Sink', namesOf(layer)));
}

/** `n` nodes with long names. Each draws its number of inputs, up to four, and then each input. */
export function randomGraph(n: number): PlainNode[] {
  const draw = draws([0x12345n, 0n]);
  // `join` makes each name one piece of memory, as it is when read from a file.
  const names = times(n, (i) => [LONG_NAME, i].join(''));
  return names.map((name, i) => {
    const inputs = times(draw(Math.min(i, 4) + 1), () => names[draw(i)]);
    return plainNode(name, inputs.length === 1 ? 'Identity' : 'Work', inputs);
  });
}

/** A node named `hub`, and one node for each of its edges. */
export function hubGraph(shape: HubShape): PlainNode[] {
  const values = times(shape.fanIns, (i) => plainNode(`in${i}`, 'Source'));
  const controls = times(shape.controlFanIns, (i) => plainNode(`before${i}`, 'NoOp'));
  const inputs = namesOf(values).concat(controls.map(({ name }) => `^${name}`));
  return values.concat(
    controls,
    plainNode('hub', 'Hub', inputs),
    times(shape.fanOuts, (i) =>
      plainNode(`out${i}`, 'Identity', [shape.ownPorts ? `hub:${i}` : 'hub']),
    ),
    times(shape.controlFanOuts, (i) => plainNode(`after${i}`, 'NoOp', ['^hub'])),
  );
}

const evenHub = (n: number, ownPorts: boolean): PlainNode[] =>
  hubGraph({
    fanIns: n / 4,
    fanOuts: n / 4,
    controlFanIns: n / 4,
    controlFanOuts: n / 4,
    ownPorts,
  });

/** Each makes a graph of a little over `n` nodes, or of just `n`. */
export const GENERATORS: Readonly<Record<string, (n: number) => PlainNode[]>> = {
  ...Object.fromEntries(
    [2, 4, 8, 16].map((k) => [`layered, k = ${k}`, (n: number) => layeredGraph(n, k)]),
  ),
  random: randomGraph,
  'hub, one port': (n) => evenHub(n, false),
  'hub, own ports': (n) => evenHub(n, true),
};
