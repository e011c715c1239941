import { decodeCheckpoint, type SavedShard } from '../../checkpoint/encoding.ts';
import { unseal } from '../../checkpoint/envelope.ts';
import { packr } from '../../checkpoint/packr.ts';
import { toStorable } from '../../checkpoint/values.ts';
import type { Mark } from '../../graph/mark.ts';

/** Where a restore opens one operator. */
interface Place extends Pick<Mark, 'op' | 'position' | 'skip'> {
  /** Its inputs follow it, one deeper. */
  readonly depth: number;
  readonly stateBytes: number;
}

/** What a checkpoint says, without the state that may hold the user's data. */
export interface Contents {
  readonly version: number;
  readonly epoch: number;
  readonly position: number;
  /** The failures that a final `ignoreErrors` had dropped. */
  readonly dropped: number;
  readonly shard: Omit<SavedShard, 'pending'> | null;
  readonly pipeline: readonly { readonly op: string; readonly kernel: string | null }[];
  readonly operators: readonly Place[];
}

export function contentsOf(bytes: Uint8Array): Contents {
  const { epoch, position, dropped, shard, fingerprint, mark } = decodeCheckpoint(bytes);
  return {
    version: unseal(bytes).version,
    epoch,
    position,
    dropped: dropped.reduce((sum, count) => sum + count, 0),
    shard: shard ? { index: shard.index, count: shard.count, policy: shard.policy } : null,
    pipeline: fingerprint.map(([op, , kernel]) => ({ op, kernel })),
    operators: placesIn(mark, 0, []),
  };
}

function placesIn(mark: Mark, depth: number, places: Place[]): Place[] {
  const { op, position, skip, state, inputs } = mark;
  const stateBytes = state === undefined ? 0 : packr().pack(toStorable(state)).length;
  places.push({ op, depth, position, skip, stateBytes });
  for (const [, input] of inputs) placesIn(input, depth + 1, places);
  return places;
}
