import type { NodeStats, Stats } from './types.ts';

/** The node that `bottleneck` names. Branches of a pipeline may have nodes of the same name. */
export function bottleneckOf({ nodes, bottleneck }: Stats): NodeStats | undefined {
  return nodes
    .filter(({ name }) => name === bottleneck)
    .toSorted((a, b) => b.delayMs - a.delayMs)[0];
}
