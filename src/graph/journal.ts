import type { Failure } from './chunk.ts';
import { entriesSince, Trail, type TrailLink } from './trail.ts';

/** What a replay of one stream must know of the first time, and the same for the streams that it opens. */
export interface Notes {
  /** By position: true for a failure that was dismissed, false for one that is still on its way. */
  readonly failed: Map<number, boolean>;
  /** Before this position, no elements failed but those listed. */
  reach: number;
  /** Identifies the data that was read, such as a file's contents. */
  identity: string | undefined;
  /** By the key that the stream opens them under. */
  readonly inputs: Map<number, Notes>;
}

type Entry =
  | { readonly position: number; readonly failure: Failure }
  | { readonly key: number; readonly start: Bookmark }
  | { readonly adopted: Notes };

/** A moment in a journal. */
export interface Bookmark {
  readonly journal: Journal;
  readonly link: TrailLink<Entry>;
  /** Inputs open in the order of their keys, so any with a higher key lay in the future. */
  readonly highestKey: number;
}

/** A span may cover any number of small inner datasets. Only this many with no failure are noted. */
const MAX_QUIET_INPUTS = 64;

/**
 * Records which positions of a stream were failures. A failure need not recur, but the elements
 * after it were placed as they were because of it.
 */
export class Journal {
  /** What the restored checkpoint says of this stream. */
  readonly inherited: Notes | undefined;
  /** What it says of the stream that reads this one, and so of that one's other inputs. */
  readonly consumersNotes: Notes | undefined;
  reach = 0;
  identity: string | undefined;
  readonly #trail = new Trail<Entry>();
  #highestKey = -1;
  /** Most streams have nothing to note, so a journal joins its parent's only when it has. */
  #joinParent: ((start: Bookmark) => void) | undefined;

  constructor(inherited?: Notes, consumersNotes?: Notes) {
    this.inherited = inherited;
    this.consumersNotes = consumersNotes;
  }

  forInput(key: number): Journal {
    this.#highestKey = Math.max(this.#highestKey, key);
    const journal = new Journal(this.inherited?.inputs.get(key), this.inherited);
    journal.#joinParent = (start) => this.#add({ key, start });
    return journal;
  }

  record(position: number, failure: Failure): void {
    this.#add({ position, failure });
  }

  /** Every failure before `position` has been recorded. */
  advanceTo(position: number): void {
    this.#join();
    this.reach = position;
  }

  identify(identity: string): void {
    this.#join();
    this.identity = identity;
  }

  /** Takes in the notes of a stream that runs on another thread. */
  adopt(notes: Notes): void {
    this.#add({ adopted: notes });
  }

  bookmark(): Bookmark {
    return { journal: this, link: this.#trail.now, highestKey: this.#highestKey };
  }

  #add(entry: Entry): void {
    this.#join();
    this.#trail.add(entry);
  }

  #join(): void {
    this.#joinParent?.(this.bookmark());
    this.#joinParent = undefined;
  }
}

export function emptyNotes(): Notes {
  return { failed: new Map(), reach: 0, identity: undefined, inputs: new Map() };
}

export function isEmpty({ failed, reach, identity, inputs }: Notes): boolean {
  return failed.size + inputs.size + reach === 0 && identity === undefined;
}

const isQuiet = ({ failed, inputs }: Notes): boolean =>
  failed.size === 0 && [...inputs.values()].every(isQuiet);

/** All that is known of the stream from `bookmark` on. Inputs that `isWanted` turns down are left out. */
export function notesSince({ journal, link }: Bookmark, isWanted = (_key: number) => true): Notes {
  const notes = emptyNotes();
  if (journal.inherited !== undefined) merge(notes, journal.inherited, isWanted);
  notes.reach = Math.max(notes.reach, journal.reach);
  notes.identity = journal.identity ?? notes.identity;
  for (const entry of entriesSince(link)) {
    if ('adopted' in entry) merge(notes, entry.adopted, isWanted);
    else if ('key' in entry) {
      if (isWanted(entry.key)) mergeInput(notes, entry.key, notesSince(entry.start));
    } else if (entry.failure.isDismissed || entry.failure.isPinned) {
      notes.failed.set(entry.position, entry.failure.isDismissed);
    } else {
      // This one is still in line behind the consumer, and is simply tried again.
      notes.reach = Math.min(notes.reach, entry.position);
    }
  }
  const quiet = [...notes.inputs].filter(([, input]) => isQuiet(input)).map(([key]) => key);
  for (const key of quiet.toSorted((a, b) => a - b).slice(MAX_QUIET_INPUTS))
    notes.inputs.delete(key);
  return notes;
}

export function mergeInput(target: Notes, key: number, notes: Notes): void {
  if (isEmpty(notes)) return;
  const input = target.inputs.get(key) ?? emptyNotes();
  target.inputs.set(key, input);
  merge(input, notes, () => true);
}

/** `source` is the later of the two. */
function merge(target: Notes, source: Notes, isWanted: (key: number) => boolean): void {
  target.reach = source.reach;
  target.identity = source.identity ?? target.identity;
  for (const [position, isDismissed] of source.failed) target.failed.set(position, isDismissed);
  for (const [key, notes] of source.inputs) if (isWanted(key)) mergeInput(target, key, notes);
}
