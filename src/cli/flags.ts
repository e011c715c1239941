import { InvalidArgumentError, Option, type Command } from 'commander';
import type { IteratorOptions } from '../engine/pass.ts';
import type { ShardOptions, ShardPolicy } from '../engine/sharding/options.ts';
import { UsageError } from './failure.ts';

export interface IteratorFlags {
  readonly threads?: number;
  readonly seed?: number;
  readonly epoch?: number;
  readonly memoryBudget?: number;
  readonly shard?: ShardOptions;
  readonly shardPolicy?: ShardPolicy;
  readonly even?: boolean;
}

export type PassOptions = Omit<IteratorOptions, 'restore' | 'output' | 'signal'>;

const POLICIES: readonly ShardPolicy[] = ['fileOrData', 'file', 'data', 'hint', 'off'];

export const wholeNumber =
  (least: number) =>
  (text: string): number => {
    const value = /^-?\d+(e\d+)?$/i.test(text) ? Number(text) : NaN;
    if (Number.isSafeInteger(value) && value >= least) return value;
    const bound = least === -Infinity ? '' : ` of ${least} or more`;
    throw new InvalidArgumentError(`It must be a whole number${bound}.`);
  };

/** A number and one of `units`, in any case. The unit '' is what a bare number means. */
const quantity =
  (units: ReadonlyMap<string, number>, most: number, advice: string) =>
  (text: string): number => {
    const [, digits, unit = ''] = /^(\d+(?:\.\d+)?|\.\d+) ?([a-z]*)$/i.exec(text) ?? [];
    const value = Math.ceil(Number(digits) * (units.get(unit.toLowerCase()) ?? NaN));
    if (value > 0 && value <= most) return value;
    throw new InvalidArgumentError(advice);
  };

const BYTE_UNITS = ['k', 'm', 'g', 't'].flatMap((prefix, i): [string, number][] => [
  [prefix, 1024 ** (i + 1)],
  [`${prefix}ib`, 1024 ** (i + 1)],
  [`${prefix}b`, 1000 ** (i + 1)],
]);

export const byteSize = quantity(
  new Map([['', 1], ['b', 1], ...BYTE_UNITS]),
  Number.MAX_SAFE_INTEGER,
  'Give a size such as 512MiB or 2GB.',
);

/** In milliseconds. A timer cannot wait for much longer than the limit. */
export const duration = quantity(
  new Map(Object.entries({ '': 1000, ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 })),
  500 * 3_600_000,
  'Give a time such as 50ms, 10s or 2m, of up to 500h.',
);

/** A variable that is not set would otherwise stand for the current folder. */
export function path(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

function share(text: string): ShardOptions {
  if (text === 'env') return { env: true };
  const [index, count] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < count) return { index, count };
  throw new InvalidArgumentError('Give INDEX/COUNT with an index from 0, such as 0/4, or env.');
}

/** A command that takes a module and its arguments. */
export function pipelineCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .argument('<pipeline>', 'a module whose default export is a dataset, or a function to one')
    .argument('[args...]', 'the arguments for that function');
}

export function addIteratorFlags(command: Command): Command {
  return command
    .optionsGroup('Iterator options:')
    .option('--threads <count>', 'the most pool threads to use; 0 for none', wholeNumber(0))
    .option('--memory-budget <size>', 'the most to read ahead, such as 512MiB', byteSize)
    .option('--seed <number>', 'for all randomness with no seed of its own', wholeNumber(-Infinity))
    .option('--epoch <number>', 'the epoch to run, from 0', wholeNumber(0))
    .option('--shard <index/count>', "run one host's part; env asks the job's launcher", share)
    .addOption(new Option('--shard-policy <policy>', 'how hosts divide the work').choices(POLICIES))
    .option('--even', 'give every host the same number of elements');
}

export function passOptions(flags: IteratorFlags): PassOptions {
  const { threads, seed, epoch, memoryBudget, shard, shardPolicy: policy, even } = flags;
  if (shard === undefined && (policy ?? even) !== undefined) {
    throw new UsageError('--shard-policy and --even need --shard.');
  }
  return { threads, seed, epoch, memoryBudget, shard: shard && { ...shard, policy, even } };
}
