import { invalidArgument, messageOf, MillraceError, show } from '../errors.ts';
import type { Notes } from '../graph/journal.ts';
import type { Mark, SettledMark } from '../graph/mark.ts';
import type { Share } from '../graph/operator.ts';
import type { Key } from '../random/seeds.ts';
import { seal, unseal } from './envelope.ts';
import type { Fingerprint } from './fingerprint.ts';
import { packr } from './packr.ts';
import { fromStorable, toStorable, Unstorable, WHAT_IS_STORABLE } from './values.ts';

/** All that a restore needs. */
export interface Checkpoint extends SettledMark {
  readonly fingerprint: Fingerprint;
  /** The keys of the nodes that draw, by place. */
  readonly keys: readonly Key[];
  /** What the nodes that remember have learnt, by place. */
  readonly memories: readonly unknown[];
  readonly epoch: number;
  /** How many elements the consumer had received. */
  readonly position: number;
  /** How many failures each final `ignoreErrors` had dropped. */
  readonly dropped: readonly number[];
  readonly shard?: SavedShard | undefined;
}

/** The host that saved a checkpoint, and how the elements were divided. */
export interface SavedShard extends Share {
  readonly policy: 'file' | 'data' | 'hint';
  /** How many of the elements after the mark had gone to other hosts. */
  readonly pending: number;
}

/** Version 2 adds `shard`, which an older reader would overlook. Without it, version 1 is written. */
const VERSION = 2;

/** Trees are stored as lists, each node followed by its inputs, since msgpackr recurses on depth. */
type StoredMark = [op: string, position: number, skip: number, state: unknown, inputKeys: number[]];
type StoredNotes = [
  dismissed: number[],
  pending: number[],
  reach: number,
  identity: string | null,
  inputKeys: number[],
];

export function encodeCheckpoint(checkpoint: Checkpoint): Uint8Array {
  const { fingerprint, keys, memories, epoch, position, dropped, mark, notes, shard } = checkpoint;
  const payload = {
    fingerprint,
    keys,
    memories: toStorable(memories),
    epoch,
    position,
    dropped,
    mark: storeMark(mark),
    notes: notes && storeNotes(notes),
    ...(shard && { shard }),
  };
  return seal(packr().pack(payload), shard ? VERSION : 1);
}

export function decodeCheckpoint(bytes: unknown): Checkpoint {
  if (!(bytes instanceof Uint8Array)) {
    throw invalidArgument(`restore takes the bytes that save() returned, but got ${show(bytes)}.`);
  }
  const { version, payload } = unseal(bytes);
  if (version < 1 || version > VERSION) {
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `The checkpoint has format version ${version}, and this millrace reads up to ${VERSION}. Upgrade it.`,
    );
  }
  try {
    const stored = packr().unpack(Buffer.from(payload)) as Omit<Checkpoint, 'mark' | 'notes'> & {
      mark: StoredMark[];
      notes: StoredNotes[] | undefined;
    };
    return {
      ...stored,
      memories: fromStorable(stored.memories) as unknown[],
      mark: loadMark(stored.mark.values()),
      notes: stored.notes && loadNotes(stored.notes.values()),
    };
  } catch (cause) {
    const message = `The checkpoint's contents cannot be read: ${messageOf(cause)}`;
    throw new MillraceError('ERR_CHECKPOINT_CORRUPT', message, { cause });
  }
}

function storeMark(
  { op, position, skip, state, inputs }: Mark,
  list: StoredMark[] = [],
): StoredMark[] {
  list.push([op, position, skip, storeState(op, state), inputs.map(([key]) => key)]);
  for (const [, input] of inputs) storeMark(input, list);
  return list;
}

function storeState(op: string, state: unknown): unknown {
  try {
    return toStorable(state);
  } catch (error) {
    if (!(error instanceof Unstorable)) throw error;
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `save() cannot store what ${op} holds: ${error.path} is ${error.message}. ${WHAT_IS_STORABLE}`,
    );
  }
}

function loadMark(list: Iterator<StoredMark>): Mark {
  const [op, position, skip, state, keys] = list.next().value as StoredMark;
  const inputs = keys.map((key) => [key, loadMark(list)] as const);
  return { op, position, skip, state: fromStorable(state), inputs };
}

function storeNotes(
  { failed, reach, identity, inputs }: Notes,
  list: StoredNotes[] = [],
): StoredNotes[] {
  const dismissed = [...failed.keys()].filter((position) => failed.get(position));
  const pending = [...failed.keys()].filter((position) => !failed.get(position));
  list.push([dismissed, pending, reach, identity ?? null, [...inputs.keys()]]);
  for (const input of inputs.values()) storeNotes(input, list);
  return list;
}

function loadNotes(list: Iterator<StoredNotes>): Notes {
  const [dismissed, pending, reach, identity, keys] = list.next().value as StoredNotes;
  return {
    failed: new Map([
      ...dismissed.map((position) => [position, true] as const),
      ...pending.map((position) => [position, false] as const),
    ]),
    reach,
    identity: identity ?? undefined,
    inputs: new Map(keys.map((key) => [key, loadNotes(list)])),
  };
}
