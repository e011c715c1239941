import type { Cursor, CursorContext } from '../../graph/operator.ts';
import { weigh } from '../../tensor/weigh.ts';

const CHUNK_BYTES = 4 * 1024 * 1024;

/** The cursor of a source that can give the element at any position. Its position is all its state. */
export function indexedCursor(
  context: CursorContext,
  length: number,
  at: (position: number) => unknown,
): Cursor<never> {
  return {
    pull(limit) {
      const start = context.position;
      if (start >= length) return [];
      const chunk = [at(start)];
      const affordable = limit === 1 ? 1 : CHUNK_BYTES / weigh(chunk[0]);
      const end = start + Math.min(limit, length - start, affordable);
      for (let position = start + 1; position < end; position++) chunk.push(at(position));
      return chunk;
    },
    skip(count, picks) {
      const start = context.position;
      const passed = Math.max(0, Math.min(count, length - start));
      const wanted = picks?.within(passed).map((offset) => at(start + offset)) ?? [];
      return picks?.pass(passed, wanted) ?? passed;
    },
    hasReady: () => true,
  };
}
