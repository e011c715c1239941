import { callOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import type { Seekable } from './positions.ts';

// Checkpoints and unfinished folders name splits by number, so these rules are a stored format.

/** Enough for a small fleet, however short the input. A long one gets about the root of its length. */
const SOME_SPLITS = 32;
/** Each file is worth a split, up to this many. */
const FILE_SPLITS = 4096;
const SHUFFLED_SPLITS = 256;
const ENDLESS_SIZE = 1024;
const LARGEST_SIZE = 65_536;
/** A split ends in a short group, so it should have this many groups where that cannot be avoided. */
const GROUPS = 16;
/** For steps that mix or group elements with no size to go by. */
const MIXED_SIZE = 1024;

/** What the steps after a stream ask of the size of its splits. */
export interface Wish {
  /** With a multiple of this, only the last batch is short. */
  readonly multiple: number;
  readonly least: number;
  readonly exact: number | undefined;
  /** Each element stands for many. */
  readonly holds: 'file' | 'dataset' | undefined;
}

export const NO_WISH: Wish = { multiple: 1, least: 1, exact: undefined, holds: undefined };

/** How many consecutive elements go into each output, for a step that only gathers those. */
export function groupSizeOf({ op, params }: Node): number | undefined {
  const { size, shift, stride } = params as Record<string, number>;
  if (op === 'window') return shift === size && stride === 1 ? size : undefined;
  return op === 'batch' || op === 'paddedBatch' ? size : undefined;
}

export const keepsCount = ({ operator: { traits } }: Node): boolean =>
  traits?.goesByPosition === true;

/** What a step and those after it ask of its input. */
export function wishOf(node: Node, after: Wish): Wish {
  const { takesFiles, holdsUnread, keepsElements } = node.operator.traits ?? {};
  if (takesFiles) return { ...NO_WISH, holds: 'file' };
  if (callOf(node)?.yields === 'inner') return { ...NO_WISH, holds: after.holds ?? 'dataset' };
  if (node.op === 'unbatch') return NO_WISH;
  if (after.holds !== undefined) return after;
  const { multiple, least, exact } = after;
  if (keepsCount(node)) return holdsUnread ? { ...after, least: Math.max(least, GROUPS) } : after;
  const size = groupSizeOf(node);
  if (size !== undefined) {
    return {
      ...after,
      multiple: multiple * size,
      least: least * size,
      exact: exact && exact * size,
    };
  }
  const wanted = keepsElements ? (multiple === 1 ? 1 : multiple * GROUPS) : MIXED_SIZE;
  return { ...after, multiple: 1, least: Math.max(least, wanted) };
}

export function chooseSize(source: Seekable, wish: Wish, given: number | undefined): number {
  const size = given ?? wish.exact ?? Math.max(wish.least, defaultSize(source, wish));
  return Math.ceil(size / wish.multiple) * wish.multiple;
}

function defaultSize({ node, isShuffled }: Seekable, { holds }: Wish): number {
  const length = node.cardinality as number;
  if (length === Infinity) return holds === undefined ? ENDLESS_SIZE : 1;
  // A power of two tends to divide evenly among a fleet's slots.
  let wanted = holds === 'file' ? FILE_SPLITS : SOME_SPLITS;
  while (wanted * wanted < length) wanted *= 2;
  const count = isShuffled ? Math.min(wanted, SHUFFLED_SPLITS) : wanted;
  return Math.min(LARGEST_SIZE, Math.ceil(length / count));
}
