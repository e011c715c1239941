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

type ByStation = Map<Station, number>;

/** With threads this busy, a task waits mostly for other stages' tasks. */
const FULL_POOL = 0.7;
/** A consumer that waits for less of its time than this could gain nothing worth the effort. */
const NEGLIGIBLE_WAIT = 0.05;
/** Any pipeline takes about this long to open. */
const OPENING_MS = 5;

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

export function diagnose(observation: Observation): Diagnosis {
  const { last, now, elapsedMs, consumerWaitMs, threads } = observation;
  const stations = downstreamFirst(last);
  const pooled = stations.filter(({ usesPool }) => usesPool);
  const used = usedParts(stations);
  const poolDemandMs = sum(pooled.map((each) => each.threadMs * used.get(each)!)) / threads;
  const poolStart = pooled.reduce((first, { firstTaskAt }) => Math.min(first, firstTaskAt), now);
  const poolIsFull = poolDemandMs > FULL_POOL * (now - poolStart);

  /** How long the work that has reached the consumer would take, if nothing else held it up. */
  const demandOf = (station: Station): number =>
    (Math.max(station.selfMs(now), station.callMs) * used.get(station)!) /
    (station.readGauges?.().concurrency ?? 1);

  const delays = followWait(stations, consumerWaitMs, now);
  if (poolIsFull) {
    // Had any of these been quicker, the consumer would have waited for the pool in its place.
    const behind = stations.filter((each) => each.usesPool || demandOf(each) < poolDemandMs);
    const ms = sum(behind.map((each) => delays.get(each)!));
    for (const station of behind) delays.set(station, 0);
    divide(ms, pooled, (each) => each.threadMs * used.get(each)!, delays);
  }

  const [delayMs, consumerMs] = [sum([...delays.values()]), elapsedMs - consumerWaitMs];
  return {
    delays,
    poolIsFull,
    outweighsConsumer(station) {
      const demandMs = poolIsFull && station.usesPool ? poolDemandMs : demandOf(station);
      const isFelt = delayMs > NEGLIGIBLE_WAIT * (delayMs + consumerMs);
      return isFelt && Math.max(delayMs, demandMs) > Math.max(consumerMs, OPENING_MS);
    },
  };
}

/** Follows the consumer's wait upstream. Each station keeps the part in which no source was asked. */
function followWait(stations: readonly Station[], waitMs: number, now: number): ByStation {
  const arriving: ByStation = new Map([[stations[0], waitMs]]);
  const delays: ByStation = new Map();
  let crowdedMs = 0;
  for (const station of stations) {
    const reached = arriving.get(station) ?? 0;
    const [workingMs, idleMs] = [station.working.msUntil(now), station.idleMs(now)];
    const ownMs = workingMs + idleMs + station.crowdedMs;
    const askedMs = Math.max(station.asked.msUntil(now), ownMs);
    const scale = askedMs === 0 ? 0 : reached / askedMs;
    // Any wait beyond its tasks' own time was for threads to start and kernels to load.
    const waitingMs = station.usesPool ? Math.min(idleMs, station.callMs) : idleMs;
    delays.set(station, scale * (workingMs + waitingMs));
    crowdedMs += scale * station.crowdedMs;
    const passedOn = reached - scale * ownMs;
    divide(passedOn, [...station.sources], ({ asked }) => asked.msUntil(now), arriving);
  }
  // A wait for the calling thread is the doing of whatever kept that busy.
  divide(crowdedMs, stations, ({ working }) => working.msUntil(now), delays);
  return delays;
}

/** The part of each station's work that has reached the consumer, and does not lie in a buffer. */
function usedParts(stations: readonly Station[]): ByStation {
  const parts: ByStation = new Map();
  for (const station of stations) {
    const part = (parts.get(station) ?? 1) * (station.readGauges?.().handedPart ?? 1);
    parts.set(station, part);
    for (const source of station.sources) parts.set(source, Math.max(part, parts.get(source) ?? 0));
  }
  return parts;
}

/** Adds to each station its part of `ms`. */
function divide(
  ms: number,
  stations: readonly Station[],
  weightOf: (station: Station) => number,
  totals: ByStation,
): void {
  const whole = sum(stations.map(weightOf));
  for (const station of whole > 0 ? stations : []) {
    totals.set(station, (totals.get(station) ?? 0) + (ms * weightOf(station)) / whole);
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
