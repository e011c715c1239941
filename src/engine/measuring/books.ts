import { failuresMade } from '../../graph/chunk.ts';
import { writtenOf } from '../../graph/derive.ts';
import type { Node } from '../../graph/operator.ts';
import { Station } from '../../stats/station.ts';
import { Tally } from '../../stats/tally.ts';

/** The measurements of one run, by node as written. */
export class Books {
  /** The nodes that share each station's time, upstream first. */
  readonly members = new Map<Station, readonly Node[]>();
  /** The nodes that other machines run. */
  readonly remote = new Set<Node>();
  readonly #tallies = new Map<Node, Tally>();
  readonly #stations = new Map<Node, Station>();
  readonly #failuresAtStart = failuresMade();

  /** Until this is true, no chunk needs to be searched for failures. */
  get mayHaveFailures(): boolean {
    return failuresMade() !== this.#failuresAtStart;
  }

  tallyOf(node: Node): Tally {
    const written = writtenOf(node);
    if (!this.#tallies.has(written)) this.#tallies.set(written, new Tally());
    return this.#tallies.get(written)!;
  }

  /** That of a node, or of the fused nodes that end in it. */
  stationOf(node: Node, fused: readonly Node[] = [node]): Station {
    const written = writtenOf(node);
    const station = this.#stations.get(written) ?? new Station();
    this.#stations.set(written, station);
    if (fused.length > (this.members.get(station)?.length ?? 0)) {
      this.members.set(station, fused.map(writtenOf));
    }
    return station;
  }

  stationsByNode(): Map<Node, Station> {
    const entries = [...this.members];
    return new Map(entries.flatMap(([station, nodes]) => nodes.map((node) => [node, station])));
  }

  /** Divides a measure of each station among its nodes, by the time of their functions. */
  apportion(measure: (station: Station) => number): Map<Node, number> {
    const byNode = new Map<Node, number>();
    for (const [station, nodes] of this.members) {
      const costs = nodes.map((node) => this.tallyOf(node).executionTime.sum);
      const whole = costs.reduce((a, b) => a + b);
      const amount = measure(station);
      nodes.forEach((node, i) => {
        const share = whole > 0 ? costs[i] / whole : 1 / nodes.length;
        byNode.set(node, (byNode.get(node) ?? 0) + amount * share);
      });
    }
    return byNode;
  }
}
