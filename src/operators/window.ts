import { Backlog } from '../graph/backlog.ts';
import { CHUNK_LIMIT, type Chunk } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { integer } from '../graph/params.ts';
import { isTensorSpec, type ElementSpec } from '../tensor/spec.ts';
import { checkBatching, type Batching, type RemainderOptions } from './support/batching.ts';
import { whenFinite } from './support/cardinality.ts';
import { gatherAgain } from './support/gather-again.ts';
import { yieldsLists } from './support/slicing.ts';

export interface WindowOptions extends RemainderOptions {
  /** How far each window starts after the one before. Defaults to `size`. */
  readonly shift?: number;
  /** How far apart a window's elements lie. Defaults to 1. */
  readonly stride?: number;
}

interface Params extends Batching {
  readonly shift: number;
  readonly stride: number;
  readonly spec: ElementSpec;
}

interface State {
  /** How many elements lie before the next window. */
  readonly gap: number;
  readonly seen: number;
}

const spanOf = ({ size, stride }: Params): number => (size - 1) * stride + 1;

/** A list of scalars or of such lists is batched as a tensor, and has that spec. One of tensors is not. */
function windowSpec(input: Node): ElementSpec {
  const { spec } = input;
  if (!isTensorSpec(spec) || spec.dtype === 'bytes') return undefined;
  if (spec.shape.length > 0 && !yieldsLists(input)) return undefined;
  return { dtype: spec.dtype, shape: [null, ...spec.shape] };
}

const operator = defineOperator<Params, State>({
  op: 'window',
  traits: { isSeparable: true },
  spec: ({ spec }) => spec,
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
    /** Where the next window starts in `held`. */
    let front = 0;
    let gap = state?.gap ?? 0;
    const start = (): number => positions[front] ?? input.position;
    const heldCount = (): number => held.length - front;

    function emit(out: Chunk): void {
      const members: Chunk = [];
      for (let at = front; at < held.length; at += stride) members.push(held[at]);
      out.push(members);
      gap = Math.max(0, shift - heldCount());
      front += shift - gap;
      // Moving the rest down costs a whole span, so it waits until as much has been passed.
      if (front < heldCount()) return;
      held.splice(0, front);
      positions.splice(0, front);
      front = 0;
    }

    const { seen, ...gathering } = gatherAgain(input, backlog, state?.seen, {
      want(limit) {
        backlog.forgetBefore(start());
        const windows = Math.min(limit, Math.ceil(CHUNK_LIMIT / params.size));
        return Math.min(gap + span - heldCount() + (windows - 1) * shift, CHUNK_LIMIT);
      },
      add(element, out, position) {
        if (gap > 0) gap--;
        else {
          positions.push(position);
          if (held.push(element) - front === span) emit(out);
        }
      },
      finish(out) {
        if (heldCount() > 0 && !dropRemainder) emit(out);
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
    args: { size },
    options,
    known: ['shift', 'stride', 'dropRemainder'],
    params: () => ({
      ...checkBatching(size, options),
      shift: integer('shift', options.shift ?? size, 1),
      stride: integer('stride', options.stride ?? 1, 1),
      spec: windowSpec(input),
    }),
  });
}
