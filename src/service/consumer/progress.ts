import type { Failure } from '../../graph/chunk.ts';
import { emptyNotes, mergeInput, type Notes } from '../../graph/journal.ts';
import { entriesSince, Trail, type TrailLink } from '../../graph/trail.ts';
import type { Place } from '../wire.ts';

const START: Place = { position: 0, state: undefined, skip: 0, notes: undefined };

/** For a fixed order: the split whose turn it is, and how many more elements it gives in this turn. */
export interface Turn {
  readonly split: number;
  readonly left: number;
}

/** Elements of one split that were delivered in a row. With none, it is the split's end. */
export type Run = readonly [split: number, count: number];

/** What a checkpoint holds. */
export interface Standing {
  /** The unfinished splits, as they stood at the mark. */
  readonly places: readonly (readonly [split: number, place: Place])[];
  /** The order of delivery from the mark up to when it was saved. */
  readonly script: readonly Run[];
  /** As it stands after the script. */
  readonly turn: Turn | undefined;
}

/** Elements of one message that are handed on. */
export interface Delivery {
  readonly split: number;
  readonly count: number;
  /** The checkpoint after them, if they end their message. */
  readonly state?: Uint8Array | undefined;
  readonly notes?: Notes | undefined;
  readonly failure?: Failure | undefined;
  readonly turn?: Turn | undefined;
}

interface Entry extends Pick<Delivery, 'split' | 'count' | 'notes' | 'failure'> {
  readonly placeBefore: Place;
  readonly turnBefore: Turn | undefined;
  readonly isScripted: boolean;
}

export type Moment = TrailLink<Entry>;

/** The later of the notes come last. */
export function mergeNotes(all: readonly (Notes | undefined)[]): Notes | undefined {
  const holder = emptyNotes();
  for (const notes of all) if (notes !== undefined) mergeInput(holder, 0, notes);
  return holder.inputs.get(0);
}

/**
 * How far a consumer has got in each of its splits, and in which order. What lies downstream resumes
 * by counting elements, so a restored consumer follows the logged order before it takes any liberty.
 */
export class Progress {
  /** The splits that have been taken and are unfinished, oldest first. */
  readonly places: Map<number, Place>;
  turn: Turn | undefined;
  readonly #trail = new Trail<Entry>();
  /** What is left of the script, last run first. */
  readonly #script: Run[];
  readonly #replayEnds = new Map<number, number>();

  constructor({ places = [], script = [], turn }: Partial<Standing> = {}) {
    this.places = new Map(places);
    this.turn = turn;
    this.#script = script.toReversed();
    for (const [split, count] of script) {
      const end = this.#replayEnds.get(split) ?? this.places.get(split)!.position;
      this.#replayEnds.set(split, end + count);
    }
  }

  /** What has to be delivered next, if anything. */
  get cue(): Run | undefined {
    return this.#script.at(-1);
  }

  get now(): Moment {
    return this.#trail.now;
  }

  /** The position up to which the script speaks of a split. */
  replayEndOf(split: number): number {
    return this.#replayEnds.get(split) ?? 0;
  }

  begin(split: number): void {
    this.places.set(split, START);
  }

  record({ split, count, state, notes, failure, turn }: Delivery): void {
    const { cue } = this;
    const place = this.places.get(split)!;
    const before = { placeBefore: place, turnBefore: this.turn, isScripted: cue !== undefined };
    this.#trail.add({ split, count, notes, failure, ...before });
    if (count === 0) this.places.delete(split);
    else this.places.set(split, advanced(place, { split, count, state, notes }));
    if (cue === undefined) this.turn = turn;
    else if (cue[1] === count) this.#script.pop();
    else this.#script[this.#script.length - 1] = [split, cue[1] - count];
  }

  /** Works back from the present, so that a mark costs the same however many splits are open. */
  standingAt(moment: Moment): Standing {
    const entries = entriesSince(moment);
    const places = new Map(this.places);
    for (const { split, placeBefore } of entries.toReversed()) places.set(split, placeBefore);
    // Nothing after a failure that is still in line has reached the user, and it is simply tried again.
    const cut = entries.findIndex(isInLine);
    const kept = cut === -1 ? entries : entries.slice(0, cut);
    const notes = new Map([...places].map(([split, place]) => [split, [place.notes]]));
    for (const entry of kept) notes.get(entry.split)!.push(entry.notes);
    const runs = kept.map(({ split, count }): Run => [split, count]);
    return {
      places: [...places]
        .map(
          ([split, place]) => [split, { ...place, notes: mergeNotes(notes.get(split)!) }] as const,
        )
        .toSorted(([a], [b]) => a - b),
      script: joinRuns(cut === -1 ? runs.concat(this.#script.toReversed()) : runs),
      turn: cut === -1 ? this.turn : entries[cut].turnBefore,
    };
  }
}

/** A failure in a replay may stand where an element stood, so the script goes on past it. */
const isInLine = ({ failure, isScripted }: Entry): boolean =>
  failure !== undefined && !isScripted && !failure.isDismissed && !failure.isPinned;

function advanced(place: Place, { count, state, notes }: Delivery): Place {
  const position = place.position + count;
  if (state !== undefined) return { position, state, skip: 0, notes: undefined };
  // A message's notes include all that its worker was told.
  return { position, state: place.state, skip: place.skip + count, notes: notes ?? place.notes };
}

function joinRuns(runs: readonly Run[]): Run[] {
  const joined: Run[] = [];
  for (const [split, count] of runs) {
    const last = joined.at(-1);
    if (last?.[0] === split && count > 0) joined[joined.length - 1] = [split, last[1] + count];
    else joined.push([split, count]);
  }
  return joined;
}
