import { Backlog } from '../graph/backlog.ts';
import { CHUNK_LIMIT, type Chunk } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { integer } from '../graph/params.ts';
import { isTensorSpec } from '../tensor/spec.ts';
import { checkBatching, type Batching, type RemainderOptions } from './support/batching.ts';
import { whenFinite } from './support/cardinality.ts';
import { gatherAgain } from './support/gather-again.ts';

export interface WindowOptions extends RemainderOptions {
  /** How far each window starts after the one before. Defaults to `size`. */
  readonly shift?: number;
  /** How far apart a window's elements lie. Defaults to 1. */
  readonly stride?: number;
}

interface Params extends Batching {
  readonly shift: number;
  readonly stride: number;
}

interface State {
  /** How many elements lie before the next window. */
  readonly gap: number;
  readonly seen: number;
}

const spanOf = ({ size, stride }: Params): number => (size - 1) * stride + 1;

const operator = defineOperator<Params, State>({
  op: 'window',
  // A list of scalars or of such lists is batched as a tensor, and has that spec.
  spec: (_, input) =>
    isTensorSpec(input) && input.dtype !== 'bytes'
      ? { dtype: input.dtype, shape: [null, ...input.shape] }
      : undefined,
  cardinality: (params, input) =>
    whenFinite(input, (length) =>
      params.dropRemainder
        ? Math.max(0, Math.floor((length - spanOf(params)) / params.shift) + 1)
        : Math.ceil(length / params.shift),
    ),
  collation: () => 'none',
  open(context, params, state) {
    const { shift, stride, dropRemainder } = params;
    const span = spanOf(params);
    const input = context.openInput();
    const backlog = new Backlog(input);
    const held: Chunk = [];
    const positions: number[] = [];
    let gap = state?.gap ?? 0;
    const start = (): number => positions[0] ?? input.position;

    function emit(out: Chunk): void {
      out.push(stride === 1 ? held.slice() : held.filter((_, offset) => offset % stride === 0));
      gap = Math.max(0, shift - held.length);
      held.splice(0, shift);
      positions.splice(0, shift);
    }

    const { seen, ...gathering } = gatherAgain(input, backlog, state?.seen, {
      want(limit) {
        backlog.forgetBefore(start());
        const windows = Math.min(limit, Math.ceil(CHUNK_LIMIT / params.size));
        return Math.min(gap + span - held.length + (windows - 1) * shift, CHUNK_LIMIT);
      },
      add(element, out, position) {
        if (gap > 0) gap--;
        else {
          positions.push(position);
          if (held.push(element) === span) emit(out);
        }
      },
      finish(out) {
        if (held.length > 0 && !dropRemainder) emit(out);
      },
    });
    return {
      ...gathering,
      state: () => ({ gap, seen: seen() }),
      inputMark: () => backlog.markAt(start()),
    };
  },
});

/** Plain arrays of `size` elements, which may overlap. */
export function window(input: Node, size: number, options: WindowOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    known: ['shift', 'stride', 'dropRemainder'],
    params: () => ({
      ...checkBatching(size, options),
      shift: integer('shift', options.shift ?? size, 1),
      stride: integer('stride', options.stride ?? 1, 1),
    }),
  });
}
