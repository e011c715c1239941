import { invalidArgument, show } from '../errors.ts';
import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import type { Context } from '../graph/context.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { flag, integer } from '../graph/params.ts';
import { collatedSpec, type Collation } from '../tensor/collation.ts';
import { dtypeOfArray } from '../tensor/dtypes.ts';
import { isListOf } from '../tensor/structure.ts';
import { isTensor } from '../tensor/tensor.ts';
import { checkPaddedCollation, type PaddedBatchOptions } from './padded-batch.ts';
import { endlessOrUnknown } from './support/cardinality.ts';
import { groupCursor, type Groups } from './support/grouping.ts';

export interface BucketOptions<T> extends CallOptions, Omit<PaddedBatchOptions, 'padTo'> {
  /** Ascending lengths. An element's bucket is how many of them are at most its length. */
  readonly boundaries: readonly number[];
  /** The batch size of each bucket: one more than there are boundaries. */
  readonly batchSizes: readonly number[];
  /** An element's length. Defaults to the first dimension of an array or a tensor. */
  readonly length?: (element: T, context: Context) => number | PromiseLike<number>;
}

interface Params {
  readonly boundaries: readonly number[];
  readonly batchSizes: readonly number[];
  readonly dropRemainder: boolean;
  readonly call: Call | undefined;
  readonly collation: Collation;
}

function firstDimension(element: unknown): number {
  if (isTensor(element) && element.shape.length > 0) return element.shape[0];
  if (Array.isArray(element) || dtypeOfArray(element)) return (element as unknown[]).length;
  throw invalidArgument(`${show(element)} has no length. Pass a function as the length option.`);
}

const operator = defineOperator<Params, Groups>({
  op: 'bucketByLength',
  traits: { isSeparable: true },
  spec: ({ collation }) => collatedSpec(collation, null),
  cardinality: endlessOrUnknown,
  call: ({ call }) => call,
  collation: ({ collation }) => collation,
  open(context, { boundaries, batchSizes, dropRemainder, call }, groups) {
    function classify(given: unknown): [number, unknown] {
      const [length, element] = call ? (given as unknown[]) : [firstDimension(given), given];
      if (typeof length === 'number' && length >= 0) {
        return [boundaries.findLastIndex((boundary) => boundary <= length) + 1, element];
      }
      throw invalidArgument(`A length is a number of 0 or more, but got ${show(length)}.`);
    }
    const sizeOf = (bucket: unknown): number => batchSizes[bucket as number];
    return groupCursor(context, { classify, sizeOf, dropRemainder }, groups);
  },
});

/** Batches elements of similar length, padded to the longest of each batch. */
export function bucketByLength(input: Node, options: BucketOptions<never>): Node {
  const own = ['boundaries', 'batchSizes', 'length', 'padValue', 'dropRemainder', 'dtypes'];
  return createNode(operator, {
    inputs: [input],
    options,
    known: [...own, ...CALL_OPTIONS],
    params: () => ({
      ...checkBuckets(options),
      dropRemainder: flag('dropRemainder', options.dropRemainder, false),
      call: options.length === undefined ? undefined : checkCall(options.length, 'key', options),
      collation: checkPaddedCollation(input, options),
    }),
  });
}

function checkBuckets({
  boundaries,
  batchSizes,
}: BucketOptions<never>): Pick<Params, 'boundaries' | 'batchSizes'> {
  const ascends = (boundary: unknown, i: number): boolean =>
    typeof boundary === 'number' && boundary > (boundaries[i - 1] ?? -Infinity);
  if (!isListOf(boundaries, ascends)) {
    throw invalidArgument(`boundaries must be ascending numbers, but got ${show(boundaries)}.`);
  }
  if (!Array.isArray(batchSizes) || batchSizes.length !== boundaries.length + 1) {
    throw invalidArgument(
      `batchSizes needs ${boundaries.length + 1} sizes, one more than there are boundaries, ` +
        `but got ${show(batchSizes)}.`,
    );
  }
  return {
    boundaries: [...boundaries],
    batchSizes: Array.from(batchSizes, (size) => integer('A batch size', size, 1)),
  };
}
