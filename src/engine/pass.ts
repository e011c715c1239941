import { decodeCheckpoint, encodeCheckpoint, type Checkpoint } from '../checkpoint/encoding.ts';
import { checkFingerprint, fingerprintOf, type KernelNames } from '../checkpoint/fingerprint.ts';
import { loadPackrSoon } from '../checkpoint/packr.ts';
import { invalidArgument, show } from '../errors.ts';
import { kernelOf } from '../graph/functions.ts';
import { settle } from '../graph/mark.ts';
import { callOf, nodesOf, placesOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { checkOptionNames, integer, integerOrInfinity, oneOf } from '../graph/params.ts';
import { findAddress, knownAddress } from '../kernels/exports.ts';
import { toSeedPair, type Key, type Seed } from '../random/seeds.ts';
import { openCourse, type Circumstances, type Course } from './course.ts';
import { countPass, nextEpoch } from './epochs.ts';
import type { Standpoint } from './feed.ts';
import { adoptKeys, chooseKeys } from './keys.ts';
import { resolveThreads } from './pool/shared-pool.ts';
import { DEFAULT_MEMORY_BUDGET, Run } from './run.ts';
import type { Effect } from './scope.ts';
import { findShortList } from './sharding/enough-files.ts';
import { checkSharding, type Sharding, type ShardOptions } from './sharding/options.ts';
import { arrange, dealtOut } from './sharding/policy.ts';

export interface IteratorOptions {
  /** Bytes from `save()`, or undefined to start afresh. */
  readonly restore?: Uint8Array | undefined;
  /** Feeds all randomness that has no seed of its own. */
  readonly seed?: Seed | undefined;
  /** Defaults to the number of earlier passes over this dataset. */
  readonly epoch?: number | undefined;
  /** The most pool threads to use. 0 runs everything on the calling thread. */
  readonly threads?: number | undefined;
  /** Bytes of read-ahead. Defaults to 256 MiB. */
  readonly memoryBudget?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Gives only this host's part of the elements. */
  readonly shard?: ShardOptions | undefined;
  /** 'shared' hands out tensors in the pool's own memory, valid until the next `next()`. */
  readonly output?: 'owned' | 'shared' | undefined;
}

const OPTIONS = [
  'restore',
  'seed',
  'epoch',
  'threads',
  'memoryBudget',
  'signal',
  'shard',
  'output',
];

export const kernelName: KernelNames = (definition) => {
  const address = knownAddress(definition);
  return address && 'keys' in address ? address.keys.join('.') : undefined;
};

const rememberingNodes = (root: Node): Node[] =>
  placesOf(root).filter((node) => node.operator.remember !== undefined);

/** One pass over a dataset: its options, its epoch and keys, and its checkpoints. */
export class Pass {
  readonly root: Node;
  readonly epoch: number;
  readonly restored: Checkpoint | undefined;
  readonly signal: AbortSignal | undefined;
  readonly isShared: boolean;
  readonly run: Run;
  /** The effects of the pull in progress. */
  readonly effects: Effect[] = [];
  /** `prepare` may replace it, before anything is read. */
  course: Course;
  readonly #sharding: Sharding | undefined;
  readonly #keys: ReadonlyMap<Node, Key>;
  readonly #circumstances: Circumstances;

  constructor(root: Node, options: IteratorOptions, { rewrites = true } = {}) {
    checkOptions(options);
    loadPackrSoon();
    const { restore, memoryBudget = DEFAULT_MEMORY_BUDGET, output } = options;
    const sharding = checkSharding(options.shard);
    const restored = restore === undefined ? undefined : decodeCheckpoint(restore);
    if (restored !== undefined) checkFingerprint(restored.fingerprint, root, kernelName);
    const arrangement = arrange(root, sharding, restored);
    if (restored !== undefined) {
      adoptKeys(root, restored.keys);
      rememberingNodes(arrangement.root).forEach(({ operator, params }, i) =>
        operator.recall?.(params, restored.memories[i]),
      );
    }
    this.root = root;
    this.restored = restored;
    this.signal = options.signal;
    this.isShared = output === 'shared';
    this.epoch = restored?.epoch ?? options.epoch ?? nextEpoch(root, sharding);
    this.run = new Run(resolveThreads(options.threads), memoryBudget);
    this.#sharding = sharding;
    const seed = restored === undefined ? options.seed : undefined;
    this.#keys = chooseKeys(root, seed, arrangement.shard !== undefined);
    const scope = {
      run: this.run,
      epoch: BigInt(this.epoch),
      round: this.epoch,
      keyOf: (node: Node) => this.#keys.get(node)!,
      effects: this.effects,
      hasPeers: ((restored ?? arrangement).shard?.count ?? 1) > 1,
    };
    const even = sharding?.even ?? false;
    this.#circumstances = { scope, restored, takesShared: this.isShared, even, rewrites };
    this.course = openCourse(arrangement, this.#circumstances);
  }

  count(): void {
    countPass(this.root, this.#sharding, this.restored?.epoch);
  }

  /** Does what must come before the first read. Undefined if there is nothing to wait for. */
  prepare(): Promise<unknown> | undefined {
    const naming = this.#nameKernels();
    return this.course.lists.length === 0 ? naming : Promise.all([naming, this.#checkFiles()]);
  }

  /** Learns the kernels' export names, which checkpoints hold. Undefined if there is nothing to wait for. */
  #nameKernels(): Promise<void> | undefined {
    const unnamed = nodesOf(this.root)
      .flatMap((node) => kernelOf(callOf(node)?.fn)?.definition ?? [])
      .filter((definition) => knownAddress(definition) === undefined);
    if (unnamed.length === 0) return undefined;
    // A kernel that cannot be found is an error only once it is needed in the pool.
    return Promise.allSettled(unnamed.map(findAddress)).then(() => {
      if (this.restored) checkFingerprint(this.restored.fingerprint, this.root, kernelName);
    });
  }

  save({ mark, pending }: Standpoint, position: number): Uint8Array {
    const { root, shard, drops } = this.course;
    const fingerprint = fingerprintOf(this.root, kernelName).map(
      ([op, digest, name], place) =>
        [op, digest, name ?? this.restored?.fingerprint[place][2] ?? null] as const,
    );
    return encodeCheckpoint({
      ...settle(mark),
      fingerprint,
      keys: [...this.#keys.values()],
      memories: rememberingNodes(root).map(({ operator, params }) => operator.remember!(params)),
      epoch: this.epoch,
      position,
      dropped: drops.counts,
      shard: shard && { ...shard, pending },
    });
  }

  close(): void {
    this.course.stream.close();
    this.run.close(this.signal?.reason);
  }

  /** With too few files, 'fileOrData' goes by data after all. */
  async #checkFiles(): Promise<void> {
    const [{ lists, stream }, sharding] = [this.course, this.#sharding!];
    const error = await findShortList(lists, sharding.count, this.#circumstances.scope);
    if (error === undefined || stream.isClosed) return;
    if (sharding.policy === 'file' || stream.position > 0) throw error;
    stream.close();
    const afresh = { ...this.#circumstances, restored: undefined };
    this.course = openCourse(dealtOut(this.root, sharding), afresh);
  }
}

function checkOptions(options: IteratorOptions): void {
  checkOptionNames(options, OPTIONS);
  const { seed, epoch = 0, memoryBudget = 1, output = 'owned', signal } = options;
  toSeedPair(seed);
  integer('epoch', epoch, 0);
  integerOrInfinity('memoryBudget', memoryBudget, 1);
  oneOf('output', output, ['owned', 'shared']);
  if (signal !== undefined && typeof signal?.addEventListener !== 'function') {
    throw invalidArgument(`signal must be an AbortSignal, but got ${show(signal)}.`);
  }
}
