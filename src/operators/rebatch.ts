import { Backlog } from '../graph/backlog.ts';
import type { Chunk } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { rowsOf } from '../tensor/rows.ts';
import {
  checkBatching,
  batchSpec,
  type Stacking,
  type RemainderOptions,
} from './support/batching.ts';
import { gatherAgain } from './support/gather-again.ts';
import { checkRowSpec, slicingOf, yieldsLists } from './support/slicing.ts';
import { specToSlice } from './unbatch.ts';

interface State {
  /** How many rows of the first element to read are in earlier batches. */
  readonly used: number;
  readonly seen: number;
}

const operator = defineOperator<Stacking, State>({
  op: 'rebatch',
  traits: { isSeparable: true },
  spec: batchSpec,
  collation: ({ collation }) => collation,
  open(context, { size, dropRemainder, collation }, state) {
    const input = context.openInput();
    const backlog = new Backlog(input);
    const slicing = { ...slicingOf(collation === 'none'), keepDType: true };
    let members: Chunk = [];
    let start = { position: input.position, used: state?.used ?? 0 };

    const { seen, ...gathering } = gatherAgain(input, backlog, state?.seen, {
      want: () => 1,
      add(element, out, position, fail) {
        let rows;
        try {
          rows = rowsOf(element, slicing);
        } catch (error) {
          return fail(context.fail(error, position));
        }
        for (let row = position === start.position ? start.used : 0; row < rows.length; row++) {
          if (members.push(rows.at(row)) < size) continue;
          out.push(members);
          members = [];
          start = { position, used: row + 1 };
        }
        if (members.length === 0) start = { position: position + 1, used: 0 };
        backlog.forgetBefore(start.position);
      },
      finish(out) {
        if (members.length > 0 && !dropRemainder) out.push(members);
        members = [];
        start = { position: input.position, used: 0 };
      },
    });
    return {
      ...gathering,
      state: () => ({ used: start.used, seen: seen() }),
      inputMark: () => backlog.markAt(start.position),
    };
  },
});

/** `unbatch` and then `batch`, keeping the dtypes. */
export function rebatch(input: Node, size: number, options: RemainderOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { size },
    options,
    known: ['dropRemainder'],
    params: () => ({
      ...checkBatching(size, options),
      collation: yieldsLists(input)
        ? ('none' as const)
        : { spec: checkRowSpec(specToSlice(input)) },
    }),
  });
}
