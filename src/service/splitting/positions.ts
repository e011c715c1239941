import { fold } from '../../graph/derive.ts';
import { callOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { skip, take } from '../../operators/index.ts';
import { isShardHint } from '../../operators/shard-hint.ts';
import { isCache } from './pin.ts';
import { standIn } from './places.ts';
import { copyOf } from './rounds.ts';

/** Each split runs a shuffle from its start, which takes about 0.1 s for this many elements. */
const LONGEST_SHARED_SHUFFLE = 2 ** 21;

/** A stream whose length is known, and in which any worker can go to any position cheaply. */
export interface Seekable {
  /** Without its hints. */
  readonly node: Node;
  readonly hasCalls: boolean;
  /** Getting to a position takes a step for each element before it. */
  readonly isShuffled: boolean;
}

export function findSeekable(root: Node): ReadonlyMap<Node, Seekable> {
  const found = new Map<Node, Seekable>();
  fold<Seekable | undefined>(root, (node, inputs) => {
    const seekable = inputs.every((input) => input !== undefined)
      ? extend(node, inputs)
      : undefined;
    if (seekable !== undefined) found.set(node, seekable);
    return seekable;
  });
  return found;
}

function extend(written: Node, inputs: readonly Seekable[]): Seekable | undefined {
  if (isShardHint(written)) return { ...inputs[0], node: standIn(written, inputs[0].node) };
  const { op, operator, params } = written;
  const { hasRandomAccess, goesByPosition, listsFiles, holdsUnread } = operator.traits ?? {};
  const fits = inputs.length === 0 ? hasRandomAccess || op === 'random' : goesByPosition;
  if (!fits || isCache(written)) return undefined;
  const isSame = inputs.every((input, i) => input.node === written.inputs[i]);
  const node = isSame ? written : copyOf(written, { inputs: inputs.map((input) => input.node) });
  const hasCalls = callOf(node) !== undefined || inputs.some((input) => input.hasCalls);
  if (holdsUnread && (hasCalls || (node.cardinality as number) > LONGEST_SHARED_SHUFFLE)) {
    return undefined;
  }
  const shuffles = Boolean(holdsUnread || (listsFiles && !operator.isFixed!(params)));
  return { node, hasCalls, isShuffled: shuffles || inputs.some((input) => input.isShuffled) };
}

/** The `count` elements of a seekable stream from position `first` on. */
export function slice(node: Node, first: number, count: number): Node {
  const options = { name: `${node.name} (split)` };
  const [source, offset] = node.op === 'repeat' ? fromRoundAt(node, first) : [node, first];
  return take(skip(source, offset, options), count, options);
}

/** Skipping would open every round before the position. A repeat's state is its round. */
function fromRoundAt(repeat: Node, position: number): [repeat: Node, offset: number] {
  const length = repeat.inputs[0].cardinality as number;
  const round = Math.floor(position / length);
  const open: Node['operator']['open'] = (context, params, state = round) =>
    repeat.operator.open!(context, params, state);
  return [copyOf(repeat, { operator: { ...repeat.operator, open } }), position % length];
}
