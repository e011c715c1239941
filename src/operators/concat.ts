import { invalidArgument } from '../errors.ts';
import { checkDataset, createNode } from '../graph/node.ts';
import { defineOperator, type Input, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { commonSpec, formatSpec } from '../tensor/spec.ts';
import { describePath } from '../tensor/structure.ts';
import { inSequence, openNextInput } from './support/in-sequence.ts';

/** The state says which input is being read. */
const operator = defineOperator<null, number>({
  op: 'concat',
  traits: { keepsElements: true, goesByPosition: true, isBlind: true, isSeparable: true },
  spec: (_, first, second) =>
    commonSpec(first, second, (a, b, path) => {
      throw invalidArgument(
        `The datasets differ in ${describePath(path, 'their elements')}: ` +
          `${formatSpec(a)}, then ${formatSpec(b)}. Convert one of them with map().`,
      );
    }),
  cardinality(_, first, second) {
    if (first === Infinity || second === Infinity) return Infinity;
    return first === 'unknown' || second === 'unknown' ? 'unknown' : first + second;
  },
  open(context, _, which = 0) {
    const openSecond = (): Input | undefined =>
      which === 1 ? undefined : openNextInput(context, ++which);
    return {
      ...inSequence(openNextInput(context, which), openSecond),
      state: () => which,
    };
  },
});

/** The input, and then another dataset. */
export function concat(input: Node, dataset: unknown, options: NodeOptions): Node {
  const inputs = [input, checkDataset(dataset, "concat's argument")];
  return createNode(operator, { inputs, options, params: () => null });
}
