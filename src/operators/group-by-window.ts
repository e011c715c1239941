import { invalidArgument, show } from '../errors.ts';
import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { checkCollation, type BatchOptions } from './batch.ts';
import { checkBatching, batchSpec, type Stacking } from './support/batching.ts';
import { endlessOrUnknown } from './support/cardinality.ts';
import { groupCursor, type GroupKey, type Groups } from './support/grouping.ts';

export interface GroupOptions extends CallOptions, BatchOptions {}

function classify(given: unknown): [GroupKey, unknown] {
  const pair = given as [GroupKey, unknown];
  const isKey = ['number', 'bigint', 'string', 'boolean'].includes(typeof pair[0]);
  if (isKey && !Number.isNaN(pair[0])) return pair;
  throw invalidArgument(`A key is a number, bigint, string or boolean, but got ${show(pair[0])}.`);
}

const operator = defineOperator<Stacking & { call: Call }, Groups>({
  op: 'groupByWindow',
  traits: { isSeparable: true },
  spec: batchSpec,
  cardinality: endlessOrUnknown,
  call: ({ call }) => call,
  collation: ({ collation }) => collation,
  open: (context, { size, dropRemainder }, groups) =>
    groupCursor(context, { classify, sizeOf: () => size, dropRemainder }, groups),
});

/** Batches elements that have the same key. */
export function groupByWindow(
  input: Node,
  key: unknown,
  size: number,
  options: GroupOptions,
): Node {
  return createNode(operator, {
    inputs: [input],
    args: { key, size },
    options,
    known: [...CALL_OPTIONS, 'dropRemainder', 'dtypes', 'collate'],
    params: () => ({
      ...checkBatching(size, options),
      call: checkCall(key, 'key', options),
      collation: checkCollation(input, options),
    }),
  });
}
