import { checkAgreement } from '../../engine/sharding/agreement.ts';
import { MillraceError } from '../../errors.ts';
import { fold } from '../../graph/derive.ts';
import { callOf } from '../../graph/node.ts';
import type { Node, Selection } from '../../graph/operator.ts';
import { isImported } from '../../operators/imported.ts';
import { isShardHint } from '../../operators/shard-hint.ts';
import type { SeedPair } from '../../random/philox.ts';
import { deriveKey } from '../../random/seeds.ts';
import { obstacleOf } from './obstacles.ts';
import { atPlace, placeOf, standIn } from './places.ts';
import { findSeekable, slice, type Seekable } from './positions.ts';
import { copyOf, inRound } from './rounds.ts';
import { chooseSize, groupSizeOf, keepsCount, NO_WISH, wishOf, type Wish } from './sizes.ts';

/** A hint deals out its input until there are this many splits. Each of them reads that input. */
const HINTED_SPLITS = 16;
const ENDLESS_ROUNDS = 2n ** 32n;

export interface Sizing {
  /** The source's elements in a split. With `Infinity` the whole pipeline is one. */
  readonly splitSize?: number | undefined;
  /** The pipeline's elements in a split, where that can be arranged. */
  readonly shardSize?: number | undefined;
}

interface Split {
  readonly node: Node;
  /** Where its first element lies in the pipeline as written, if that is known. */
  readonly first?: number | undefined;
}

/** A stream as a sequence of pipelines that can each run anywhere. Together they give each element once. */
export interface Splits {
  /** `Infinity` if the stream has no end. */
  readonly count: number;
  /** The splits in one round of an endless repeat, which ends if a round is empty. */
  readonly period?: number | undefined;
  /** All but the last have the multiple of elements that was wished for. */
  readonly areAligned: boolean;
  /** Some batches may be short that would have been full, so that there are more of them. */
  readonly areRegrouped: boolean;
  at(index: number): Split;
}

/** `root` has been pinned. A pipeline whose meaning would change is refused. */
export function splitsOf(root: Node, { splitSize, shardSize }: Sizing): Splits {
  if (splitSize === Infinity) return whole(withoutHints(root));
  const splits = new Splitter(root, splitSize).split(root, { ...NO_WISH, exact: shardSize });
  if (splits instanceof MillraceError) throw splits;
  return splits;
}

const whole = (node: Node): Splits => ({
  count: 1,
  areAligned: true,
  areRegrouped: false,
  at: () => ({ node, first: 0 }),
});

const withoutHints = (root: Node): Node =>
  fold<Node>(root, (node, inputs) =>
    isShardHint(node) ? standIn(node, inputs[0]) : copyOf(node, { inputs }),
  );

function refusal({ name }: Node, obstacle: string): MillraceError {
  const message =
    `Cannot split the pipeline: ${name} ${obstacle}. Apply it to what distribute() returns, ` +
    'put shardHint() after it, or run the pipeline as one split with { splitSize: Infinity }.';
  return new MillraceError('ERR_INVALID_ARGUMENT', message, { node: name });
}

type Outcome = Splits | MillraceError;

class Splitter {
  readonly #seekable: ReadonlyMap<Node, Seekable>;
  readonly #size: number | undefined;

  constructor(root: Node, size: number | undefined) {
    this.#seekable = findSeekable(root);
    this.#size = size;
  }

  split(node: Node, wish: Wish): Outcome {
    const seekable = this.#seekable.get(node);
    if (seekable !== undefined && !isPassedThrough(node)) return this.#slice(seekable, wish);
    if (isShardHint(node)) return this.#deal(node, wish);
    // The fault is then its own, whatever its inputs are.
    const mixes = node.inputs.length > 1 && node.op !== 'concat';
    if (mixes) return refusal(node, 'draws on several inputs at once, and a split has only one');
    const inputs: Splits[] = [];
    for (const input of node.inputs) {
      const outcome = this.split(input, wishOf(node, wish));
      if (outcome instanceof MillraceError) return outcome;
      inputs.push(outcome);
    }
    if (node.op === 'concat') return joined(node, inputs[0], inputs[1]);
    if (node.op === 'repeat') return repeated(node, inputs[0]);
    const obstacle = obstacleOf(node, inputs[0]?.areAligned);
    return obstacle === undefined ? applied(node, inputs[0]) : refusal(node, obstacle);
  }

  #slice(source: Seekable, wish: Wish): Splits {
    const { node } = source;
    const length = node.cardinality as number;
    const size = chooseSize(source, wish, this.#size);
    return {
      count: Math.ceil(length / size),
      areAligned: true,
      areRegrouped: false,
      at: (index) => ({ node: slice(node, index * size, size), first: index * size }),
    };
  }

