import { whenReady, type Awaitable } from '../../awaitable.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import type { Mark } from '../../graph/mark.ts';
import type { Cursor, CursorContext, Input, Order } from '../../graph/operator.ts';
import type { Picks } from '../../graph/picks.ts';
import { isRow, valueOf } from '../../tensor/table/row.ts';
import type { Sharing } from '../reading/block-queue.ts';
import { checksumsOf, checkUnchanged, readCatalog, type Catalog, type Indexes } from './catalog.ts';
import { fetchElements, type Fetched } from './fetch.ts';

/** Null until the files have been opened. */
export type Checksums = readonly number[] | null;

/** Consecutive elements. Another host's are undefined. */
type Window = readonly (Fetched | undefined)[];

/** Windows start short, so that a brief look reads little. In long ones, records share reads. */
const FIRST_WINDOW = 64;
const GROWTH = 4;
const LONGEST_WINDOW = 64 * 1024;
/** Other hosts' elements take a place in a window too, however many hosts there are. */
const WIDEST_WINDOW = 1024 * 1024;

/** A reader's records in the order that its context gives, fetched one window ahead. */
export class RandomCursor implements Cursor<Checksums> {
  readonly #context: CursorContext;
  readonly #order: Order;
  readonly #sharing: Sharing;
  readonly #indexes: Indexes;
  readonly #heads: Input;
  readonly #start: Mark;
  #checksums: Checksums;
  #catalog: Catalog | undefined;
  #window: Window = [];
  #handed = 0;
  #ahead: Promise<Window> | undefined;
  #windowLength = FIRST_WINDOW;
  #rowBytes = 1;

  constructor(context: CursorContext, sharing: Sharing, indexes: Indexes, saved: Checksums = null) {
    this.#context = context;
    this.#order = context.order!;
    this.#sharing = sharing;
    this.#indexes = indexes;
    this.#checksums = saved;
    this.#heads = context.openInput();
    this.#start = this.#heads.mark();
  }

  length(): Awaitable<number> {
    return whenReady(this.#catalog ?? this.#readCatalog(), ({ length }) => length);
  }

  pull(limit: number): Awaitable<Chunk> {
    if (!this.hasReady()) return this.#advance().then(() => this.pull(limit));
    const taken = this.#window.slice(this.#handed, this.#handed + limit);
    this.#handed += taken.length;
    return taken.length === 0 ? END : taken.map((each, offset) => this.#toElement(each, offset));
  }

  async skip(wanted: number, picks: Picks | undefined): Promise<number> {
    if (this.#ahead !== undefined || this.readyCount() > 0) return 0;
    await this.length();
    const { position } = this.#context;
    const count = Math.max(0, Math.min(wanted, this.#order.length - position));
    const offsets = picks?.within(count) ?? [];
    const found = await this.#fetch(offsets.map((offset) => position + offset));
    const elements = found.map((each, i) => this.#toElement(each, offsets[i]));
    return picks?.pass(count, elements) ?? count;
  }

  hasReady(): boolean {
    const isAtEnd = this.#catalog !== undefined && this.#context.position >= this.#order.length;
    return this.readyCount() > 0 || isAtEnd;
  }

  readyCount(): number {
    return this.#window.length - this.#handed;
  }

  state(): () => Checksums {
    return () => this.#checksums;
  }

  inputMark(): Mark {
    return this.#start;
  }

  close(): Awaitable<void> {
    return this.#sharing.channel.close();
  }

  async #readCatalog(): Promise<Catalog> {
    try {
      const catalog = await readCatalog(this.#heads, this.#sharing, this.#indexes);
      if (this.#checksums !== null) checkUnchanged(catalog, this.#checksums);
      let bytes = 0;
      for (const { path, stamp } of catalog.files) {
        this.#context.noteFile(path, stamp?.version ?? '');
        bytes += stamp?.size ?? 0;
      }
      this.#rowBytes = Math.max(1, bytes / Math.max(1, catalog.length));
      this.#checksums ??= checksumsOf(catalog);
      return (this.#catalog = catalog);
    } catch (error) {
      throw this.#context.fail(error).error;
    }
  }

  async #advance(): Promise<void> {
    await this.length();
    const { position } = this.#context;
    this.#window = await (this.#ahead ?? this.#fetchWindow(position));
    this.#handed = 0;
    const row = this.#window.find(isRow);
    this.#rowBytes = Math.max(this.#rowBytes, row?.table.rowBytes ?? 0);
    this.#ahead = this.#fetchWindow(position + this.#window.length);
    // The consumer may stop before it comes to that window.
    this.#ahead.catch(() => undefined);
  }

  async #fetchWindow(start: number): Promise<Window> {
    const { needs } = this.#context;
    const affordable = Math.ceil(this.#sharing.channel.budget / 2 / this.#rowBytes);
    const most = Math.min(this.#windowLength, affordable);
    this.#windowLength = Math.min(LONGEST_WINDOW, this.#windowLength * GROWTH);
    const positions: number[] = [];
    let end = start;
    const furthest = Math.min(this.#order.length, start + WIDEST_WINDOW);
    for (; end < furthest && positions.length < most; end++) {
      if (needs?.(end) ?? true) positions.push(end);
    }
    const found = await this.#fetch(positions);
    const window = new Array<Fetched | undefined>(end - start).fill(undefined);
    positions.forEach((position, i) => (window[position - start] = found[i]));
    return window;
  }

  #fetch(positions: readonly number[]): Promise<Fetched[]> {
    const numbers = positions.map((position) => this.#order.at(position));
    return fetchElements(this.#catalog!, this.#sharing.channel, numbers);
  }

  #toElement(fetched: Fetched | undefined, offset: number): unknown {
    const context = this.#context;
    if (isRow(fetched)) return context.mayGiveRows ? fetched : valueOf(fetched);
    return fetched && context.fail(fetched, this.#order.at(context.position + offset));
  }
}
