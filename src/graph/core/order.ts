/** The inputs of node `i` are `sources` from `starts[i]` up to `starts[i + 1]`. */
export interface Adjacency {
  readonly starts: Int32Array;
  readonly sources: Int32Array;
}

const OPEN = 1;
const DONE = 2;

/**
 * The nodes that `roots` reach, or without them all nodes, each after its inputs. `onCycle` is given
 * the nodes of the first cycle that is met, each an input of the one before.
 */
export function inputsFirst(
  { starts, sources }: Adjacency,
  roots: readonly number[] | undefined,
  onCycle: (cycle: Int32Array) => never,
): Int32Array {
  const count = starts.length - 1;
  const marks = new Uint8Array(count);
  const order = new Int32Array(count);
  const path = new Int32Array(count);
  const nextEdges = new Int32Array(count);
  let done = 0;
  for (let i = 0; i < (roots?.length ?? count); i++) {
    let node = roots === undefined ? i : roots[i];
    if (marks[node] === DONE) continue;
    let edge = starts[node];
    marks[node] = OPEN;
    path[0] = node;
    for (let depth = 0; ;) {
      if (edge < starts[node + 1]) {
        const source = sources[edge++];
        if (marks[source] === DONE) continue;
        if (marks[source] === OPEN) onCycle(path.subarray(path.indexOf(source), depth + 1));
        marks[source] = OPEN;
        nextEdges[depth] = edge;
        node = path[++depth] = source;
        edge = starts[node];
      } else {
        marks[node] = DONE;
        order[done++] = node;
        if (depth === 0) break;
        node = path[--depth];
        edge = nextEdges[depth];
      }
    }
  }
  return order.subarray(0, done);
}
