import type { Failure } from './chunk.ts';
import { entriesSince, Trail, type TrailLink } from './trail.ts';

/** The failures that a replay of one stream must follow, and those of the streams that it opens. */
export interface Notes {
  /** By position: true for a failure that was dismissed, false for one that is still on its way. */
  readonly failed: Map<number, boolean>;
  /** By the key that the stream opens them under. */
  readonly inputs: Map<number, Notes>;
}

type Entry =
  | { readonly position: number; readonly failure: Failure }
  | { readonly key: number; readonly start: TrailLink<Entry> }
  | { readonly adopted: Notes };

/** A moment in a journal. */
export interface Bookmark {
  readonly inherited: Notes | undefined;
  readonly link: TrailLink<Entry>;
  /** Inputs open in the order of their keys, so any with a higher key lay in the future. */
  readonly highestKey: number;
}

/**
 * Records which positions of a stream were failures. A failure need not recur, but the elements
 * after it were placed as they were because of it.
 */
export class Journal {
  /** What the restored checkpoint says of this stream. */
  readonly inherited: Notes | undefined;
  /** What it says of the stream that reads this one, and so of that one's other inputs. */
  readonly consumersNotes: Notes | undefined;
  readonly #trail = new Trail<Entry>();
  #highestKey = -1;
  /** Most streams never fail, so a journal joins its parent's only with its first entry. */
  #joinParent: ((start: TrailLink<Entry>) => void) | undefined;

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

  /** Takes in the notes of a stream that runs on another thread. */
  adopt(notes: Notes): void {
    this.#add({ adopted: notes });
  }

  bookmark(): Bookmark {
    return { inherited: this.inherited, link: this.#trail.now, highestKey: this.#highestKey };
  }

  #add(entry: Entry): void {
    this.#joinParent?.(this.#trail.now);
    this.#joinParent = undefined;
    this.#trail.add(entry);
  }
}

export const emptyNotes = (): Notes => ({ failed: new Map(), inputs: new Map() });

export const isEmpty = (notes: Notes): boolean => notes.failed.size + notes.inputs.size === 0;

/** All that is known of the stream from `bookmark` on. Inputs that `isWanted` turns down are left out. */
export function notesSince(
  { inherited, link }: Omit<Bookmark, 'highestKey'>,
  isWanted: (key: number) => boolean = () => true,
): Notes {
  const notes = emptyNotes();
  if (inherited !== undefined) merge(notes, inherited, isWanted);
  for (const entry of entriesSince(link)) {
    if ('adopted' in entry) merge(notes, entry.adopted, isWanted);
    else if ('failure' in entry) {
      // Any other failure is still in line behind the consumer, and is simply tried again.
      const { isDismissed, isPinned } = entry.failure;
      if (isDismissed || isPinned) notes.failed.set(entry.position, isDismissed);
    } else if (isWanted(entry.key)) {
      mergeInput(notes, entry.key, notesSince({ inherited: undefined, link: entry.start }));
    }
  }
  return notes;
}

export function mergeInput(target: Notes, key: number, notes: Notes): void {
  if (isEmpty(notes)) return;
  const input = target.inputs.get(key) ?? emptyNotes();
  target.inputs.set(key, input);
  merge(input, notes, () => true);
}

function merge(target: Notes, source: Notes, isWanted: (key: number) => boolean): void {
  for (const [position, isDismissed] of source.failed) target.failed.set(position, isDismissed);
  for (const [key, notes] of source.inputs) if (isWanted(key)) mergeInput(target, key, notes);
}
