import { invalidArgument, show } from '../../errors.ts';
import type { Share } from '../../graph/operator.ts';
import { checkOptionNames, flag, oneOf } from '../../graph/params.ts';
import { checkShare } from '../../operators/shard.ts';

const POLICIES = ['fileOrData', 'file', 'data', 'hint', 'off'] as const;

export type ShardPolicy = (typeof POLICIES)[number];

export interface ShardOptions {
  /** How many hosts run the pipeline. */
  readonly count?: number | undefined;
  /** This host's number, from 0. */
  readonly index?: number | undefined;
  /** Reads `count` and `index`, where they are not given, from torchrun, Slurm or Kubernetes. */
  readonly env?: boolean | undefined;
  /** Defaults to 'fileOrData'. */
  readonly policy?: ShardPolicy | undefined;
  /** Gives every host the same number of elements, by leaving out the last round if it is short. */
  readonly even?: boolean | undefined;
}

export interface Sharding extends Share {
  readonly policy: ShardPolicy;
  readonly even: boolean;
}

/**
 * In order of precedence, since torchrun may start several processes in one task of the others.
 * Kubernetes tells a pod its index but not the count.
 */
const LAUNCHERS = [
  { index: 'RANK', count: 'WORLD_SIZE' },
  { index: 'SLURM_PROCID', count: 'SLURM_NTASKS' },
  { index: 'JOB_COMPLETION_INDEX', count: 'WORLD_SIZE' },
];

export function checkSharding(options: ShardOptions | undefined): Sharding | undefined {
  if (options === undefined) return undefined;
  checkOptionNames(options, ['count', 'index', 'env', 'policy', 'even']);
  const { count, index } = flag('env', options.env, false) ? fromEnvironment(options) : options;
  const policy = oneOf('policy', options.policy ?? 'fileOrData', POLICIES);
  const even = flag('even', options.even, false);
  if (even && (policy === 'file' || policy === 'hint')) {
    throw invalidArgument(
      `even needs the 'data' policy: under '${policy}' a host cannot tell how many elements the others have.`,
    );
  }
  return { ...checkShare(count, index), policy, even };
}

function fromEnvironment({ count, index }: ShardOptions): ShardOptions {
  const launcher = LAUNCHERS.find((names) => process.env[names.index]);
  if (launcher === undefined) {
    if (count !== undefined && index !== undefined) return { count, index };
    const names = LAUNCHERS.map((each) => each.index).join(', ');
    throw invalidArgument(`shard.env found none of the variables ${names}. Pass count and index.`);
  }
  return { count: count ?? variable(launcher.count), index: index ?? variable(launcher.index) };
}

function variable(name: string): number {
  const text = process.env[name]?.trim();
  if (text !== undefined && /^\d+$/.test(text)) return Number(text);
  const problem = text === undefined ? 'is not set' : `is ${show(text)}, and not a whole number`;
  throw invalidArgument(
    `shard.env needs ${name}, which ${problem}. Set it, or pass count and index.`,
  );
}
