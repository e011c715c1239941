import { bodyOf } from '../checkpoint/fingerprint.ts';
import type { Failure } from '../graph/chunk.ts';
import type { Node, Tolerance } from '../graph/operator.ts';
import { tolerates } from '../graph/tolerance.ts';
import type { Run } from './run.ts';

/** The `ignoreErrors` nodes at the end of a pipeline, in the order that a failure meets them. */
export function finalTolerantNodes(root: Node): Node[] {
  const nodes: Node[] = [];
  const body = bodyOf(root);
  for (let node = root; node !== body; [node] = node.inputs) {
    if (node.operator.tolerance) nodes.unshift(node);
  }
  return nodes;
}

/**
 * Does the work of a final `ignoreErrors` at the moment of delivery. That leaves no trace in the
 * marks, so one can be added to a pipeline to get past the failure at which it was saved.
 */
export class FinalDrops {
  readonly counts: number[];
  readonly #nodes: readonly Node[];
  readonly #tolerances: readonly Tolerance[];

  constructor(nodes: readonly Node[], restored: readonly number[] = []) {
    this.#nodes = nodes;
    this.#tolerances = nodes.map(({ operator, params }) => operator.tolerance!(params));
    this.counts = this.#tolerances.map((_, i) => restored[i] ?? 0);
  }

  /** Throws the failure's error if nothing drops it. */
  async drop(failure: Failure, { reports, books }: Run): Promise<void> {
    if (failure.isDismissed) return;
    const i = this.#tolerances.findIndex((each, n) => tolerates(each, this.counts[n], failure));
    if (i === -1) throw failure.error;
    await this.#tolerances[i].onError?.(failure.error);
    reports.dismiss(failure, true);
    this.counts[i]++;
    books.tallyOf(this.#nodes[i]).dropped++;
  }
}
