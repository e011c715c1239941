interface Window {
  readonly start: number;
  readonly end: number;
  /** How far it goes beyond what was asked for. */
  readonly slack: number;
  readonly bytes: Promise<Buffer>;
}

const LEAST_SLACK = 32 * 1024;
const MOST_SLACK = 2 * 1024 * 1024;
const KEPT_WINDOWS = 64;
const KEPT_BYTES = 16 * 1024 * 1024;

/**
 * Turns a format's small reads into few requests. Each request fetches more than was asked for, and
 * twice as much more if it goes on from an earlier one, as the pages of a column do.
 */
export class Windows {
  readonly #size: number;
  readonly #fetch: (start: number, end: number) => Promise<Buffer>;
  /** The latest first. */
  #kept: Window[] = [];

  constructor(size: number, fetch: (start: number, end: number) => Promise<Buffer>) {
    this.#size = size;
    this.#fetch = fetch;
  }

  /** The start of the file, which is at hand or on its way. */
  offer(end: number, bytes: Promise<Buffer>): void {
    this.#keep({ start: 0, end, slack: 0, bytes });
  }

  async read(start: number, length: number): Promise<Buffer> {
    if (length === 0) return Buffer.alloc(0);
    const end = start + length;
    const window =
      this.#kept.find((kept) => kept.start <= start && end <= kept.end) ?? this.#open(start, end);
    return (await window.bytes).subarray(start - window.start, end - window.start);
  }

  #open(start: number, wanted: number): Window {
    const before = this.#kept.find((kept) => kept.start <= start && start <= kept.end);
    const slack = Math.min(MOST_SLACK, Math.max(LEAST_SLACK, 2 * (before?.slack ?? 0)));
    const end = Math.min(this.#size, wanted + slack);
    const fresh = this.#fetch(before?.end ?? start, end);
    if (before === undefined) return this.#keep({ start, end, slack, bytes: fresh });
    const bytes = Promise.all([before.bytes, fresh]).then(([old, rest]) =>
      Buffer.concat([old.subarray(start - before.start), rest]),
    );
    this.#kept = this.#kept.filter((kept) => kept !== before);
    return this.#keep({ start, end, slack, bytes });
  }

  #keep(window: Window): Window {
    let total = 0;
    const earlier = this.#kept.filter(({ start, end }) => (total += end - start) <= KEPT_BYTES);
    this.#kept = [window, ...earlier.slice(0, KEPT_WINDOWS)];
    return window;
  }
}
