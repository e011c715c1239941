/** The inputs of node `i` are `sources` from `starts[i]` up to `starts[i + 1]`. */
export interface Adjacency {
  readonly starts: Int32Array;
  readonly sources: Int32Array;
}

const UNSEEN = 0;
const OPEN = 1;
const DONE = 2;

/**
 * The nodes that `roots` reach, each after its inputs. `onCycle` is given the nodes of the first
 * cycle that is met, each an input of the one before.
 */
export function inputsFirst(
  { starts, sources }: Adjacency,
  roots: Iterable<number>,
  onCycle: (cycle: number[]) => never,
): number[] {
  const marks = new Uint8Array(starts.length);
  const nextEdges = starts.slice();
  const order: number[] = [];
  const path: number[] = [];
  const enter = (node: number): void => {
    if (marks[node] === OPEN) onCycle(path.slice(path.indexOf(node)));
    if (marks[node] !== UNSEEN) return;
    marks[node] = OPEN;
    path.push(node);
  };
  for (const root of roots) {
    enter(root);
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (nextEdges[node] < starts[node + 1]) enter(sources[nextEdges[node]++]);
      else {
        marks[node] = DONE;
        order.push(path.pop()!);
      }
    }
  }
  return order;
}
