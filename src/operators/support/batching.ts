import { whenReady } from '../../awaitable.ts';
import { CHUNK_LIMIT, type Chunk } from '../../graph/chunk.ts';
import {
  defineOperator,
  type Cursor,
  type CursorContext,
  type Operator,
} from '../../graph/operator.ts';
import { Bundle } from '../../graph/packed.ts';
import { flag, integer, type NodeOptions } from '../../graph/params.ts';
import { collatedSpec, type Collation } from '../../tensor/collation.ts';
import type { ElementSpec } from '../../tensor/spec.ts';
import { whenFinite } from './cardinality.ts';
import { gather } from './gather.ts';
import { openMembers } from './members.ts';
import { replayBatches } from './replay-batches.ts';

export interface RemainderOptions extends NodeOptions {
  /** Leaves out what is too short at the end. */
  readonly dropRemainder?: boolean;
}

export interface Batching {
  readonly size: number;
  readonly dropRemainder: boolean;
}

export function checkBatching(size: unknown, options: RemainderOptions): Batching {
  return {
    size: integer('size', size, 1),
    dropRemainder: flag('dropRemainder', options.dropRemainder, false),
  };
}

function batchesIn(length: number, { size, dropRemainder }: Batching): number {
  return dropRemainder ? Math.floor(length / size) : Math.ceil(length / size);
}

/** Batching, and how the lists are stacked. */
export type Stacking = Batching & { readonly collation: Collation | 'none' };

/** The first dimension is fixed only if no batch can be short. */
export function batchSpec({ collation, size, dropRemainder }: Stacking): ElementSpec {
  return collation === 'none' ? undefined : collatedSpec(collation, dropRemainder ? size : null);
}

export function batchOperator(op: string): Operator<Stacking> {
  return defineOperator<Stacking>({
    op,
    traits: { isBlind: true, allowsDisorder: true, isSeparable: true },
    spec: batchSpec,
    cardinality: (batching, input) => whenFinite(input, (length) => batchesIn(length, batching)),
    collation: ({ collation }) => collation,
    open: batchCursor,
  });
}

/** A read is a few milliseconds of work, and a restore may have to do this many again. */
const MAX_UNSETTLED_READS = 16;

/** Yields lists of `size` elements. Failures go ahead of the list that they would have been in. */
function batchCursor(context: CursorContext, batching: Batching): Cursor<never> {
  const { size, dropRemainder } = batching;
  const { input, source } = openMembers(context, size);
  const countOf = (length: number): number => batchesIn(length, batching);
  const members = new Bundle();
  let unsettledReads = 0;
  const gathering = gather(source, {
    want(limit) {
      unsettledReads = members.length === 0 ? 0 : unsettledReads + 1;
      // Ending a read at a batch's boundary lets the cursor settle there.
      const most = unsettledReads < MAX_UNSETTLED_READS ? Math.ceil(CHUNK_LIMIT / size) : 1;
      return size * Math.min(limit, most) - members.length;
    },
    add(element, out) {
      members.add([element]);
      if (members.length === size) out.push(members.take());
    },
    addAll(chunk) {
      const out: Chunk = [];
      let start = Math.min(chunk.length, members.length === 0 ? 0 : size - members.length);
      members.add(chunk.slice(0, start));
      if (members.length === size) out.push(members.take());
      for (; start + size <= chunk.length; start += size)
        out.push(chunk.slice(start, start + size));
      members.add(chunk.slice(start));
      return out;
    },
    finish(out) {
      if (members.length > 0 && !dropRemainder) out.push(members.take());
      else context.discard(members.take());
    },
  });
  const isSettled = (): boolean => members.length === 0 && gathering.isSettled();
  return {
    ...gathering,
    isSettled,
    skip(count, picks) {
      if (!isSettled()) return 0;
      if (picks !== undefined) return replayBatches(input, { size, countOf }, count, picks);
      // Only running the elements can tell which of them fail, and so where the batches end.
      if (context.failuresAreDropped) return 0;
      return whenReady(input.skip(count * size), countOf);
    },
    close: () => context.discard(members.take()),
  };
}
