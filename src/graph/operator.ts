import type { Awaitable } from '../awaitable.ts';
import type { MillraceError } from '../errors.ts';
import type { Key } from '../random/seeds.ts';
import type { Increment } from '../stats/tally.ts';
import type { Collation } from '../tensor/collation.ts';
import type { ElementSpec } from '../tensor/spec.ts';
import type { Call } from './call.ts';
import type { Chunk, Failure } from './chunk.ts';
import type { Context } from './context.ts';
import type { Mark } from './mark.ts';
import type { Packed } from './packed.ts';
import type { Picks } from './picks.ts';

/** A number of elements: `Infinity` if there is no end, 'unknown' if only running can tell. */
export type Cardinality = number | 'unknown';

/** One step of a pipeline. */
export interface Node<Params = unknown> {
  readonly operator: Operator<Params>;
  readonly op: string;
  readonly name: string;
  readonly inputs: readonly Node[];
  readonly params: Params;
  /** The arguments and options that it was built from, by name. Stored pipelines hold these. */
  readonly settings: Readonly<Record<string, unknown>>;
  readonly spec: ElementSpec;
  readonly cardinality: Cardinality;
  /** Counts the nodes on the longest way from a source to here. */
  readonly depth: number;
  /** Drawn when the node is built, for runs that are given no seed. */
  readonly key: Key;
  /** Holds the stack of the code that built the node. */
  readonly builtAt: { readonly stack?: string };
  /** The node that the user built, if this is the engine's copy of it. */
  readonly written?: Node;
  /** Where its elements lay in the pipeline as written, if a rewrite has moved a selection past it. */
  readonly numbering?: Selection | undefined;
  /** Set if it gives only one host's part of its elements. */
  readonly share?: Share | undefined;
}

/** Element `i` is the one at `first + i * step`. */
export interface Selection {
  readonly first: number;
  readonly step: number;
}

/** One of `count` hosts. */
export interface Share {
  readonly count: number;
  readonly index: number;
}

/** Another order for a stream: it has `length` elements, and each is the one written `at` its position. */
export interface Order {
  readonly length: number;
  at(position: number): number;
}

/** What the planner may assume of an operator. All default to false. */
export interface Traits {
  /** Its outputs are some of its inputs' elements, unchanged, so it keeps their spec. */
  readonly keepsElements?: boolean;
  /** It counts a failure like any other element. */
  readonly goesByPosition?: boolean;
  /** It neither reads elements nor keeps them for long, so they may stay in shared memory. */
  readonly isBlind?: boolean;
  /** It keeps elements for long but never reads them, so a `Row` may stand for each. */
  readonly holdsUnread?: boolean;
  /** It yields rows if its context says that it may. */
  readonly makesRows?: boolean;
  /** It can be resumed when the order of its input is that of a log. */
  readonly allowsDisorder?: boolean;
  /** It draws random numbers, so checkpoints keep its key. */
  readonly draws?: boolean;
  /** Each output is made of the input at its position, and the operator keeps no state. */
  readonly isOneToOne?: boolean;
  /** It gives its elements in any `Order` that its context has, if its inputs can. */
  readonly hasRandomAccess?: boolean;
  /** It gives the records of its input's files in any `Order`, counting them file after file. */
  readonly indexesFiles?: boolean;
  /** Hosts can each run it on a part of its input, and no element is lost or repeated. */
  readonly isSeparable?: boolean;
  /** It matches the elements of its inputs by position. */
  readonly pairsInputs?: boolean;
  /** It is a source of paths, and gives only those of its context's share. */
  readonly listsFiles?: boolean;
  /** It keeps some elements and drops the others, and statistics count both. */
  readonly filters?: boolean;
  /** Its cursor calls a user's function for each element, so its time is that function's. */
  readonly callsItself?: boolean;
  /** The elements of its input name files. */
  readonly takesFiles?: boolean;
}

