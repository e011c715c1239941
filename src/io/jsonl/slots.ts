import { Memory } from '../../tensor/copy.ts';
import { viewOf } from '../../tensor/dtypes.ts';
import { markLoose } from '../../tensor/loose.ts';
import { raggedColumn, scalarColumn, utf8Column, type Column } from '../../tensor/table/column.ts';
import { unescapeInto } from './escapes.ts';

// Every line ends in a line feed, which is in no value, so these loops need no other bound.

/** The line is not as its template has it, or holds something that is left to `JSON.parse`. */
export const NO_MATCH = -1;

/** Gathers the values at one place in a template, from line after line. */
export interface Slot {
  /** Takes the value that starts at `at`, and gives its end. */
  read(at: number): number;
  /** Undefined if a value turns out not to be valid. */
  finish(): Column | undefined;
}

const [SPACE, QUOTE, COMMA, MINUS, POINT, ZERO, NINE] = Buffer.from(' ",-.09');
const [BACKSLASH, OPEN_LIST, CLOSE_LIST, PLUS, LOWER_E, LOWER_T] = Buffer.from('\\[]+et');
const LOWER_CASE_BIT = 0x20;

/** So many digits are exact in a double, as is their power of ten, so one division rounds correctly. */
const EXACT_DIGITS = 15;
const POWERS = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, n) => Number(`1e${n}`));

export class NumberSlot implements Slot {
  count = 0;
  readonly #bytes: Buffer;
  #values = new Float64Array(512);

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  read(start: number): number {
    const bytes = this.#bytes;
    const first = bytes[start] === MINUS ? start + 1 : start;
    let at = first;
    let value = 0;
    for (let byte; (byte = bytes[at]) >= ZERO && byte <= NINE; at++)
      value = value * 10 + (byte - ZERO);
    const whole = at - first;
    if (whole === 0 || (whole > 1 && bytes[first] === ZERO)) return NO_MATCH;
    let scale = 0;
    if (bytes[at] === POINT) {
      for (let byte; (byte = bytes[++at]) >= ZERO && byte <= NINE; scale++)
        value = value * 10 + (byte - ZERO);
      if (scale === 0) return NO_MATCH;
    }
    if ((bytes[at] | LOWER_CASE_BIT) === LOWER_E)
      return this.#readLong(start, this.#endOfExponent(at));
    if (whole + scale > EXACT_DIGITS) {
      return scale === 0 && value > Number.MAX_SAFE_INTEGER ? NO_MATCH : this.#readLong(start, at);
    }
    this.#add((first === start ? value : -value) / POWERS[scale]);
    return at;
  }

  get values(): Float64Array {
    return this.#values.subarray(0, this.count);
  }

  finish(): Column {
    return scalarColumn('float64', this.values);
  }

  #endOfExponent(letter: number): number {
    const bytes = this.#bytes;
    let at = bytes[letter + 1] === PLUS || bytes[letter + 1] === MINUS ? letter + 2 : letter + 1;
    while (bytes[at] >= ZERO && bytes[at] <= NINE) at++;
    return at;
  }

  #readLong(start: number, end: number): number {
    const value = Number(this.#bytes.toString('latin1', start, end));
    this.#add(value);
    return Number.isNaN(value) ? NO_MATCH : end;
  }

  #add(value: number): void {
    if (this.count === this.#values.length) {
      const larger = new Float64Array(4 * this.count);
      larger.set(this.#values);
      this.#values = larger;
    }
    this.#values[this.count++] = value;
  }
}

/** Takes arrays of numbers. */
export class ListSlot implements Slot {
  readonly #bytes: Buffer;
  readonly #items: NumberSlot;
  readonly #cuts = [0];

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.#items = new NumberSlot(bytes);
  }

  read(start: number): number {
    const bytes = this.#bytes;
    if (bytes[start] !== OPEN_LIST) return NO_MATCH;
    let at = bytes[start + 1] === CLOSE_LIST ? start + 1 : start;
    while (at === start || bytes[at] === COMMA) {
      at = this.#items.read(bytes[at + 1] === SPACE ? at + 2 : at + 1);
      if (at === NO_MATCH) return NO_MATCH;
    }
    this.#cuts.push(this.#items.count);
    return bytes[at] === CLOSE_LIST ? at + 1 : NO_MATCH;
  }

  finish(): Column {
    return raggedColumn('list', 'float64', this.#items.values, new Int32Array(this.#cuts));
  }
}

const [TRUE, FALSE] = [Buffer.from('true'), Buffer.from('false')];

/** Gives the end of `literal`, if that is what lies at `at`. */
export function match(bytes: Buffer, at: number, literal: Buffer): number {
  for (let i = 0; i < literal.length; i++) if (bytes[at + i] !== literal[i]) return NO_MATCH;
  return at + literal.length;
}

export class BooleanSlot implements Slot {
  readonly #bytes: Buffer;
  readonly #values: number[] = [];

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  read(at: number): number {
    const isTrue = this.#bytes[at] === LOWER_T;
    this.#values.push(isTrue ? 1 : 0);
    return match(this.#bytes, at, isTrue ? TRUE : FALSE);
  }

  finish(): Column {
    return scalarColumn('bool', new Uint8Array(this.#values));
  }
}

/** Whether any of a word's four bytes is a quote, a backslash or a control character. */
function endsPlainText(word: number): boolean {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  const borrows = (quotes - 0x01010101) | (backslashes - 0x01010101) | (word - 0x20202020);
  return (borrows & ~word & 0x80808080) !== 0;
}

export class StringSlot implements Slot {
  readonly #bytes: Buffer;
  readonly #view: DataView;
  /** The start and end of each string. The start is negated if it has escapes. */
  readonly #bounds: number[] = [];
  #size = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.#view = viewOf(bytes);
  }

  read(opening: number): number {
    const bytes = this.#bytes;
    const view = this.#view;
    if (bytes[opening] !== QUOTE) return NO_MATCH;
    let hasEscapes = false;
    let at = opening + 1;
    for (const lastWord = bytes.length - 4; ; at += 2) {
      while (at <= lastWord && !endsPlainText(view.getInt32(at, true))) at += 4;
      let byte = bytes[at];
      while (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) byte = bytes[++at];
      if (byte === QUOTE) break;
      if (byte < SPACE || bytes[at + 1] < SPACE) return NO_MATCH;
      hasEscapes = true;
    }
    this.#bounds.push(hasEscapes ? -opening - 1 : opening + 1, at);
    this.#size += at - opening - 1;
    return at + 1;
  }

  finish(): Column | undefined {
    const bounds = this.#bounds;
    const utf8 = markLoose(Buffer.allocUnsafeSlow(this.#size));
    const [source, target] = [new Memory(this.#bytes), new Memory(utf8)];
    const cuts = new Int32Array(bounds.length / 2 + 1);
    for (let i = 0, to = 0; i < bounds.length; i += 2) {
      const start = bounds[i];
      const end = bounds[i + 1];
      if (start < 0) to = unescapeInto(utf8, to, this.#bytes, -start, end);
      else {
        target.copy(to, source, start, end);
        to += end - start;
      }
      if (to === NO_MATCH) return undefined;
      cuts[i / 2 + 1] = to;
    }
    return utf8Column(utf8, cuts);
  }
}
