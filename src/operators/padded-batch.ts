import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import {
  checkDTypes,
  checkPadding,
  collatedSpec,
  type ByField,
  type Collation,
  type PadSize,
  type PadValue,
} from '../tensor/collation.ts';
import type { DType } from '../tensor/dtypes.ts';
import {
  batchCardinality,
  batchCursor,
  checkBatching,
  fixedSize,
  type Batching,
  type RemainderOptions,
} from './support/batching.ts';

export interface PaddedBatchOptions extends RemainderOptions {
  /** What to fill with, for all fields or by field. Defaults to 0 or ''. */
  readonly padValue?: ByField<PadValue>;
  /** The length, or the shape, to pad to. Defaults to the longest in each batch. */
  readonly padTo?: ByField<PadSize>;
  readonly dtypes?: ByField<DType>;
}

const operator = defineOperator<Batching & { collation: Collation }>({
  op: 'paddedBatch',
  traits: { isBlind: true, allowsDisorder: true },
  spec: (params) => collatedSpec(params.collation, fixedSize(params)),
  cardinality: batchCardinality,
  collation: ({ collation }) => collation,
  open: batchCursor,
});

/** Like `batch`, with every dimension filled at its end. */
export function paddedBatch(input: Node, size: number, options: PaddedBatchOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    known: ['dropRemainder', 'dtypes', 'padValue', 'padTo'],
    params: () => ({
      ...checkBatching(size, options),
      collation: {
        spec: input.spec,
        dtypes: checkDTypes(options.dtypes),
        padding: checkPadding(options),
      },
    }),
  });
}
