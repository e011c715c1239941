/**
 * What a thread has decoded lately. The oldest entries go when the weights add up to more than the
 * capacity, but never the newest. All go after `idleMs` without use.
 */
export class Recent<Value> {
  readonly #entries = new Map<string, { value: Value; weight: number }>();
  readonly #capacity: number;
  readonly #idleMs: number | undefined;
  #weight = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(capacity: number, idleMs?: number) {
    this.#capacity = capacity;
    this.#idleMs = idleMs;
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    if (entry !== undefined) this.set(key, entry.value, entry.weight);
    return entry?.value;
  }

  set(key: string, value: Value, weight = 1): Value {
    this.delete(key);
    this.#entries.set(key, { value, weight });
    this.#weight += weight;
    for (const oldest of this.#entries.keys()) {
      if (this.#weight <= this.#capacity || oldest === key) break;
      this.delete(oldest);
    }
    if (this.#idleMs !== undefined) {
      this.#timer ??= setTimeout(() => this.#clear(), this.#idleMs).unref();
      this.#timer.refresh();
    }
    return value;
  }

  delete(key: string): void {
    this.#weight -= this.#entries.get(key)?.weight ?? 0;
    this.#entries.delete(key);
  }

  #clear(): void {
    this.#entries.clear();
    this.#weight = 0;
  }
}
