import { spans, type Span } from '../../stats/spans.ts';
import type { Measured } from './measure.ts';
import { pacedPeriodsOf } from './series.ts';

/** That makes a file of about 60 MB, which a browser still opens with ease. */
const MOST_SPANS = 500_000;
const EVENTS_PER_PIECE = 1000;
const PID = 1;

/** Collects the work that every iterator does, until it is disposed of. */
export class SpanLog implements Disposable {
  readonly spans: Span[] = [];
  isFull = false;

  constructor() {
    spans.subscribe(this.#onSpan);
  }

  [Symbol.dispose](): void {
    spans.unsubscribe(this.#onSpan);
  }

  readonly #onSpan = (span: unknown): void => {
    if (this.spans.length < MOST_SPANS) this.spans.push(span as Span);
    else this.isFull = true;
  };
}

/** A file in the Trace Event Format, in pieces. */
export function* spellTrace(
  title: string,
  recorded: readonly Span[],
  measured: Measured,
): Generator<string> {
  const process = { ph: 'M', name: 'process_name', pid: PID, args: { name: `millrace ${title}` } };
  let piece = `{"displayTimeUnit":"ms","traceEvents":[\n${JSON.stringify(process)}`;
  let count = 0;
  for (const events of [threadEvents(recorded, measured.startMs), counterEvents(measured)]) {
    for (const event of events) {
      piece += `,\n${JSON.stringify({ ...event, pid: PID })}`;
      if (++count % EVENTS_PER_PIECE > 0) continue;
      yield piece;
      piece = '';
    }
  }
  yield `${piece}\n]}\n`;
}

const microseconds = (ms: number): number => Math.max(0, Math.round(1000 * ms));

function* threadEvents(recorded: readonly Span[], originMs: number): Generator<object> {
  /** For each thread, when the slices end that are open on its track, the outermost first. */
  const open = new Map<number, number[]>();
  const slices = recorded
    .map(({ thread, nodes, startMs, durationMs }) => ({
      // Viewers take thread 0 for the idle task.
      tid: (thread ?? 0) + 1,
      name: nodes.join(' > '),
      ts: microseconds(startMs - originMs),
      end: microseconds(startMs + durationMs - originMs),
    }))
    .toSorted((a, b) => a.ts - b.ts || b.end - a.end);
  for (const [id, { tid, name, ts, end }] of slices.entries()) {
    if (!open.has(tid)) {
      open.set(tid, []);
      yield { ph: 'M', name: 'thread_name', tid, args: { name: threadName(tid) } };
    }
    const ends = open.get(tid)!;
    while (ends.length > 0 && ends.at(-1)! <= ts) ends.pop();
    if (end <= (ends.at(-1) ?? Infinity)) {
      ends.push(end);
      yield { ph: 'X', cat: 'task', name, tid, ts, dur: end - ts };
    } else {
      // A thread's slices must nest. Async calls that overlap get a track beside it.
      const beside = { cat: 'overlap', name: `${name} (${threadName(tid)})`, tid, id };
      yield { ph: 'b', ...beside, ts };
      yield { ph: 'e', ...beside, ts: end };
    }
  }
}

const threadName = (tid: number): string =>
  tid === 1 ? 'calling thread' : `pool thread ${tid - 1}`;

function* counterEvents(measured: Measured): Generator<object> {
  for (const { fromMs, rate, busyThreads, heldBytes } of pacedPeriodsOf(measured)) {
    const at = { ph: 'C', ts: microseconds(fromMs) };
    yield { ...at, name: 'throughput', args: { 'elements/s': rate } };
    yield { ...at, name: 'pool', args: { 'busy threads': busyThreads } };
    yield { ...at, name: 'read-ahead', args: { bytes: heldBytes } };
  }
}
