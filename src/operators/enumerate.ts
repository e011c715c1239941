import { whenReady } from '../awaitable.ts';
import { isFailure } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { integer, type NodeOptions } from '../graph/params.ts';
import { inStep } from '../graph/pass-through.ts';
import { Picks } from '../graph/picks.ts';
import { scalarSpec } from '../tensor/spec.ts';
import { sameCardinality } from './support/cardinality.ts';

const operator = defineOperator<{ start: number }>({
  op: 'enumerate',
  traits: { goesByPosition: true, hasRandomAccess: true },
  spec: (_, value) => ({ index: scalarSpec('float64'), value }),
  cardinality: sameCardinality,
  open(context, { start }) {
    const input = context.openInput(0, inStep(context));
    const indexAt = (position: number): number => context.order?.at(position) ?? position;
    const numbered = (value: unknown, offset: number): unknown =>
      isFailure(value) ? value : { index: start + indexAt(context.position + offset), value };
    return {
      pull: (limit) => whenReady(input.pull(limit), (chunk) => chunk.map(numbered)),
      skip(count, picks) {
        if (picks === undefined) return input.skip(count);
        const wanted = picks.within(count);
        const own = new Picks(wanted);
        return whenReady(input.skip(count, own), (passed) =>
          picks.pass(
            passed,
            own.found.map((value, i) => numbered(value, wanted[i])),
          ),
        );
      },
      hasReady: () => input.hasReady(),
    };
  },
});

/** Pairs each element with its position, counted from `start`. */
export function enumerate(input: Node, start: number, options: NodeOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { start },
    options,
    params: () => ({ start: integer('start', start) }),
  });
}
