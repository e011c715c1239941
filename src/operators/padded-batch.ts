import { createNode } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import {
  checkDTypes,
  checkPadding,
  type ByField,
  type Collation,
  type PadSize,
  type PadValue,
} from '../tensor/collation.ts';
import type { DType } from '../tensor/dtypes.ts';
import { batchOperator, checkBatching, type RemainderOptions } from './support/batching.ts';

export interface PaddedBatchOptions extends RemainderOptions {
  /** What to fill with, for all fields or by field. Defaults to 0 or ''. */
  readonly padValue?: ByField<PadValue>;
  /** The length, or the shape, to pad to. Defaults to the longest in each batch. */
  readonly padTo?: ByField<PadSize>;
  readonly dtypes?: ByField<DType>;
}

const operator = batchOperator('paddedBatch');

/** Like `batch`, with every dimension filled at its end. */
export function paddedBatch(input: Node, size: number, options: PaddedBatchOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { size },
    options,
    known: ['dropRemainder', 'dtypes', 'padValue', 'padTo'],
    params: () => ({
      ...checkBatching(size, options),
      collation: checkPaddedCollation(input, options),
    }),
  });
}

export function checkPaddedCollation({ spec }: Node, options: PaddedBatchOptions): Collation {
  return { spec, dtypes: checkDTypes(options.dtypes), padding: checkPadding(options) };
}