  #deal(hint: Node, wish: Wish): Outcome {
    const [before] = hint.inputs;
    const outcome = this.split(before, { ...NO_WISH, holds: wish.holds });
    // Endless splits would each keep a worker for ever, and the others would never start.
    if (outcome instanceof MillraceError && mayBeEndless(before)) {
      return refusal(hint, `follows ${outcome.node}, which cannot be split and may have no end`);
    }
    const input = outcome instanceof MillraceError ? whole(withoutHints(before)) : outcome;
    const ways = Math.ceil(HINTED_SPLITS / Math.max(1, input.period ?? input.count)) || 1;
    if (ways > 1) checkAgreement(before);
    return {
      ...input,
      count: input.count * ways,
      period: input.period && input.period * ways,
      areAligned: false,
      at(index) {
        const { node } = input.at(Math.floor(index / ways));
        return { node: standIn(hint, node, ways, index % ways) };
      },
    };
  }
}

const mayBeEndless = (root: Node): boolean =>
  fold<boolean>(root, ({ op, cardinality, operator }, inputs) => {
    if (cardinality !== 'unknown') return cardinality === Infinity;
    if (op === 'take' || op === 'takeWhile') return false;
    return operator.traits?.pairsInputs ? inputs.every(Boolean) : inputs.some(Boolean);
  });

/** The cut goes ahead of such steps, where it can find a repeat or a list of files. */
function isPassedThrough(node: Node): boolean {
  const { isOneToOne, takesFiles } = node.operator.traits ?? {};
  return Boolean(isOneToOne || takesFiles) || isImported(node);
}

function joined(concat: Node, first: Splits, second: Splits): Splits {
  return {
    count: first.count + second.count,
    period: first.period ?? (second.period && first.count + second.period),
    areAligned: false,
    areRegrouped: first.areRegrouped || second.areRegrouped,
    at(index) {
      const { node } = index < first.count ? first.at(index) : second.at(index - first.count);
      return { node: standIn(concat, node) };
    },
  };
}

/** Round after round, so that no split is endless and the epochs keep their order. */
function repeated(repeat: Node, input: Splits): Splits {
  const { count: rounds } = repeat.params as { count: number };
  const stride = rounds === Infinity ? ENDLESS_ROUNDS : BigInt(rounds);
  return {
    ...input,
    count: rounds === 0 || input.count === 0 ? 0 : rounds * input.count,
    period: input.period ?? (rounds === Infinity ? input.count : undefined),
    areAligned: false,
    at(index) {
      const round = Math.floor(index / input.count);
      const { node } = input.at(index % input.count);
      const one = inRound(node, { round, epoch: BigInt(round) }, repeat.name, stride);
      return { node: atPlace(one, placeOf(repeat)) };
    },
  };
}

/** A separable step, run on each split of its input. */
function applied(node: Node, input: Splits): Splits {
  const size = keepsCount(node) ? 1 : groupSizeOf(node);
  const regroups = node.operator.collation !== undefined && !input.areAligned;
  return {
    ...input,
    areAligned: input.areAligned && size !== undefined,
    areRegrouped: input.areRegrouped || regroups,
    at(index) {
      const { node: part, first } = input.at(index);
      const isCounted = first !== undefined && size !== undefined && input.areAligned;
      return {
        node: onSplit(node, part, index, first),
        first: isCounted ? first / size : undefined,
      };
    },
  };
}

/** A function that is told its elements' positions draws as it would at home. Other steps draw anew. */
function onSplit(node: Node, input: Node, index: number, first: number | undefined): Node {
  const { operator } = node;
  const inputs = [input];
  const isNumbered = operator.traits?.isOneToOne || callOf(node)?.yields === 'verdict';
  if (first !== undefined && isNumbered) {
    const numbering: Selection | undefined = first === 0 ? undefined : { first, step: 1 };
    return copyOf(node, { inputs, numbering });
  }
  const share = { count: 0, index };
  const params = operator.forShare?.(node.params, share, inputs) ?? reseeded(node, index);
  return copyOf(node, { inputs, params, share });
}

/** With its own seed, a shuffle would put every split in the same order. */
function reseeded({ operator, params }: Node, index: number): unknown {
  const seed = operator.traits?.draws && (params as { seed?: SeedPair }).seed;
  if (!seed) return params;
  return { ...(params as object), seed: [seed[0], deriveKey(BigInt.asUintN(64, seed[1]), index)] };
}