/** Everything that the engine knows of one kind of node. */
export interface Operator<Params = unknown, State = unknown> {
  readonly op: string;
  readonly traits?: Traits;
  spec?(params: Params, ...inputs: ElementSpec[]): ElementSpec;
  /** Defaults to 'unknown'. */
  cardinality?(params: Params, ...inputs: Cardinality[]): Cardinality;
  /** Whether it can end although its cardinality is infinite, as tf.data's rules have it. */
  mayEndEarly?(params: Params): boolean;
  /** The parameters that affect output, for the fingerprint. Defaults to all of them. */
  identity?(params: Params): unknown;
  /** For an operator that only chooses elements by position: which. Its cardinality says how many. */
  selection?(params: Params): Selection;
  /** Whether it gives its input as it is. Its cursor must then have no state. */
  isNoOp?(params: Params): boolean;
  /** For an operator that indexes files: whether, with no `Order`, it reads several in turn. */
  interleaves?(params: Params): boolean;
  /** For an operator that `draws`: whether these parameters leave it nothing to draw. */
  isFixed?(params: Params): boolean;
  /** Whether two runs may give its elements in different orders. Only a checkpoint then repeats one. */
  hasOpenOrder?(params: Params): boolean;
  /** The parameters for a copy of the node whose `inputs` give only one host's part. */
  forShare?(params: Params, share: Share, inputs: readonly Node[]): Params;
  /** The function that the engine applies to each input element before the cursor sees it. */
  call?(params: Params): Call | undefined;
  /** For a cursor that yields lists: how the engine stacks each, or 'none' to hand on the lists. */
  collation?(params: Params): Collation | 'none';
  /** How many elements the engine reads ahead of this node's consumer. */
  readAhead?(params: Params): number | 'auto';
  /** What to do with failures, for an operator that drops them. */
  tolerance?(params: Params): Tolerance;
  /** What the node has learnt from earlier passes, for checkpoints to keep. */
  remember?(params: Params): unknown;
  /** Takes back what `remember` gave, when a checkpoint is restored. */
  recall?(params: Params, memory: unknown): void;
  /** Starts at `state`, or at the beginning. Without it the node adds no level to a checkpoint. */
  open?(context: CursorContext, params: Params, state: State | undefined): Cursor<State>;
}

export interface Tolerance {
  readonly limit: number;
  readonly onError: ((error: MillraceError) => unknown) | undefined;
}

/** One pass of an operator. The engine never calls it while an earlier call is pending. */
export interface Cursor<State = unknown> {
  /** Gives 1 to `limit` elements as soon as it has any, or `END`. */
  pull(limit: number): Awaitable<Packed>;
  /** Passes over up to `count` elements cheaply, and says how many. The engine pulls the others. */
  skip?(count: number, picks: Picks | undefined): Awaitable<number>;
  /** How many elements there are in all. One with random access needs it if its inputs do not tell. */
  length?(): Awaitable<number>;
  /** Whether `pull` would answer at once. When in doubt, false. */
  hasReady?(): boolean;
  /** How many elements `pull` is sure to give in one chunk. */
  readyCount?(): number;
  /** Whether the latest chunk is sure to have no failure, which saves looking. When in doubt, false. */
  gaveSound?(): boolean;
  /** Must not change afterwards. A function is called only if the mark is saved. */
  state?(): State | (() => State);
  /** The place of the first input, for a cursor that has read past it. */
  inputMark?(): Mark | undefined;
  /** False while the state does not say all. Marks then replay from when it last did. */
  isSettled?(): boolean;
  /** The iterator waits a moment for a promise from this, and ignores its outcome. */
  close?(): Awaitable<void>;
}

/** A stream that a cursor reads. The engine marks and closes it along with the cursor. */
export interface Input {
  /** How many elements it has given. */
  readonly position: number;
  /** Whether the latest chunk is known to have no failure. */
  readonly isSound: boolean;
  pull(limit: number): Awaitable<Chunk>;
  /** The same elements, for a reader that needs no object for each row. */
  pullPacked(limit: number): Awaitable<Packed>;
  /** Passes over `count` elements, or fewer at the end, and says how many. */
  skip(count: number, picks?: Picks): Awaitable<number>;
  /** Like `skip`, but an early end means that the checkpoint does not fit the data. */
  replay(count: number, picks: Picks): Awaitable<void>;
  /** How many elements it has as written. Only for a stream with random access. */
  length(): Awaitable<number>;
  /** Whether `pull` would answer at once, so that a chunk can grow without waiting. */
  hasReady(): boolean;
  /** How many elements `pull` is sure to give in one chunk. */
  readyCount(): number;
  /** The positions ahead that the restored checkpoint lists as failures, in order. */
  knownFailures(): KnownFailure[];
  /** Whether this is a replay, and the element at `position` did not fail before the checkpoint. */
  wasSound(position: number): boolean;
  mark(): Mark;
  close(): void;
}

