import { checkStats, NODE_METRICS, type NodeMetric } from './catalog.ts';
import type { Histogram, Stats } from './types.ts';

/**
 * Each node's metrics under flat names, such as `Iterator::filter::droppedElements`. Of nodes that
 * share a prefix, the second has `#2` after it, and so on.
 */
export function flattenStats(stats: Stats): Record<string, number | Histogram> {
  checkStats(stats);
  const flat: Record<string, number | Histogram> = {};
  const uses = new Map<string, number>();
  for (const node of stats.nodes) {
    const use = (uses.get(node.prefix) ?? 0) + 1;
    uses.set(node.prefix, use);
    const prefix = use === 1 ? node.prefix : `${node.prefix}#${use}`;
    for (const metric of Object.keys(NODE_METRICS) as NodeMetric[]) {
      if (node[metric] !== undefined) flat[`${prefix}::${metric}`] = node[metric];
    }
  }
  return flat;
}
