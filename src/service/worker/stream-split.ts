import { performance } from 'node:perf_hooks';
import { clearTimeout, setTimeout } from 'node:timers';
import { decodeCheckpoint, encodeCheckpoint } from '../../checkpoint/encoding.ts';
import { Pass, type IteratorOptions } from '../../engine/pass.ts';
import { Backlog } from '../../graph/backlog.ts';
import { CHUNK_LIMIT, isFailure, type Chunk } from '../../graph/chunk.ts';
import { advance, notesFrom, type Mark } from '../../graph/mark.ts';
import { nodesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { msgpackShards } from '../../io/msgpack/shards.ts';
import { weigh } from '../../tensor/weigh.ts';
import { FRAME_BYTES } from '../broker/lane.ts';
import { mergeNotes } from '../consumer/progress.ts';
import { placeOf } from '../splitting/places.ts';
import { inRound } from '../splitting/rounds.ts';
import { packError, type Place, type StreamOrder, type Tallies } from '../wire.ts';
import type { Outbox } from './outbox.ts';

/** Most messages then fit one frame. */
const MESSAGE_BYTES = FRAME_BYTES * 0.9;
const MESSAGE_ELEMENTS = 16 * CHUNK_LIMIT;
const TALLY_MS = 500;

/** Sends a split's elements from where its lane has got to, which is `state` or else the order's place. */
export async function streamSplit(
  split: Node,
  order: StreamOrder,
  state: Uint8Array | undefined,
  outbox: Outbox,
  options: IteratorOptions,
): Promise<Tallies> {
  // Inside a round every step runs in order, so a count of elements says where a split stands.
  const root = inRound(split, order.round, `${split.name} (round)`);
  const settings = { ...options, epoch: 0 };
  const restore = state ?? checkpointAt(order.from, () => new Pass(root, settings));
  const pass = new Pass(root, { ...settings, restore });
  const stopped = new Promise<never>((_, reject) => {
    outbox.signal.addEventListener('abort', () => reject(outbox.signal.reason), {
      signal: pass.run.signal,
    });
  });
  try {
    outbox.signal.throwIfAborted();
    return await Promise.race([new Sender(pass, outbox, order).run(), stopped]);
  } finally {
    pass.close();
  }
}

function checkpointAt({ state, skip, notes }: Place, begin: () => Pass): Uint8Array | undefined {
  if (skip === 0 && notes === undefined) return state;
  const checkpoint = decodeCheckpoint(state ?? startOf(begin()));
  const mark = advance(checkpoint.mark, skip);
  return encodeCheckpoint({ ...checkpoint, mark, notes: mergeNotes([checkpoint.notes, notes]) });
}

function startOf(pass: Pass): Uint8Array {
  const checkpoint = pass.save(pass.course.feed.standAt(0), 0);
  pass.close();
  return checkpoint;
}

/** Does for a lane what an iterator does for a user, except that failures travel like elements. */
class Sender {
  readonly #pass: Pass;
  readonly #outbox: Outbox;
  readonly #order: StreamOrder;
  readonly #backlog: Backlog;
  /** Read, and not sent yet. */
  #held: Chunk = [];
  #pulling: Promise<Chunk> | undefined;
  #position: number;
  #mark: Mark;
  #tallyAt = performance.now() + TALLY_MS;

  constructor(pass: Pass, outbox: Outbox, order: StreamOrder) {
    const { stream } = pass.course;
    this.#pass = pass;
    this.#outbox = outbox;
    this.#order = order;
    this.#backlog = new Backlog(stream);
    this.#position = stream.position;
    this.#mark = stream.mark();
  }

  /** Gives the tallies that no message has carried yet. */
  async run(): Promise<Tallies> {
    const { run, effects } = this.#pass;
    await this.#pass.prepare();
    // The engine then refuses, or leaves a gap for, an element that fails now and did not before.
    let isReplay = this.#position < this.#order.replayUntil;
    run.replays += Number(isReplay);
    for (;;) {
      await this.#outbox.ready();
      if (this.#held.length === 0) await this.#read();
      await run.reports.flush();
      if (this.#held.length === 0) break;
      await this.#send();
      if (isReplay && this.#position >= this.#order.replayUntil) {
        isReplay = false;
        run.replays--;
      }
    }
    for (const effect of effects.splice(0)) effect();
    return this.#drainTallies();
  }

  /** Gathers a message's worth, or what has come when its time is up. It gives none only at the end. */
  async #read(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    let timeUp: Promise<undefined> | undefined;
    try {
      for (let bytes = 0; bytes < MESSAGE_BYTES && this.#held.length < MESSAGE_ELEMENTS;) {
        const pulling = (this.#pulling ??= this.#pull());
        // An error waits its turn, behind the elements before it.
        const chunk = await (timeUp
          ? Promise.race([pulling.catch(() => undefined), timeUp])
          : pulling);
        if (chunk === undefined || chunk.length === 0) return;
        this.#pulling = undefined;
        this.#held.push(...chunk);
        bytes += weigh(chunk);
        timeUp ??= new Promise(
          (resolve) => (timer = setTimeout(() => resolve(undefined), this.#order.lingerMs)),
        );
      }
    } finally {
      clearTimeout(timer);
    }
  }

  async #pull(): Promise<Chunk> {
    return this.#backlog.pull(CHUNK_LIMIT);
  }

  /** A failure is a message of its own, so that a checkpoint can stand on either side of it. */
  async #send(): Promise<void> {
    const [first] = this.#held;
    if (isFailure(first)) {
      const { error, isDismissed, isGap } = first;
      first.isPinned = true;
      this.#held.shift();
      return this.#outbox.send({
        kind: 'failure',
        error: packError(error),
        isDismissed,
        isGap,
        ...this.#moveOn(1),
      });
    }
    const elements = this.#held.splice(0, this.#batchLength());
    const { bytes } = await msgpackShards.encode(elements, {
      first: this.#position,
      spec: undefined,
      compression: undefined,
    });
    await this.#outbox.send({ kind: 'batch', ...this.#moveOn(elements.length) }, bytes);
  }

  #batchLength(): number {
    const held = this.#held;
    let length = 1;
    for (let bytes = weigh(held[0]); length < held.length && !isFailure(held[length]); length++) {
      if ((bytes += weigh(held[length])) > MESSAGE_BYTES) break;
    }
    return length;
  }

  #moveOn(count: number) {
    const notes = notesFrom(this.#mark);
    this.#position += count;
    this.#mark = this.#backlog.markAt(this.#position);
    this.#backlog.forgetBefore(this.#position);
    const state = this.#pass.save({ mark: this.#mark, pending: 0 }, this.#position);
    return { notes, state, tallies: performance.now() < this.#tallyAt ? [] : this.#drainTallies() };
  }

  /** What each of the consumer's nodes has done since the last time. */
  #drainTallies(): Tallies {
    const { root, run } = this.#pass;
    const now = performance.now();
    this.#tallyAt = now + TALLY_MS;
    const gained = run.books.apportion((station) => station.takeSelfMs(now));
    return nodesOf(root).flatMap((node) => {
      const place = placeOf(node);
      const increment = { ...run.books.tallyOf(node).drain(), remoteMs: gained.get(node) ?? 0 };
      return place === undefined ? [] : [[place, increment] as const];
    });
  }
}
