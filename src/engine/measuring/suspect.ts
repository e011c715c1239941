import { kernelOf } from '../../graph/functions.ts';
import { callOf, nodesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import type { Suspect } from '../../stats/advice.ts';
import type { Station } from '../../stats/station.ts';
import type { Tally } from '../../stats/tally.ts';
import type { NodeStats } from '../../stats/types.ts';
import type { Books } from './books.ts';

/** The parts of a node's time from which each is worth advice. Other work hides some of a wait. */
const WAITING = 0.15;
const COMPUTING = 0.4;

const greatest = <T>(items: Iterable<T>, measure: (item: T) => number): T | undefined =>
  [...items].reduce<T | undefined>(
    (best, item) => (best === undefined || measure(item) > measure(best) ? item : best),
    undefined,
  );

/** Gathers what advice needs to know of a node. */
export function examine(
  node: Node,
  stats: NodeStats,
  station: Station,
  books: Books,
  now: number,
): Suspect {
  const call = callOf(node);
  const tally = books.tallyOf(node);
  const inner = greatest(tally.inner ?? [], ([, each]) => each.executionTime.sum);
  const isInner = inner !== undefined && inner[1].executionTime.sum / 1e6 > stats.selfMs / 2;
  const remote = nodesOf(node).filter((each) => books.remote.has(each));
  const [workingMs, waitingMs] = [station.working.msUntil(now), station.idleMs(now)];
  const isKernel = kernelOf(call?.fn) !== undefined;
  const kind = call === undefined ? 'other' : isKernel ? 'kernel' : 'closure';
  const restingPart = station.usesPool
    ? station.restMs / (station.restMs + station.threadMs)
    : (restInCalls(isInner ? inner[1] : tally, stats) ?? waitingMs / (workingMs + waitingMs));
  return {
    node: stats,
    kind: node.operator.traits?.takesFiles && isKernel ? 'reader' : kind,
    waits: restingPart > WAITING,
    computes: restingPart < 1 - COMPUTING,
    isLocal: !station.usesPool || workingMs > waitingMs,
    isLimited: (call?.concurrency ?? (isKernel ? 'auto' : 1)) !== 'auto',
    cycleLength: (node.params as { cycleLength?: number } | undefined)?.cycleLength,
    downstream: stats.prefix.split('::').slice(1, -1),
    within: isInner ? inner[0] : greatest(remote, (each) => books.tallyOf(each).remoteMs)?.name,
  };
}

/** An async function may be computing all the while. Undefined if its calls are not most of its time. */
function restInCalls({ executionTime, idleNs }: Tally, { selfMs }: NodeStats): number | undefined {
  return executionTime.sum / 1e6 > selfMs / 2 ? idleNs / executionTime.sum : undefined;
}
