import { decodeCheckpoint, encodeCheckpoint, type Checkpoint } from '../checkpoint/encoding.ts';
import { checkFingerprint, fingerprintOf, type KernelNames } from '../checkpoint/fingerprint.ts';
import { invalidArgument, show } from '../errors.ts';
import { kernelOf } from '../graph/functions.ts';
import { Journal } from '../graph/journal.ts';
import { settle, type Mark } from '../graph/mark.ts';
import { callOf, nodesOf, placesOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { checkOptionNames, integer, integerOrInfinity, oneOf } from '../graph/params.ts';
import { findAddress, knownAddress } from '../kernels/exports.ts';
import { deriveKey, toSeedPair, type Key, type Seed } from '../random/seeds.ts';
import { open } from './open.ts';
import { planFor, type Plan } from './planner.ts';
import { resolveThreads } from './pool/shared-pool.ts';
import { DEFAULT_MEMORY_BUDGET, Run } from './run.ts';
import { drawingNodes, keysByPlace, type Effect } from './scope.ts';
import type { Stream } from './streams/stream.ts';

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
  /** 'shared' hands out tensors in the pool's own memory, valid until the next `next()`. */
  readonly output?: 'owned' | 'shared' | undefined;
}

const OPTIONS = ['restore', 'seed', 'epoch', 'threads', 'memoryBudget', 'signal', 'output'];

/** The epoch that the next pass over each dataset gets. */
const nextEpochs = new WeakMap<Node, number>();
/** Keys from restored checkpoints, so that later passes go on as they would have. */
const adoptedKeys = new WeakMap<Node, Key>();

export const kernelName: KernelNames = (definition) => {
  const address = knownAddress(definition);
  return address && 'keys' in address ? address.keys.join('.') : undefined;
};

const rememberingNodes = (root: Node): Node[] =>
  placesOf(root).filter((node) => node.operator.remember !== undefined);

/** Makes the next pass over a dataset a new epoch: the one after `epoch`, if that is given. */
export function countPass(root: Node, epoch = nextEpochs.get(root) ?? 0): void {
  nextEpochs.set(root, epoch + 1);
}

/** One pass over a dataset: its options, its epoch and keys, and its checkpoints. */
export class Pass {
  readonly root: Node;
  readonly epoch: number;
  readonly restored: Checkpoint | undefined;
  readonly signal: AbortSignal | undefined;
  readonly isShared: boolean;
  readonly plan: Plan;
  readonly run: Run;
  readonly stream: Stream;
  /** The effects of the pull in progress. */
  readonly effects: Effect[] = [];
  readonly #keys: ReadonlyMap<Node, Key>;

  constructor(root: Node, options: IteratorOptions) {
    checkOptions(options);
    const { restore, memoryBudget = DEFAULT_MEMORY_BUDGET, output } = options;
    const restored = restore === undefined ? undefined : decodeCheckpoint(restore);
    if (restored !== undefined) checkFingerprint(restored.fingerprint, root, kernelName);
    this.root = root;
    this.restored = restored;
    this.signal = options.signal;
    this.isShared = output === 'shared';
    this.epoch = restored?.epoch ?? options.epoch ?? nextEpochs.get(root) ?? 0;
    this.run = new Run(resolveThreads(options.threads), memoryBudget);
    if (restored !== undefined) adopt(root, restored);
    this.#keys = chooseKeys(root, restored === undefined ? options.seed : undefined);
    this.plan = planFor(root, { takesShared: this.isShared });
    const scope = {
      run: this.run,
      epoch: BigInt(this.epoch),
      round: this.epoch,
      keyOf: (node: Node) => this.#keys.get(node)!,
      effects: this.effects,
    };
    this.stream = open(this.plan, {
      scope,
      journal: new Journal(restored?.notes),
      mark: restored?.mark,
    });
  }

  count(): void {
    countPass(this.root, this.restored?.epoch);
  }

  /** Learns the kernels' export names, which checkpoints hold. Undefined if there is nothing to wait for. */
  nameKernels(): Promise<void> | undefined {
    const unnamed = nodesOf(this.root)
      .flatMap((node) => kernelOf(callOf(node)?.fn)?.definition ?? [])
      .filter((definition) => knownAddress(definition) === undefined);
    if (unnamed.length === 0) return undefined;
    // A kernel that cannot be found is an error only once it is needed in the pool.
    return Promise.allSettled(unnamed.map(findAddress)).then(() => {
      if (this.restored) checkFingerprint(this.restored.fingerprint, this.root, kernelName);
    });
  }

  save(mark: Mark, position: number, dropped: readonly number[]): Uint8Array {
    const fingerprint = fingerprintOf(this.root, kernelName).map(
      ([op, digest, name], place) =>
        [op, digest, name ?? this.restored?.fingerprint[place][2] ?? null] as const,
    );
    return encodeCheckpoint({
      ...settle(mark),
      fingerprint,
      keys: [...this.#keys.values()],
      memories: rememberingNodes(this.root).map(({ operator, params }) =>
        operator.remember!(params),
      ),
      epoch: this.epoch,
      position,
      dropped,
    });
  }

  close(): void {
    this.stream.close();
    this.run.close(this.signal?.reason);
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

function adopt(root: Node, { keys, memories }: Checkpoint): void {
  drawingNodes(root).forEach((node, i) => adoptedKeys.set(node, keys[i]));
  rememberingNodes(root).forEach(({ operator, params }, i) =>
    operator.recall?.(params, memories[i]),
  );
}

function chooseKeys(root: Node, seed: Seed | undefined): Map<Node, Key> {
  const pair = toSeedPair(seed);
  const keyOf = pair
    ? keysByPlace(root, () => deriveKey(pair[0], BigInt.asUintN(64, pair[1])))
    : (node: Node) => adoptedKeys.get(node) ?? node.key;
  return new Map(drawingNodes(root).map((node) => [node, keyOf(node)]));
}
