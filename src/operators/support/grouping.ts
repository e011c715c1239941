import type { Chunk } from '../../graph/chunk.ts';
import type { Cursor, CursorContext } from '../../graph/operator.ts';
import { gather } from './gather.ts';

export type GroupKey = number | bigint | string | boolean;

/** The open groups, by value: nothing bounds how long ago their members were read. */
export type Groups = readonly (readonly [GroupKey, Chunk])[];

interface Grouping {
  /** Gives an input's key and the element to gather, or throws. */
  classify(given: unknown): readonly [GroupKey, unknown];
  sizeOf(key: GroupKey): number;
  readonly dropRemainder: boolean;
}

function compareKeys(a: GroupKey, b: GroupKey): number {
  const isText = Number(typeof a === 'string') - Number(typeof b === 'string');
  return isText || (a < b ? -1 : Number(a > b));
}

/** Yields each group as a list when it is full, and the rest by ascending key at the end. */
export function groupCursor(
  context: CursorContext,
  grouping: Grouping,
  state: Groups = [],
): Cursor<Groups> {
  const groups = new Map(state.map(([key, members]) => [key, [...members]]));
  let addedSinceState = Infinity;
  const gathering = gather(context.openInput(), {
    add(given, out, position) {
      addedSinceState++;
      try {
        const [key, element] = grouping.classify(given);
        const members = groups.get(key) ?? [];
        if (members.push(element) < grouping.sizeOf(key)) groups.set(key, members);
        else {
          groups.delete(key);
          out.push(members);
        }
      } catch (error) {
        out.push(context.fail(error, position));
      }
    },
    finish(out) {
      const keys = grouping.dropRemainder ? [] : [...groups.keys()].toSorted(compareKeys);
      for (const key of keys) out.push(groups.get(key));
      groups.clear();
    },
  });
  return {
    ...gathering,
    // Noting every group takes time, so it waits until as many elements have paid for it.
    isSettled: () => gathering.isSettled() && addedSinceState >= groups.size,
    state() {
      addedSinceState = 0;
      const open = [...groups].map(([key, members]) => ({ key, members, length: members.length }));
      return () => open.map(({ key, members, length }) => [key, members.slice(0, length)]);
    },
  };
}