export interface KnownFailure {
  readonly position: number;
  readonly isDismissed: boolean;
}

/** Everything that fixes the random draws in an input. */
export interface Origin {
  readonly epoch: bigint;
  readonly round: number;
  readonly keys: readonly Key[];
}

/** `version` differs after any write to the file, and is empty if there is no such file. */
export type FileListener = (path: string, version: string) => void;

export interface InputOptions {
  /** Opens it as this round of a repeat, for this epoch. */
  readonly repetition?: { readonly round: number; readonly epoch: bigint };
  /** Opens it as it was opened on another occasion. */
  readonly origin?: Origin;
  /** With `origin`: hears of each file that is read in it. */
  readonly onFile?: FileListener;
  /** The position of the output that an element goes into, or -1. It is needed only if that is. */
  readonly serves?: ((position: number) => number) | undefined;
  readonly order?: Order | undefined;
}

/** Lets a cursor call its node's kernel with arguments of its own. */
export interface Channel {
  /** How many pool threads there are to keep busy. */
  readonly threads: number;
  /** The bytes of results that may be read ahead. */
  readonly budget: number;
  /** Notes that so many more, or fewer, bytes have been read ahead. Closing gives them all back. */
  hold(bytes: number): void;
  /** Gives the result, or a `Failure`. The calls of one `lane` go to one thread while that lives. */
  call(argument: unknown, lane?: object): Promise<unknown>;
  /** Aborts the calls' signal on every thread. */
  close(): Awaitable<void>;
}

/** A cursor's only way to the rest of the engine. */
export interface CursorContext {
  /** How many elements this cursor has given. */
  readonly position: number;
  /** TensorFlow's epoch number, which differs for every round of every repeat in every pass. */
  readonly epoch: bigint;
  /** This node's random key. It is the same in every epoch. */
  readonly key: Key;
  readonly signal: AbortSignal;
  /** About the most bytes that a chunk of new elements may have. */
  readonly chunkBytes: number;
  /** The bytes that a cursor may read ahead by means of its own. */
  readonly budget: number;
  /** Whether an operator downstream drops failures. */
  readonly failuresAreDropped: boolean;
  /** Whether a `Row` may stand for an element that this cursor gives. */
  readonly mayGiveRows: boolean;
  readonly share: Share | undefined;
  readonly order: Order | undefined;
  /** Set if some outputs are other hosts'. Anything may stand in the place of one that is not needed. */
  readonly needs: ((position: number) => boolean) | undefined;
  /** What `identify` was given before the restored checkpoint, even after this cursor's mark. */
  readonly knownIdentity: string | undefined;
  /** Notes which data this cursor reads, so that a replay can tell if it has changed. */
  identify(identity: string): void;
  /** Tells a cache downstream that its elements depend on this file. */
  noteFile(path: string, version: string): void;
  origin(): Origin;
  /** Set if the input draws its order and hosts must agree on it, whatever each has run before. */
  commonOrigin(): Origin | undefined;
  openInput(which?: number, options?: InputOptions): Input;
  /** Opens what this node's function returned for the element at `position`. */
  openInner(result: unknown, position: number): Input;
  /** Opens a dataset that checkpoints know nothing of. The cursor closes it. */
  openAside(root: Node): Input;
  openChannel(): Channel;
  /** The second argument for a function that the cursor calls itself. */
  callContext(index: number): Context;
  /** A failure of this node. Anything but a `MillraceError` counts as thrown by the user's code. */
  fail(thrown: unknown, index?: number): Failure;
  /** Frees elements, and dismisses failures, that the cursor will not hand on. */
  discard(elements: Packed): void;
  /** Calls `onError` before the consumer gets any later element, and dismisses the failure. */
  report(failure: Failure, onError: Tolerance['onError']): void;
  /** Runs `effect` once the consumer has received all that this cursor has given so far. */
  whenConsumed(effect: () => void): void;
  /** Enters what another machine's `Reporter.drain` gave, for its copy of the graph under `root`. */
  absorbTallies(root: Node, increments: readonly Increment[]): void;
  /** A value that all of this node's cursors share for as long as the iterator lives. */
  perRun<T extends object>(create: () => T): T;
}

export function defineOperator<Params, State = undefined>(
  operator: Operator<Params, State>,
): Operator<Params> {
  return operator;
}
