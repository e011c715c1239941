import { isLineEnd, UNITS, type Block } from './block.ts';

const { CARRIAGE_RETURN, LINE_FEED, QUOTE, SPACE } = UNITS;

/** The field goes on past the block. */
export const INCOMPLETE = -1;
const BROKEN = -2;

const QUOTING_ADVICE =
  'Put the field in quotes and double those inside it, or set quoting: false if quotes are plain text.';
const STRAY_QUOTE = `has a quote but does not start with one. ${QUOTING_ADVICE}`;
const OPEN_QUOTE = `opens a quote that is not closed at the field's end. ${QUOTING_ADVICE}`;

/** After so much plain text, a native search is likely to pay for its call. */
const LONG_RUN = 32;

/** Searches for one unit, and remembers the answer so that no stretch is searched twice. */
class Finder {
  readonly #units: Buffer;
  readonly #unit: number;
  #from = 0;
  #found = -1;

  constructor(units: Buffer, unit: number) {
    this.#units = units;
    this.#unit = unit;
  }

  /** The length of the block if there is none. */
  next(from: number): number {
    if (from < this.#from || from > this.#found) {
      const found = this.#units.indexOf(this.#unit, from);
      this.#from = from;
      this.#found = found === -1 ? this.#units.length : found;
    }
    return this.#found;
  }
}

/** Finds one field after another. What it learns of each is left in its properties. */
export class FieldScanner {
  /** The field's text, inside any quotes. */
  start = 0;
  end = 0;
  hasDoubledQuotes = false;
  /** The line breaks inside quotes since the row began. */
  breaks = 0;
  /** What is wrong with the row's first badly quoted field. */
  fault: string | undefined = undefined;
  faultyField = 0;
  /** How far the search for a missing quote went. */
  reach = 0;
  readonly delimiter: number;
  /** No unit is equal to it when quoting is off. */
  readonly quote: number;
  readonly #units: Buffer;
  readonly #isEnd: boolean;
  /** 1 for each unit that plain text stops at. */
  readonly #stops = new Uint8Array(256);
  readonly #delimiters: Finder;
  readonly #quotes: Finder;
  readonly #feeds: Finder;
  readonly #returns: Finder;

  constructor(block: Block, delimiter: string, isQuoting: boolean) {
    this.#units = block.units;
    this.#isEnd = block.isEnd;
    this.delimiter = delimiter.charCodeAt(0);
    this.quote = isQuoting ? QUOTE : -1;
    this.#stops[this.delimiter] = this.#stops[LINE_FEED] = this.#stops[CARRIAGE_RETURN] = 1;
    if (isQuoting) this.#stops[QUOTE] = 1;
    this.#delimiters = new Finder(block.units, this.delimiter);
    this.#quotes = new Finder(block.units, QUOTE);
    this.#feeds = new Finder(block.units, LINE_FEED);
    this.#returns = new Finder(block.units, CARRIAGE_RETURN);
  }

  beginRow(): void {
    this.breaks = this.reach = 0;
    this.fault = undefined;
  }

  /** Gives the position of the delimiter or line end after the field that starts at `from`. */
  scan(from: number, field: number): number {
    const units = this.#units;
    const stops = this.#stops;
    let at = from;
    while (stops[units[at]] === 0) {
      if (++at - from === LONG_RUN)
        at = Math.min(this.#delimiters.next(at), this.#nextInQuotes(at));
    }
    if (units[at] === this.quote) return this.#scanWithQuote(from, at, field);
    this.start = from;
    this.end = at;
    this.hasDoubledQuotes = false;
    return at;
  }

  /** The next quote or line end. */
  #nextInQuotes(from: number): number {
    return Math.min(this.#quotes.next(from), this.#feeds.next(from), this.#returns.next(from));
  }

  #scanWithQuote(from: number, quoteAt: number, field: number): number {
    const units = this.#units;
    let at = from;
    while (units[at] === SPACE) at++;
    const isQuoted = at === quoteAt;
    const end = isQuoted ? this.#scanQuoted(quoteAt + 1) : BROKEN;
    if (end !== BROKEN) return end;

    if (this.fault === undefined) {
      this.fault = isQuoted ? OPEN_QUOTE : STRAY_QUOTE;
      this.faultyField = field;
    }
    // Taking it for plain text keeps an open quote from swallowing the rows below.
    while (units[at] !== this.delimiter && !isLineEnd(units[at])) at++;
    this.start = from;
    this.end = at;
    this.hasDoubledQuotes = false;
    return at;
  }

  #scanQuoted(start: number): number {
    const units = this.#units;
    let at = start;
    let breaks = 0;
    let hasDoubledQuotes = false;
    for (;;) {
      const from = at;
      let unit = units[at];
      while (unit !== QUOTE && unit > CARRIAGE_RETURN) {
        if (++at - from === LONG_RUN) at = this.#nextInQuotes(at);
        unit = units[at];
      }
      at++;
      if (unit === QUOTE) {
        if (units[at] !== QUOTE) break;
        hasDoubledQuotes = true;
        at++;
      } else if (at === units.length) {
        this.reach = at - 1;
        return this.#isEnd ? BROKEN : INCOMPLETE;
      } else if (unit === LINE_FEED || (unit === CARRIAGE_RETURN && units[at] !== LINE_FEED)) {
        breaks++;
      }
    }
    this.start = start;
    this.end = at - 1;
    while (units[at] === SPACE && this.delimiter !== SPACE) at++;
    if (units[at] !== this.delimiter && !isLineEnd(units[at])) {
      this.reach = Math.max(this.reach, at);
      return BROKEN;
    }
    this.breaks += breaks;
    this.hasDoubledQuotes = hasDoubledQuotes;
    return at;
  }
}
