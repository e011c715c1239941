import { digest } from '../digest.ts';
import { invalidArgument, show } from '../errors.ts';
import type { Node, Share } from '../graph/operator.ts';
import { checkOptionNames, flag, integer, integerOrInfinity, oneOf } from '../graph/params.ts';
import { checkShare } from '../operators/shard.ts';
import { toSeedPair, type Seed } from '../random/seeds.ts';
import { isRecord } from '../tensor/structure.ts';
import { Broker } from './broker/broker.ts';
import type { Terms } from './broker/session.ts';
import type { PackedPlan } from './plan.ts';
import type { DistributeOptions, ServiceOptions, Sharding } from './types.ts';

export const SERVICE_OPTIONS = [
  'redis',
  'job',
  'kernelRoot',
  'splitSize',
  'seed',
  'lanes',
  'timeoutMs',
];

const DEFAULT_TIMEOUT_MS = 30_000;
const LONGEST_TIMEOUT_MS = 2 ** 30;
const LIFE_MS = { least: 4000, most: 60_000 };
const LONGEST_JOB_NAME = 256;
const MOST_LANES = 65_536;
/** Each is a key in one call of a script. */
const MOST_DYNAMIC_CONSUMERS = 4096;
/** A fixed order depends on it, so it is the same for any fleet. */
const ORDERED_LANES = 16;

/** The checked options that streaming and writing share. */
export interface Service {
  readonly broker: Broker;
  readonly job: string | undefined;
  readonly kernelRoot: string | URL | undefined;
  readonly splitSize: number | undefined;
  readonly seed: Seed | undefined;
  readonly lanes: number | undefined;
  readonly timeoutMs: number;
}

export interface Distribution extends Service {
  /** What runs on the workers. */
  readonly root: Node;
  readonly sharding: Sharding;
  readonly consumer: Share;
  /** This consumer gets only some of the splits. */
  readonly isDivided: boolean;
  readonly ordered: boolean;
  readonly history: { hasJoined: boolean };
}

function atMost(name: string, value: number, most: number): number {
  if (value <= most) return value;
  throw invalidArgument(`${name} must be at most ${most}, but got ${value}.`);
}

/** It does not show what it got, which may be the URL. */
export function checkIsOptions(options: unknown): void {
  if (!isRecord(options))
    throw invalidArgument('The options must be an object, as in { redis: URL }.');
}

export function checkService(options: ServiceOptions): Service {
  const {
    redis,
    job,
    kernelRoot,
    splitSize,
    seed,
    lanes,
    timeoutMs = DEFAULT_TIMEOUT_MS,
  } = options;
  const isName = typeof job === 'string' && job !== '' && job.isWellFormed();
  if (job !== undefined && !(isName && job.length <= LONGEST_JOB_NAME)) {
    throw invalidArgument(
      `job must be a name of 1 to ${LONGEST_JOB_NAME} characters, but got ${show(job)}.`,
    );
  }
  return {
    broker: new Broker(redis),
    job,
    kernelRoot,
    splitSize: splitSize === undefined ? undefined : integerOrInfinity('splitSize', splitSize, 1),
    seed: toSeedPair(seed),
    lanes:
      lanes === undefined ? undefined : atMost('lanes', integer('lanes', lanes, 1), MOST_LANES),
    timeoutMs: Math.min(LONGEST_TIMEOUT_MS, integerOrInfinity('timeoutMs', timeoutMs, 1)),
  };
}

export function checkDistribution(root: Node, options: DistributeOptions): Distribution {
  const service = checkService(options);
  const sharding = oneOf('sharding', options.sharding ?? 'dynamic', ['off', 'static', 'dynamic']);
  const { consumer: given = { count: 1, index: 0 } } = options;
  checkOptionNames(given, ['count', 'index']);
  const consumer = checkShare(given.count, given.index);
  const ordered = flag('ordered', options.ordered, sharding === 'static');
  const isDivided = sharding !== 'off' && consumer.count > 1;
  if (isDivided && sharding === 'dynamic') {
    atMost('count', consumer.count, MOST_DYNAMIC_CONSUMERS);
    if (ordered)
      throw invalidArgument(
        "Consumers have no fixed order under 'dynamic' sharding. Use 'static'.",
      );
    if (service.job === undefined) {
      throw invalidArgument(
        "Consumers need a job name to find each other under 'dynamic' sharding.",
      );
    }
  }
  return {
    ...service,
    root,
    sharding,
    consumer,
    isDivided,
    ordered,
    // Consumers that divide a shuffle must draw alike, whatever seeds their iterators have.
    seed: service.seed ?? (isDivided ? 0 : undefined),
    lanes: service.lanes ?? (ordered ? ORDERED_LANES : undefined),
    history: { hasJoined: false },
  };
}

/** `purpose` is what else the users of a job's name must agree on. */
export function termsFor(service: Service, plan: PackedPlan, purpose: unknown): Terms {
  const { broker, job, timeoutMs } = service;
  const identity = digest([plan.identity, purpose]);
  const lifeMs = Math.min(LIFE_MS.most, Math.max(LIFE_MS.least, 2 * timeoutMs));
  return { broker, job: job ?? identity, identity, seat: 0, epoch: 0n, plan, timeoutMs, lifeMs };
}

export function consumerTerms(distribution: Distribution, plan: PackedPlan, epoch: bigint): Terms {
  const { sharding, consumer, isDivided, seed } = distribution;
  const purpose = isDivided ? [sharding, consumer.count, seed] : null;
  return { ...termsFor(distribution, plan, purpose), seat: consumer.index, epoch };
}
