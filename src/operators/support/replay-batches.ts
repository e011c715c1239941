import { whenReady, type Awaitable } from '../../awaitable.ts';
import { failedInReplay, isFailure, type Chunk } from '../../graph/chunk.ts';
import type { Input } from '../../graph/operator.ts';
import { Picks } from '../../graph/picks.ts';
import { Survivors } from './survivors.ts';

interface Batches {
  readonly size: number;
  /** How many batches an input of this length makes. */
  readonly countOf: (length: number) => number;
}

/** An output of the span being replayed: a failure, or the batch with this number. */
type Output = { readonly failureAt: number } | { readonly batch: number };

/** Passes over whole batches by arithmetic, following the failures that the checkpoint lists. */
export function replayBatches(
  input: Input,
  { size, countOf }: Batches,
  count: number,
  picks: Picks,
): Awaitable<number> {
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
    const given = Math.min(passed, failed + countOf(read - failed));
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
