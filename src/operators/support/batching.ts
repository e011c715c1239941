import { whenReady, type Awaitable } from '../../awaitable.ts';
import { CHUNK_LIMIT, failedInReplay, isFailure, type Chunk } from '../../graph/chunk.ts';
import type { Cardinality, Cursor, CursorContext, Input } from '../../graph/operator.ts';
import { flag, integer, type NodeOptions } from '../../graph/params.ts';
import { Picks } from '../../graph/picks.ts';
import { whenFinite } from './cardinality.ts';
import { gather } from './gather.ts';
import { Survivors } from './survivors.ts';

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

export const batchCardinality = (batching: Batching, input: Cardinality): Cardinality =>
  whenFinite(input, (length) => batchesIn(length, batching));

/** The first dimension of every batch, if they all have the same. */
export const fixedSize = ({ size, dropRemainder }: Batching): number | null =>
  dropRemainder ? size : null;

/** A read is a few milliseconds of work, and a restore may have to do this many again. */
const MAX_UNSETTLED_READS = 16;

/** Yields lists of `size` elements. Failures go ahead of the list that they would have been in. */
export function batchCursor(context: CursorContext, batching: Batching): Cursor<never> {
  const { size, dropRemainder } = batching;
  const input = context.openInput();
  let members: Chunk = [];
  let unsettledReads = 0;
  const gathering = gather(input, {
    want(limit) {
      unsettledReads = members.length === 0 ? 0 : unsettledReads + 1;
      // Ending a read at a batch's boundary lets the cursor settle there.
      const most = unsettledReads < MAX_UNSETTLED_READS ? Math.ceil(CHUNK_LIMIT / size) : 1;
      return size * Math.min(limit, most) - members.length;
    },
    add(element, out) {
      if (members.push(element) < size) return;
      out.push(members);
      members = [];
    },
    addAll(chunk, out) {
      let start = Math.min(chunk.length, members.length === 0 ? 0 : size - members.length);
      for (let i = 0; i < start; i++) members.push(chunk[i]);
      if (members.length === size) out.push(members);
      else if (members.length > 0) return;
      for (; start + size <= chunk.length; start += size)
        out.push(chunk.slice(start, start + size));
      members = chunk.slice(start);
    },
    finish(out) {
      if (members.length > 0 && !dropRemainder) out.push(members);
      else context.discard(members);
      members = [];
    },
  });
  const isSettled = (): boolean => members.length === 0 && gathering.isSettled();
  return {
    ...gathering,
    isSettled,
    skip(count, picks) {
      if (!isSettled()) return 0;
      if (picks !== undefined) return replayBatches(input, batching, count, picks);
      // Only running the elements can tell which of them fail, and so where the batches end.
      if (context.failuresAreDropped) return 0;
      return whenReady(input.skip(count * size), (passed) => batchesIn(passed, batching));
    },
    close: () => context.discard(members),
  };
}

/** An output of the span being replayed: a failure, or the batch with this number. */
type Output = { readonly failureAt: number } | { readonly batch: number };

/** Passes over whole batches by arithmetic, following the failures that the checkpoint lists. */
function replayBatches(
  input: Input,
  batching: Batching,
  count: number,
  picks: Picks,
): Awaitable<number> {
  const { size } = batching;
  const failures = input.knownFailures();
  const offsets = failures.map(({ position }) => position - input.position);
  // A failure goes out after the earlier failures, and after the batches that were full by then.
  const places = offsets.map((offset, n) => n + Math.floor((offset - n) / size));
  let passed = count;
  // Failures at the end went ahead of a batch whose first members have to be read.
  for (let n = places.length - 1; n >= 0; n--) if (places[n] === passed - 1) passed--;
  if (passed === 0) return 0;

  let earlier = 0;
  const outputAt = (place: number): Output => {
    while (places[earlier] < place) earlier++;
    return places[earlier] === place ? { failureAt: offsets[earlier] } : { batch: place - earlier };
  };
  const survivors = new Survivors(input.position, failures);
  const sources = picks.within(passed).map((place) => {
    const output = outputAt(place);
    if ('failureAt' in output) return output.failureAt;
    return Array.from({ length: size }, (_, i) => survivors.offsetOf(output.batch * size + i));
  });
  const batches = passed - places.filter((place) => place < passed).length;
  const span = survivors.offsetOf(batches * size - 1) + 1;
  const wanted = sources.flat().toSorted((a, b) => a - b);
  const own = new Picks(wanted);

  return whenReady(input.skip(span, own), (read) => {
    const failed = offsets.filter((offset) => offset < read).length;
    const given = Math.min(passed, failed + batchesIn(read - failed, batching));
    const found = new Map(own.found.map((element, i) => [wanted[i], element]));
    const rebuild = (source: number | number[]): unknown =>
      typeof source === 'number'
        ? found.get(source)
        : rebuildBatch(source.filter((offset) => offset < read).map((offset) => found.get(offset)));
    return picks.pass(given, sources.slice(0, picks.within(given).length).map(rebuild));
  });
}

/** A batch's place is fixed, so a member that fails only now cannot go ahead of it. */
function rebuildBatch(members: Chunk): unknown {
  const failures = members.filter(isFailure);
  const kept = members.filter((member) => !isFailure(member));
  const unreported = failures.find((failure) => !failure.isDismissed);
  if (unreported !== undefined) throw failedInReplay(unreported);
  return kept.length > 0 ? kept : failures[0];
}
