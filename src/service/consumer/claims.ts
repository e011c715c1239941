import { setTimeout as sleep } from 'node:timers/promises';
import { MillraceError, show } from '../../errors.ts';
import type { Connection } from '../broker/broker.ts';
import { Ledger, type LedgerTerms } from '../broker/ledger.ts';
import type { Companion } from './link.ts';
import type { Claimed, Supply } from './supply.ts';
import { Trouble } from './trouble.ts';

/** While it waits for the others, and otherwise. */
const SOON_MS = 25;
const LATER_MS = 250;

/** The first bit is the highest of the first byte, as in the broker. */
const maskOf = (split: number): number => 0x80 >> (split % 8);
const byteOf = (split: number): number => Math.floor(split / 8);

function withBit(bitmap: Buffer, split: number): Buffer {
  const byte = byteOf(split);
  const grown = byte < bitmap.length ? bitmap : Buffer.concat([bitmap], 2 * byte + 1);
  grown[byte] |= maskOf(split);
  return grown;
}

/** Each split goes to the consumer that asks first. */
export class Claims implements Supply, Companion {
  readonly trouble = new Trouble();
  readonly #terms: LedgerTerms;
  readonly #timeoutMs: number;
  readonly #onChange: () => void;
  readonly #ledger: Ledger;
  #taken: Buffer;
  #owed: number[];
  #wanted = 0;
  #areAllClaimed: boolean;
  #hasRegistered = false;
  #hurry = new AbortController();

  constructor(terms: LedgerTerms, timeoutMs: number, onChange: () => void, saved?: Claimed) {
    this.#terms = terms;
    this.#timeoutMs = timeoutMs;
    this.#onChange = onChange;
    this.#ledger = new Ledger(terms);
    this.#taken = Buffer.from(saved?.taken ?? []);
    this.#owed = [...(saved?.owed ?? [])];
    this.#areAllClaimed = saved?.areAllClaimed ?? false;
  }

  get isExhausted(): boolean {
    return this.#hasRegistered && this.#areAllClaimed && this.#owed.length === 0;
  }

  take(wanted: number): number[] {
    const splits = this.#owed.splice(0, wanted);
    for (const split of splits) this.#taken = withBit(this.#taken, split);
    const hadEnough = this.#wanted === 0;
    // Splits that come free after all are for the consumer that went back to an earlier checkpoint.
    this.#wanted = this.#areAllClaimed ? 0 : wanted - splits.length;
    if (hadEnough && this.#wanted > 0) this.#hurry.abort();
    return splits;
  }

  save(): Claimed {
    return {
      taken: Buffer.from(this.#taken),
      owed: [...this.#owed],
      areAllClaimed: this.#areAllClaimed,
    };
  }

  async attend(connection: Connection, signal: AbortSignal): Promise<void> {
    const hurry = (): void => this.#hurry.abort();
    signal.addEventListener('abort', hurry);
    await this.#register(connection);
    while (!signal.aborted) {
      this.#hurry = new AbortController();
      const delay = await this.#claim(connection, signal);
      const timing = { signal: this.#hurry.signal, ref: false };
      await sleep(delay, undefined, timing).catch(() => undefined);
    }
  }

  leave(connection: Connection, hasFinished: boolean): Promise<void> {
    return this.#ledger.leave(connection, hasFinished);
  }

  /** Each consumer owns the split of its own number, so that it has work before the others come. */
  async #register(connection: Connection): Promise<void> {
    const { index, splits } = this.#terms;
    const known = [index, ...this.#owed].reduce(withBit, Buffer.from(this.#taken));
    const claims = await this.#ledger.register(connection, known);
    if (claims === 'replaced') throw this.#replaced();
    if (claims === 'conflict') throw this.#conflict();
    this.#hasRegistered = true;
    this.#owed = [];
    for (let split = 0; split < Math.min(splits, 8 * claims.length); split++) {
      const untaken = claims[byteOf(split)] & ~this.#taken[byteOf(split)];
      if (untaken & maskOf(split)) this.#owed.push(split);
    }
    this.#onChange();
  }

  /** Gives the time until it is worth asking again. */
  async #claim(connection: Connection, signal: AbortSignal): Promise<number> {
    const answer = await this.#ledger.claim(connection, this.#wanted);
    // The next session's registration finds what was claimed here.
    if (signal.aborted) return 0;
    if (answer.kind === 'replaced') throw this.#replaced();
    if (answer.kind === 'unknown') return this.#register(connection).then(() => 0);
    if (answer.kind === 'waiting') {
      const isHeldUp = answer.absent.length > 0 && this.#wanted > 0;
      if (isHeldUp) this.trouble.observe(this.#absence(answer.absent), this.#timeoutMs);
      else this.trouble.clear();
      return this.#areAllClaimed ? LATER_MS : SOON_MS;
    }
    this.trouble.clear();
    this.#owed.push(...answer.splits);
    this.#areAllClaimed ||= answer.isExhausted;
    if (this.#areAllClaimed) this.#wanted = 0;
    this.#onChange();
    return this.#wanted > 0 ? 0 : LATER_MS;
  }

  get #self(): string {
    return `consumer ${this.#terms.index} of the job ${show(this.#terms.job)}`;
  }

  #replaced(): MillraceError {
    const message = `Another iterator has become ${this.#self}. Give each consumer its own index.`;
    return new MillraceError('ERR_INVALID_ARGUMENT', message);
  }

  #conflict(): MillraceError {
    return new MillraceError(
      'ERR_CHECKPOINT_MISMATCH',
      `Cannot go on as ${this.#self}: another consumer has some of its splits. ` +
        'Restore all consumers from checkpoints of the same run.',
    );
  }

  #absence(absent: readonly number[]): MillraceError {
    return new MillraceError(
      'ERR_TIMEOUT',
      `Consumer ${absent.join(', ')} has not joined the job ${show(this.#terms.job)} in ` +
        `${this.#timeoutMs / 1000} s. Dynamic sharding needs all ${this.#terms.count} to say which ` +
        'splits they have. Start each in this epoch, from its checkpoint if it has one, even a final one.',
    );
  }
}
