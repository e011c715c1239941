import type { Chunk } from '../../graph/chunk.ts';
import type { Notes } from '../../graph/journal.ts';
import type { Mark, SettledMark } from '../../graph/mark.ts';
import type { FileListener } from '../../graph/operator.ts';
import type { KernelAddress } from '../../kernels/exports.ts';
import type { Key } from '../../random/seeds.ts';
import type { Settings } from '../../remote/settings.ts';
import type { Increment } from '../../stats/tally.ts';
import type { Collation } from '../../tensor/collation.ts';
import type { Culprit } from '../blame.ts';
import type { Room } from '../codec/arena.ts';
import type { Indices, Parcel } from '../codec/parcel.ts';
import type { WireError } from '../codec/wire-error.ts';
import type { Drop } from '../reports.ts';
import type { StepRules } from '../step.ts';
import type { Ticket } from './tickets.ts';

/** A task lasts about this long: far above its overhead, and short enough to share a thread. */
export const TASK_MS = 20;

export const LARGEST_PORTION = 16_384;

/** A kernel with its arguments. A thread is sent it once, and tasks name it by `id`. */
export interface KernelReference {
  readonly id: number;
  readonly address: KernelAddress;
  readonly args: Parcel;
}

export interface StepDescription {
  readonly kernel: number;
  readonly rules: StepRules;
  readonly culprit: Culprit;
  readonly key: Key;
  readonly round: number;
}

interface Work {
  /** The stream that wants the result. Closing it gives up all of its work on the thread. */
  readonly owner: number;
  readonly input: Parcel;
  readonly room: Room;
}

interface KernelWork extends Work {
  /** The task may stop short once its results are this large. */
  readonly byteLimit: number;
  readonly failuresAreDropped: boolean;
}

/** Applies fused kernels to each input. An inner dataset is answered with its `Head`. */
export interface CallTask extends KernelWork {
  readonly kind: 'call';
  readonly steps: readonly StepDescription[];
  readonly indices: Indices;
  /** Each input is a list, to be stacked first. */
  readonly stacking?: Pick<GatherTask, 'collation' | 'culprit'> | undefined;
  /** Set if the task may be given back undone, after one sent before it gave more than it expected. */
  readonly expecting?: { readonly atMostBytes: number; readonly sentAt: number } | undefined;
  /** Small results come back as the rows of a table. */
  readonly tabulates: boolean;
  /** The most elements to read from an inner dataset. */
  readonly firstPortion: number;
  /** What a restored checkpoint says of the inner datasets, by outer position. */
  readonly notes: ReadonlyMap<number, Notes> | undefined;
}

/** Stacks each input, which is a list of elements. */
export interface GatherTask extends Work {
  readonly kind: 'gather';
  readonly collation: Collation;
  readonly culprit: Culprit;
  readonly indices: Indices;
}

/**
 * Reads the next `Portion` of an inner dataset. With no input, it answers nothing unless the thread
 * has the dataset open at `position`. Otherwise the one input is a `Reopening`.
 */
export interface PortionTask extends KernelWork {
  readonly kind: 'portion';
  readonly step: StepDescription;
  readonly index: number;
  readonly position: number;
  readonly limit: number;
  /** Reads no element early, so that the one which ends the thread can be told. */
  readonly isSerial: boolean;
}

export interface Reopening extends SettledMark {
  readonly outer: unknown;
}

/** Ends an owner's calls and inner datasets. */
export interface CloseTask {
  readonly kind: 'close';
  readonly owner: number;
}

export type Task = CallTask | GatherTask | PortionTask | CloseTask;

export interface Envelope {
  readonly task: Task;
  readonly ticket: Ticket | undefined;
  /** Comes with a thread's first task. */
  readonly beacon: Int32Array | undefined;
  /** Those for object storage, if they have changed. */
  readonly settings: Settings | undefined;
  readonly learn: readonly KernelReference[];
  readonly forget: readonly number[];
}

export interface TaskTime {
  readonly ms: number;
  /** The part of it for which this task kept the thread busy, and that for which nothing did. */
  readonly busyMs: number;
  readonly idleMs: number;
}

/** What the steps of a `CallTask` did, and the time taken to stack their inputs. */
export interface Usage {
  readonly steps: readonly Increment[];
  readonly stackingMs: number;
}

export interface Answer {
  readonly output: Parcel;
  readonly time: TaskTime;
  readonly usage: Usage | undefined;
  readonly finishedAt: number;
}

export type Reply = Answer | { readonly fault: WireError };

/** Consecutive elements of an inner dataset. */
export interface Portion {
  readonly elements: Chunk;
  /** Where any thread can carry on from. If left out, that is the last such mark and a skip. */
  readonly after: Mark | undefined;
  /** What a replay must know, from the last `after` on. */
  readonly notes: Notes | undefined;
  /** What the inner dataset's own `ignoreErrors` has dropped since the last portion. */
  readonly drops: readonly Drop[];
  /** The files that it has opened since then. */
  readonly files: readonly Parameters<FileListener>[];
  /** What its functions have done since then. */
  readonly calls: Increment['inner'];
  readonly isLast: boolean;
}

/** What stands for an inner dataset that a pool thread has opened and keeps open. */
export interface Head {
  readonly outer: unknown;
  readonly owner: number;
  readonly threadId: number;
  /** The op of the dataset's marks. */
  readonly op: string;
  readonly portion: Portion;
}

/** Milliseconds that mean the same on every thread. */
export const sharedClock = (): number => Number(process.hrtime.bigint()) / 1e6;

let latestOwner = 0;

export const newOwner = (): number => ++latestOwner;
