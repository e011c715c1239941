import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { until, type Awaitable } from '../../awaitable.ts';
import { isFailure, type Failure } from '../../graph/chunk.ts';
import type { Channel } from '../../graph/operator.ts';
import { firstAbove } from '../../search.ts';
import type { Place, Records } from './format.ts';
import { BLOCK_SPAN, failedPart, isLastPart, type Part, type Span } from './part.ts';
import type { Head, PartRequest } from './requests.ts';

export interface Block {
  readonly from: Place;
  /** Where it ends, with the file's own line numbers. */
  readonly next: Place;
  readonly records: Records;
  readonly bytes: number;
}

export interface Sharing {
  readonly channel: Channel;
  /** How many files are being read in turn. */
  readonly files: number;
  /** Whether the format can guess where a record starts. */
  readonly canLocate: boolean;
  readonly isOutline?: boolean;
  /** Spans grow as a reader's blocks are taken, so that a brief look reads little. */
  readonly pace: { span: number };
}

interface Pending extends Span {
  readonly settled: Promise<unknown>;
  part?: Part;
}

/** Some milliseconds of parsing, beside a third of one for the task. */
const LONGEST_SPAN = 1024 * 1024;
const SHORTEST_SPAN = 16 * 1024;

/** A request costs a wait and a millisecond or two of work, whatever its length. */
const LONGEST_REMOTE_SPAN = 2 * 1024 * 1024;
/** How many spans of remote files are on their way, if the budget allows: in all, and of each file. */
const REMOTE_SPANS = 16;
const REMOTE_SPANS_A_FILE = 2;

const offsetOf = (from: Span['from']): number => (typeof from === 'number' ? from : from.offset);

const isSamePlace = (a: Place, b: Place | undefined): b is Place =>
  isDeepStrictEqual({ ...a, line: 0 }, { ...b, line: 0 });

/**
 * The blocks of one file in order, read ahead by several threads at once. A thread that starts in
 * the middle has to guess where a record begins. Its part counts only if the part before ended
 * exactly there, and is otherwise read again, so no guess can change the records.
 */
export class BlockQueue {
  /** What ended the file after the last block. */
  failure: Failure | undefined;
  readonly #head: Head;
  readonly #sharing: Sharing;
  readonly #lane: { readonly name: string } | undefined;
  /** Whether each span is a request to a server. */
  readonly #isRanged: boolean;
  readonly #ready: Block[] = [];
  #readyBytes = 0;
  #pending: Pending[] = [];
  /** Where the last block that was accepted ends. */
  #end: Place;
  #isComplete = false;
  #fault: { readonly thrown: unknown } | undefined;
  /** Bytes of records for each byte of the file, as last seen. */
  #expansion = 4;

  constructor(head: Head, from: Place, sharing: Sharing) {
    this.#head = head;
    this.#sharing = sharing;
    this.#lane = head.isCompressed ? { name: randomUUID() } : undefined;
    this.#isRanged = head.stamp?.edition !== undefined && !head.isCompressed;
    this.#end = from;
    if (head.preface === undefined || isSamePlace(from, head.part.start)) this.#accept(head.part);
    this.#readAhead();
  }

  /** Whether `shift` would answer at once. */
  get isReady(): boolean {
    return this.#ready.length > 0 || this.#isComplete;
  }

  /** The next block, or null at the end. */
  shift(): Awaitable<Block | null> {
    const longest = this.#isRanged ? LONGEST_REMOTE_SPAN : LONGEST_SPAN;
    const { pace } = this.#sharing;
    const growth = this.#isRanged ? 4 * BLOCK_SPAN : BLOCK_SPAN / 2;
    return until(() => {
      const block = this.#ready.shift();
      this.#hold(-(block?.bytes ?? 0));
      if (block !== undefined) pace.span = Math.min(longest, pace.span + growth);
      this.#readAhead();
      if (block !== undefined) return block;
      if (this.#fault !== undefined) throw this.#fault.thrown;
      return this.#isComplete ? null : this.#pending[0].settled.then(() => undefined);
    });
  }

  close(): void {
    this.#isComplete = true;
    this.#pending = [];
  }

  #hold(bytes: number): void {
    this.#readyBytes += bytes;
    this.#sharing.channel.hold(bytes);
  }

