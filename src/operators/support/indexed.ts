import { CHUNK_BYTES } from '../../graph/chunk.ts';
import type { Cursor, CursorContext } from '../../graph/operator.ts';
import { weigh } from '../../tensor/weigh.ts';

/** The cursor of a source that can give the element at any position. Its position is all its state. */
export function indexedCursor(
  context: CursorContext,
  count: number,
  written: (position: number) => unknown,
): Cursor<never> {
  const { order } = context;
  const at = order ? (position: number) => written(order.at(position)) : written;
  return {
    length: () => count,
    pull(limit) {
      const start = context.position;
      const length = order?.length ?? count;
      if (start >= length) return [];
      const first = at(start);
      const affordable = limit === 1 ? 1 : Math.ceil(CHUNK_BYTES / weigh(first));
      const chunk = new Array<unknown>(Math.min(limit, length - start, affordable));
      chunk[0] = first;
      for (let offset = 1; offset < chunk.length; offset++) chunk[offset] = at(start + offset);
      return chunk;
    },
    skip(wanted, picks) {
      const start = context.position;
      const passed = Math.max(0, Math.min(wanted, (order?.length ?? count) - start));
      const found = picks?.within(passed).map((offset) => at(start + offset)) ?? [];
      return picks?.pass(passed, found) ?? passed;
    },
    hasReady: () => true,
  };
}
