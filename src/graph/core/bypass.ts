import { invalidArgument, MillraceError } from '../../errors.ts';
import type { Links, Named } from './links.ts';
import { CONTROL, spellInput } from './ports.ts';

// A node with m inputs and n consumers leaves m × n edges behind, so linear time needs a limit.
const COPIES_ALWAYS_ALLOWED = 1_000_000;
const COPIES_PER_EDGE = 16;

/** For each edge that carries a value, the edge by which that value left a node that stays. */
function originsOf(
  nodes: readonly Named[],
  { starts, sources, ports }: Links,
  order: Int32Array,
  isPicked: readonly boolean[],
): Int32Array {
  const origins = new Int32Array(sources.length);
  for (const target of order) {
    for (let edge = starts[target]; edge < starts[target + 1] && ports[edge] !== CONTROL; edge++) {
      const source = sources[edge];
      const passed = starts[source] + ports[edge];
      if (!isPicked[source]) origins[edge] = edge;
      else if (passed < starts[source + 1] && ports[passed] !== CONTROL) {
        origins[edge] = origins[passed];
      } else {
        throw invalidArgument(
          `Cannot bypass "${nodes[source].name}": "${nodes[target].name}" reads its port ` +
            `${ports[edge]}, and it has no input ${ports[edge]} to pass on. Leave it in.`,
        );
      }
    }
  }
  return origins;
}

/**
 * Gives a function that lists the nodes that stay and that a node depends on, directly or through
 * picked nodes alone. A picked node with one consumer is walked once, by that consumer. One with
 * more has its list made once, and copied.
 */
function dependencyFinder(
  nodes: readonly Named[],
  { starts, sources }: Links,
  order: Int32Array,
  isPicked: readonly boolean[],
): (target: number) => number[] {
  const limit = Math.max(COPIES_ALWAYS_ALLOWED, COPIES_PER_EDGE * sources.length);
  const shared = new Array<number[] | undefined>(nodes.length);
  const lastListedFor = new Int32Array(nodes.length).fill(-1);
  let copies = 0;

  function find(target: number): number[] {
    const found: number[] = [];
    const list = (source: number): void => {
      if (lastListedFor[source] !== target) found.push(source);
      lastListedFor[source] = target;
    };
    const walked = [target];
    for (const node of walked) {
      for (let edge = starts[node]; edge < starts[node + 1]; edge++) {
        const source = sources[edge];
        const known = shared[source];
        if (!isPicked[source]) list(source);
        else if (known === undefined) walked.push(source);
        else if ((copies += known.length) <= limit) known.forEach(list);
        else throw tooMany(nodes[source], limit);
      }
    }
    return found;
  }

  const uses = new Int32Array(nodes.length);
  for (let edge = 0; edge < sources.length; edge++) uses[sources[edge]]++;
  for (const node of order) if (isPicked[node] && uses[node] > 1) shared[node] = find(node);
  return find;
}

const tooMany = ({ name }: Named, limit: number): MillraceError =>
  new MillraceError(
    'ERR_LIMIT',
    `Cannot bypass "${name}": more than ${limit} dependencies would be handed on to consumers. ` +
      'Leave in the nodes that have both many inputs and many consumers.',
  );

/** By node number, the new inputs of each node that stays and that has a picked input. */
export function bypassedInputs(
  nodes: readonly Named[],
  links: Links,
  order: Int32Array,
  isPicked: readonly boolean[],
): (string[] | undefined)[] {
  const { starts, sources, ports } = links;
  const origins = originsOf(nodes, links, order, isPicked);
  const dependenciesOf = dependencyFinder(nodes, links, order, isPicked);
  const lastReadBy = new Int32Array(nodes.length).fill(-1);
  return nodes.map((_, target) => {
    const end = starts[target + 1];
    let firstPicked = starts[target];
    while (firstPicked < end && !isPicked[sources[firstPicked]]) firstPicked++;
    if (isPicked[target] || firstPicked === end) return undefined;

    const inputs: string[] = [];
    for (let edge = starts[target]; edge < end && ports[edge] !== CONTROL; edge++) {
      const source = sources[origins[edge]];
      lastReadBy[source] = target;
      inputs.push(spellInput({ node: nodes[source].name, port: ports[origins[edge]] }));
    }
    for (const source of dependenciesOf(target)) {
      if (lastReadBy[source] === target) continue;
      inputs.push(spellInput({ node: nodes[source].name, port: CONTROL }));
    }
    return inputs;
  });
}
