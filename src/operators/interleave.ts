import { MillraceError } from '../errors.ts';
import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { integer } from '../graph/params.ts';
import { CycleCursor, type Cycle, type CycleState } from './support/cycle.ts';

export interface CycleOptions {
  /** How many inner datasets are open at once. */
  readonly cycleLength?: number;
  /** How many elements to take from each in its turn. Defaults to 1. */
  readonly blockLength?: number;
}

export interface InterleaveOptions extends CallOptions, CycleOptions {}

/** The same on every machine, since the order depends on it. */
const DEFAULT_CYCLE_LENGTH = 4;
/** Every mark lists the slots, and a reader has a file open for each. */
const MAX_CYCLE_LENGTH = 16_384;

export function checkCycle(options: CycleOptions, defaultLength: number): Cycle {
  const cycleLength = integer('cycleLength', options.cycleLength ?? defaultLength, 1);
  if (cycleLength > MAX_CYCLE_LENGTH) {
    const message = `cycleLength must be at most ${MAX_CYCLE_LENGTH}, but got ${cycleLength}.`;
    throw new MillraceError('ERR_LIMIT', message);
  }
  const blockLength = integer('blockLength', options.blockLength ?? 1, 1);
  return { cycleLength, blockLength: cycleLength === 1 ? Infinity : blockLength };
}

const operator = defineOperator<Cycle & { call: Call }, CycleState>({
  op: 'interleave',
  traits: { isSeparable: true },
  call: ({ call }) => call,
  open: (context, cycle, state) => new CycleCursor(context, cycle, state),
});

/** Takes elements in turn from the datasets or arrays that the function returns. */
export function interleave(input: Node, fn: unknown, options: InterleaveOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { fn },
    options,
    known: [...CALL_OPTIONS, 'cycleLength', 'blockLength'],
    params: () => ({
      ...checkCycle(options, DEFAULT_CYCLE_LENGTH),
      call: checkCall(fn, 'inner', options),
    }),
  });
}