  #readAhead(): void {
    const { channel, files } = this.#sharing;
    const budget = channel.budget / files;
    const forThreads = Math.ceil((2 * channel.threads) / files) + 1;
    const forWaits = Math.max(REMOTE_SPANS_A_FILE, Math.ceil(REMOTE_SPANS / files));
    const most = this.#isRanged ? Math.max(forThreads, forWaits) : forThreads;
    while (!this.#isComplete && this.#fault === undefined) {
      const span = this.#nextSpan(budget / most);
      if (span === undefined) return;
      const spanBytes = (span.stop - offsetOf(span.from)) * this.#expansion;
      const bytes = this.#readyBytes + (span.stop - this.#end.offset) * this.#expansion;
      const isStarved = this.#ready.length === 0 && this.#pending.length === 0;
      if (!isStarved && bytes > Math.min(budget, (most + 0.5) * spanBytes)) return;
      this.#pending.push(this.#request(span));
    }
  }

  /** The span after the last one asked for, if that can be told yet. */
  #nextSpan(affordableBytes: number): Span | undefined {
    const { stamp, preface, isCompressed } = this.#head;
    const last = this.#pending.at(-1);
    const offset = Math.max(last?.stop ?? 0, this.#end.offset);
    const affordable = Math.max(SHORTEST_SPAN, Math.floor(affordableBytes / this.#expansion));
    const span = Math.max(this.#sharing.pace.span, this.#isRanged ? 4 * BLOCK_SPAN : BLOCK_SPAN);
    let stop = offset + Math.min(span, affordable);
    const boundaries = isCompressed ? undefined : preface!.boundaries;
    if (boundaries)
      stop = boundaries[firstAbove(boundaries, stop - 1)] ?? Math.max(stop, stamp!.size);
    if (last === undefined) return { from: this.#end, stop };
    if (isCompressed || offset >= stamp!.size) return undefined;
    if (boundaries) return { from: { offset }, stop };
    return this.#sharing.canLocate ? { from: offset, stop } : undefined;
  }

  #request(span: Span): Pending {
    const { path, stamp, preface } = this.#head;
    const lane = this.#lane;
    const { isOutline } = this.#sharing;
    const request = {
      ...span,
      isOutline,
      path,
      stamp: stamp!,
      layout: preface!.layout,
      lane: lane?.name,
    };
    const pending: Pending = {
      ...span,
      settled: this.#sharing.channel.call(request satisfies PartRequest, lane).then(
        (result) => {
          const start = typeof span.from === 'number' ? undefined : span.from;
          pending.part = isFailure(result)
            ? failedPart(start, result.error, path)
            : (result as Part);
          this.#join();
          this.#readAhead();
        },
        (thrown: unknown) => (this.#fault ??= { thrown }),
      ),
    };
    return pending;
  }

  /** Takes in the parts that have arrived, as far as each goes on from the one before. */
  #join(): void {
    while (this.#pending.length > 0) {
      const [{ from, stop, part }] = this.#pending;
      const end = this.#end;
      if (end.offset < offsetOf(from)) {
        this.#pending.unshift(this.#request({ from: end, stop: offsetOf(from) }));
      } else if (end.offset >= stop) this.#pending.shift();
      else if (part === undefined) return;
      else if (isSamePlace(end, part.start)) {
        this.#pending.shift();
        this.#accept(part);
      } else this.#pending[0] = this.#request({ from: end, stop });
    }
  }

  #accept(part: Part): void {
    const { start, blocks, bytes } = part;
    const first = this.#end;
    const linesBefore = (first.line ?? 0) - (start?.line ?? 0);
    for (const records of blocks) {
      const own = records.next;
      const next = linesBefore === 0 ? own : { ...own, line: own.line! + linesBefore };
      this.#ready.push({ from: this.#end, next, records, bytes: bytes / blocks.length });
      this.#end = next;
    }
    if (blocks.length > 0) this.#hold(bytes);
    const span = this.#end.offset - first.offset;
    if (span > 0) this.#expansion = Math.max(1, bytes / span);
    this.failure = part.failure;
    if (isLastPart(part)) this.close();
  }
}
