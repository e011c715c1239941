import type { Links } from './links.ts';

/** A graph's edges by the node that they leave. */
export class Consumers {
  /** The node at which each edge ends. */
  readonly targets: Int32Array;
  readonly #ports: Int32Array;
  /** The edges that leave node `i` are `#edges` from `#starts[i]` up to `#starts[i + 1]`. */
  readonly #starts: Int32Array;
  readonly #edges: Int32Array;
  /** Kept, so that asking for each of a node's ports in turn takes linear time. */
  readonly #byPort = new Map<number, Map<number, number[]>>();

  constructor({ starts: inputStarts, sources, ports }: Links) {
    const starts = new Int32Array(inputStarts.length);
    for (const source of sources) starts[source + 1]++;
    for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
    this.targets = new Int32Array(sources.length);
    this.#ports = ports;
    this.#starts = starts;
    this.#edges = new Int32Array(sources.length);
    const free = starts.slice();
    for (let edge = 0, target = 0; edge < sources.length; edge++) {
      while (edge >= inputStarts[target + 1]) target++;
      this.targets[edge] = target;
      this.#edges[free[sources[edge]]++] = edge;
    }
  }

  edgesFrom(source: number, port: number | undefined): Iterable<number> {
    const edges = this.#edges.subarray(this.#starts[source], this.#starts[source + 1]);
    if (port === undefined) return edges;
    if (!this.#byPort.has(source)) this.#byPort.set(source, this.#groupByPort(edges));
    return this.#byPort.get(source)!.get(port) ?? [];
  }

  #groupByPort(edges: Int32Array): Map<number, number[]> {
    const groups = new Map<number, number[]>();
    for (const edge of edges) {
      const group = groups.get(this.#ports[edge]);
      if (group === undefined) groups.set(this.#ports[edge], [edge]);
      else group.push(edge);
    }
    return groups;
  }
}
