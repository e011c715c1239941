import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { rowsOf } from '../tensor/rows.ts';
import type { ElementSpec } from '../tensor/spec.ts';
import { withoutTuples } from '../tensor/tuples.ts';
import { whenFinite } from './support/cardinality.ts';
import { gather } from './support/gather.ts';
import { checkRowSpec, fixedRows, slicingOf, yieldsLists } from './support/slicing.ts';

const operator = defineOperator<{ isList: boolean; rows: number | undefined; spec: ElementSpec }>({
  op: 'unbatch',
  traits: { isSeparable: true },
  spec: ({ spec }) => checkRowSpec(spec),
  cardinality({ rows }, input) {
    if (rows !== undefined) return whenFinite(input, (length) => length * rows);
    return input === Infinity ? input : 'unknown';
  },
  identity: () => null,
  open(context, { isList }) {
    const slicing = slicingOf(isList);
    let latestLength = Infinity;
    return gather(context.openInput(), {
      want: (limit) => Math.max(1, Math.floor(limit / latestLength)),
      add(element, out, position) {
        try {
          const rows = rowsOf(element, slicing);
          latestLength = Math.max(1, rows.length);
          for (let row = 0; row < rows.length; row++) out.push(rows.at(row));
        } catch (error) {
          out.push(context.fail(error, position));
        }
      },
    });
  },
});

function yieldsBatches({ operator, inputs }: Node): boolean {
  return operator.traits?.keepsElements
    ? inputs.every(yieldsBatches)
    : operator.collation !== undefined;
}

/** In a batch, an array is a tuple of columns. Elsewhere its spec cannot tell that from a list of rows. */
export function specToSlice(input: Node): ElementSpec {
  return yieldsBatches(input) ? input.spec : withoutTuples(input.spec);
}

/** The slices of each element along its first dimension. */
export function unbatch(input: Node, options: NodeOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    params() {
      const spec = specToSlice(input);
      return { isList: yieldsLists(input), rows: fixedRows(spec), spec };
    },
  });
}
