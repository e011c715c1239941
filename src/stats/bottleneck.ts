import type { Station } from './station.ts';

export interface Observation {
  /** The station that the consumer pulls from. */
  readonly last: Station;
  readonly now: number;
  readonly elapsedMs: number;
  readonly consumerWaitMs: number;
  readonly threads: number;
}

export interface Diagnosis {
  /** How much of the consumer's wait each station caused. The start of threads is nobody's. */
  readonly delays: ReadonlyMap<Station, number>;
  readonly poolIsFull: boolean;
  /** Whether the station with the longest delay holds the job back more than the consumer does. */
  outweighsConsumer(station: Station): boolean;
}

/** With threads this busy, a task waits mostly for other stages' tasks. */
const FULL_POOL = 0.7;
/** A consumer that waits for less of its time than this could gain nothing worth the effort. */
const NEGLIGIBLE_WAIT = 0.05;

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

/** Follows the consumer's wait upstream. Each station keeps the part in which no source was asked. */
export function diagnose(observation: Observation): Diagnosis {
  const { last, now, elapsedMs, consumerWaitMs, threads } = observation;
  const stations = downstreamFirst(last);
  const pooled = stations.filter(({ usesPool }) => usesPool);
  const threadMs = sum(pooled.map((station) => station.threadMs));
  const poolStart = pooled.reduce((first, { firstTaskAt }) => Math.min(first, firstTaskAt), now);
  const poolIsFull = threadMs > FULL_POOL * threads * (now - poolStart);

  const arriving = new Map([[last, consumerWaitMs]]);
  const delays = new Map<Station, number>();
  let poolWaitMs = 0;
  for (const station of stations) {
    const reached = arriving.get(station) ?? 0;
    const [working, waiting] = [station.working.msUntil(now), station.waiting.msUntil(now)];
    const askedMs = Math.max(station.asked.msUntil(now), working + waiting);
    const scale = askedMs === 0 ? 0 : reached / askedMs;
    // Any wait beyond its tasks' own time was for threads to start and kernels to load.
    const waitMs = scale * (station.usesPool ? Math.min(waiting, station.callMs) : waiting);
    const isShared = poolIsFull && station.usesPool;
    if (isShared) poolWaitMs += waitMs;
    delays.set(station, scale * working + (isShared ? 0 : waitMs));
    passOn(station, reached - scale * (working + waiting), arriving, now);
  }
  for (const station of poolIsFull ? pooled : []) {
    delays.set(station, delays.get(station)! + (poolWaitMs * station.threadMs) / threadMs);
  }

  const [delayMs, consumerMs] = [sum([...delays.values()]), elapsedMs - consumerWaitMs];
  /** How long its work would take if nothing else held it up. */
  const demandOf = (station: Station): number =>
    poolIsFull && station.usesPool
      ? threadMs / threads
      : station.selfMs(now) / (station.readGauges?.().concurrency ?? 1);
  return {
    delays,
    poolIsFull,
    outweighsConsumer: (station) =>
      delayMs > NEGLIGIBLE_WAIT * (delayMs + consumerMs) &&
      Math.max(delayMs, demandOf(station)) > consumerMs,
  };
}

function passOn({ sources }: Station, ms: number, to: Map<Station, number>, now: number): void {
  const askedMs = sum([...sources].map(({ asked }) => asked.msUntil(now)));
  for (const source of askedMs > 0 ? sources : []) {
    to.set(source, (to.get(source) ?? 0) + (ms * source.asked.msUntil(now)) / askedMs);
  }
}

/** Each station after all that pull from it. */
function downstreamFirst(last: Station): Station[] {
  const done = new Set<Station>();
  const visit = (station: Station): void => {
    if (done.has(station)) return;
    station.sources.forEach(visit);
    done.add(station);
  };
  visit(last);
  return [...done].reverse();
}
