import { performance } from 'node:perf_hooks';
import type { DatasetIterator } from '../../engine/iterator.ts';
import type { Terminal } from '../output/terminal.ts';
import { countOf } from '../output/units.ts';
import type { Forecast } from './forecast.ts';
import { progressLine } from './progress-line.ts';

const TICK_MS = 200;
/** A log gets a line this often. */
const LOG_MS = 10_000;
/** The rate is that of this much of the latest time. */
const WINDOW_MS = 30_000;

interface Reading {
  readonly atMs: number;
  readonly position: number;
}

/** Shows how far an iterator is: as a bar in a terminal, and as plain lines anywhere else. */
export class Progress implements Disposable {
  /** Undefined until there is an iterator. */
  resumedAt: number | undefined;
  readonly #terminal: Terminal;
  readonly #forecast: Forecast | undefined;
  readonly #isQuiet: boolean;
  readonly #startMs = performance.now();
  readonly #readings: Reading[] = [];
  #loggedAtMs = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(terminal: Terminal, forecast: Forecast | undefined, isQuiet = false) {
    this.#terminal = terminal;
    this.#forecast = forecast;
    this.#isQuiet = isQuiet;
  }

  get elapsedMs(): number {
    return performance.now() - this.#startMs;
  }

  watch(iterator: DatasetIterator<unknown>): void {
    this.resumedAt = iterator.position;
    if (this.#isQuiet) return;
    if (this.resumedAt > 0) this.warn(`Resuming after ${countOf(this.resumedAt, 'element')}.`);
    void this.#forecast?.survey();
    this.#timer = setInterval(() => this.#tick(iterator), TICK_MS).unref();
  }

  warn(message: string): void {
    this.#terminal.note(message);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#terminal.clearStatus();
  }

  [Symbol.dispose](): void {
    this.stop();
  }

  #tick(iterator: DatasetIterator<unknown>): void {
    const [{ position }, { elapsedMs }] = [iterator, this];
    const rate = this.#rate({ atMs: elapsedMs, position });
    const total = this.#forecast?.total(iterator.stats());
    const width = this.#terminal.statusWidth;
    const line = progressLine({ position, rate, total, elapsedMs }, width);
    if (width !== undefined) this.#terminal.showStatus(line);
    else if (elapsedMs - this.#loggedAtMs >= LOG_MS) {
      this.#loggedAtMs = elapsedMs;
      this.#terminal.note(line);
    }
  }

  /** Elements a second. It counts from the first element, since starting says nothing of the pace. */
  #rate(now: Reading): number | undefined {
    const readings = this.#readings;
    if (now.position > (readings.at(-1)?.position ?? this.resumedAt!)) readings.push(now);
    while (readings.length > 2 && now.atMs - readings[1].atMs > WINDOW_MS) readings.shift();
    if (readings.length < 2) return undefined;
    return (1000 * (now.position - readings[0].position)) / (now.atMs - readings[0].atMs);
  }
}
