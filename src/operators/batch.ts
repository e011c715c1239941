import { invalidArgument } from '../errors.ts';
import { createNode } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { flag } from '../graph/params.ts';
import { checkDTypes, type ByField, type Collation } from '../tensor/collation.ts';
import type { DType } from '../tensor/dtypes.ts';
import { batchOperator, checkBatching, type RemainderOptions } from './support/batching.ts';

export interface BatchOptions extends RemainderOptions {
  /** One dtype, or one by field. The default is the spec's, or else the JavaScript type's. */
  readonly dtypes?: ByField<DType>;
  /** False yields plain arrays of the elements. */
  readonly collate?: boolean;
}

const operator = batchOperator('batch');

/** Stacks runs of `size` elements into tensors, field by field. */
export function batch(input: Node, size: number, options: BatchOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { size },
    options,
    known: ['dropRemainder', 'dtypes', 'collate'],
    params: () => ({ ...checkBatching(size, options), collation: checkCollation(input, options) }),
  });
}

export function checkCollation(
  { spec }: Node,
  { collate, dtypes }: BatchOptions,
): Collation | 'none' {
  if (flag('collate', collate, true)) return { spec, dtypes: checkDTypes(dtypes) };
  if (dtypes === undefined) return 'none';
  throw invalidArgument('dtypes has no effect with { collate: false }. Leave out one of them.');
}
