import { performance } from 'node:perf_hooks';
import type { Node } from '../../graph/operator.ts';
import { spans, type Span } from '../../stats/spans.ts';
import type { Station } from '../../stats/station.ts';
import type { Increment, Tally } from '../../stats/tally.ts';
import type { TaskTime } from '../pool/tasks.ts';
import type { Scope } from '../scope.ts';
import type { Meter } from './meter.ts';

/** Where the work of some fused nodes is entered. In an inner dataset, that is under its host. */
export class Account {
  readonly #nodes: readonly Node[];
  readonly #scope: Scope;
  readonly #meter: Meter | undefined;
  readonly #station: Station;
  #stacker: Station | undefined;
  #tallies: readonly Tally[] | undefined;

  constructor(nodes: readonly Node[], scope: Scope, meter?: Meter) {
    this.#nodes = nodes;
    this.#scope = scope;
    this.#meter = meter;
    this.#station = scope.run.books.stationOf(scope.host ?? nodes[nodes.length - 1]);
  }

  /** What the function of each node did. */
  enterCalls(increments: readonly Increment[]): void {
    const { run, host } = this.#scope;
    if (run.replays > 0 && (this.#meter?.isReplaying ?? true)) return;
    this.#tallies ??= this.#nodes.map((node) =>
      host === undefined ? run.books.tallyOf(node) : run.books.tallyOf(host).innerOf(node.name),
    );
    increments.forEach((increment, i) => {
      // The elements of a node with a cursor are what that gives.
      const hasCursor = this.#nodes[i].operator.open !== undefined;
      this.#tallies![i].absorb(hasCursor ? { ...increment, elements: 0, bytes: 0 } : increment);
    });
  }

  /** A call on this thread that overlapped others. */
  enterOverlap(ms: number): void {
    if (this.#scope.host === undefined) this.#station.callMs += ms;
  }

  /** Part of each task stacks lists for this node, whose time that is. */
  stacksFor(node: Node): void {
    const { run, host } = this.#scope;
    this.#stacker = run.books.stationOf(host ?? node);
  }

  /** A task that ended `agoMs` ago. */
  enterTask(thread: number, { ms, busyMs, idleMs }: TaskTime, agoMs: number, stackingMs = 0): void {
    const startMs = performance.now() - agoMs - ms;
    this.#station.addTask(startMs, ms - stackingMs, Math.max(0, busyMs - stackingMs), idleMs);
    this.#stacker?.addTask(startMs, stackingMs, stackingMs, 0);
    if (!spans.hasSubscribers) return;
    const { host } = this.#scope;
    const nodes = (host === undefined ? this.#nodes : [host]).map(({ name }) => name);
    spans.publish({ thread, nodes, startMs, durationMs: ms } satisfies Span);
  }
}
