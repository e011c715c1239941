import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { rowsOf, type Rows } from '../tensor/rows.ts';
import { checkNesting, isRecord, mapFields } from '../tensor/structure.ts';
import { indexedCursor } from './support/indexed.ts';

const operator = defineOperator<{ data: unknown; rows: Rows }>({
  op: 'from',
  traits: { hasRandomAccess: true },
  spec: ({ rows }) => rows.spec(),
  cardinality: ({ rows }) => rows.length,
  identity: ({ data }) => data,
  open: (context, { rows }) => indexedCursor(context, rows.length, rows.at),
});

/** The slices along the first dimension of an array, a tensor, or a record of these. */
export function from(source: unknown, options: NodeOptions): Node {
  const data = snapshot(source);
  return createNode(operator, {
    data: { data },
    options,
    params: () => ({ data, rows: rowsOf(data, { isTuple: () => false }) }),
  });
}

/** A dataset is immutable, so a later push or sort of the caller's array must not reach it. */
function snapshot(source: unknown, depth = 0): unknown {
  checkNesting(depth, "from's data");
  if (Array.isArray(source)) return [...source];
  if (!isRecord(source) || Symbol.iterator in source) return source;
  return mapFields(source, (column) => snapshot(column, depth + 1));
}
