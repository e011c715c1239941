import {
  emptyNotes,
  isEmpty,
  mergeInput,
  notesSince,
  type Bookmark,
  type Notes,
} from './journal.ts';

/** An immutable place in a stream, from which it can be opened again. */
export interface Mark {
  readonly op: string;
  /** How many elements the operator had given. */
  readonly position: number;
  /** How many more to replay and pass over after opening there. */
  readonly skip: number;
  /** The operator's own state. A function stands for state that is worked out only when saved. */
  readonly state: unknown;
  /** The marks of the inputs that were open, with their keys. */
  readonly inputs: readonly (readonly [number, Mark])[];
  /** Absent from marks that have been settled. */
  readonly bookmark?: Bookmark;
}

/** A mark as plain data, with what a replay from it must know. */
export interface SettledMark {
  readonly mark: Mark;
  readonly notes: Notes | undefined;
}

export function advance(mark: Mark, count: number): Mark {
  return count === 0 ? mark : { ...mark, skip: mark.skip + count };
}

export function settle(mark: Mark): SettledMark {
  return { mark: plain(mark), notes: notesFrom(mark) };
}

export function notesFrom(mark: Mark): Notes | undefined {
  const notes = notesOf(mark);
  return isEmpty(notes) ? undefined : notes;
}

function plain({ op, position, skip, state, inputs }: Mark): Mark {
  return {
    op,
    position,
    skip,
    state: typeof state === 'function' ? (state as () => unknown)() : state,
    inputs: inputs.map(([key, input]) => [key, plain(input)]),
  };
}

function notesOf({ bookmark, position, skip, inputs }: Mark): Notes {
  if (bookmark === undefined) return emptyNotes();
  const live = inputs.filter(([, input]) => input.bookmark !== undefined);
  const isLive = (key: number): boolean => live.some(([liveKey]) => liveKey === key);
  const isOpen = (key: number): boolean => inputs.some(([openKey]) => openKey === key);
  const notes = notesSince(
    bookmark,
    (key) => !isLive(key) && (key > bookmark.highestKey || isOpen(key)),
  );
  for (const failed of notes.failed.keys())
    if (failed < position + skip) notes.failed.delete(failed);
  for (const [key, input] of live) mergeInput(notes, key, notesOf(input));
  return notes;
}
