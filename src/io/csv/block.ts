import { isAscii } from 'node:buffer';
import { codeUnitsOf, createDecoder } from '../lines/encoding.ts';

/** Modules copy these into their own constants: V8 folds those, but reads an import at every use. */
export const UNITS = {
  LINE_FEED: 0x0a,
  CARRIAGE_RETURN: 0x0d,
  SPACE: 0x20,
  QUOTE: 0x22,
} as const;

const { CARRIAGE_RETURN, LINE_FEED } = UNITS;
const NOT_ASCII = 0x80;

/** A byte for each code unit, which is all that finding fields needs: their marks are ASCII. */
export function unitsOf(bytes: Buffer, encoding: string): Buffer {
  if (codeUnitsOf(encoding).bytes === 1) return bytes;
  const low = encoding === 'utf-16le' ? 0 : 1;
  const units = Buffer.alloc(Math.ceil(bytes.length / 2), NOT_ASCII);
  for (let at = 0; at + 1 < bytes.length; at += 2) {
    if (bytes[at + 1 - low] === 0) units[at >> 1] = bytes[at + low];
  }
  return units;
}

export function isLineEnd(unit: number): boolean {
  return unit === LINE_FEED || unit === CARRIAGE_RETURN;
}

/** The whole lines of a window on a file. Positions in it count code units. */
export class Block {
  /** It is empty or finishes with a line end, so a loop that stops at one needs no other bound. */
  readonly units: Buffer;
  readonly unitBytes: number;
  readonly bytes: Buffer;
  readonly encoding: string;
  readonly isEnd: boolean;
  #decode: ((bytes: Buffer) => string) | undefined;

  constructor(bytes: Buffer, encoding: string, isEnd: boolean) {
    this.bytes = bytes;
    this.encoding = encoding;
    this.isEnd = isEnd;
    this.unitBytes = codeUnitsOf(encoding).bytes;
    const units = unitsOf(bytes, encoding);
    if (isEnd) {
      const isEnded = units.length === 0 || isLineEnd(units[units.length - 1]);
      this.units = isEnded ? units : Buffer.concat([units, Buffer.of(LINE_FEED)]);
    } else {
      let end = Math.floor(bytes.length / this.unitBytes);
      // A line feed may follow.
      if (units[end - 1] === CARRIAGE_RETURN) end--;
      while (end > 0 && !isLineEnd(units[end - 1])) end--;
      this.units = units.subarray(0, end);
    }
  }

  /** The number of the file's bytes before a position. */
  offsetOf(at: number): number {
    return Math.min(at * this.unitBytes, this.bytes.length);
  }

  endOfLine(from: number): number {
    let at = from;
    while (!isLineEnd(this.units[at])) at++;
    return at;
  }

  /** Where the next line starts, given where this one ends. */
  after(lineEnd: number): number {
    const { units } = this;
    const next = lineEnd + 1;
    const isPair =
      units[lineEnd] === CARRIAGE_RETURN && next < units.length && units[next] === LINE_FEED;
    return isPair ? next + 1 : next;
  }

  /** Undefined if the bytes are not valid in the encoding. */
  decode(start: number, end: number): string | undefined {
    this.#decode ??= createDecoder(this.encoding);
    try {
      return this.#decode(this.bytes.subarray(this.offsetOf(start), this.offsetOf(end)));
    } catch {
      return undefined;
    }
  }

  /** All the text up to `end`, if it is valid and its positions are those of the units. */
  alignedText(end: number): string | undefined {
    if (this.encoding === 'utf-8') {
      const bytes = this.bytes.subarray(0, end);
      return isAscii(bytes) ? bytes.toString('latin1') : undefined;
    }
    const text = this.decode(0, end);
    return text?.length === this.offsetOf(end) / this.unitBytes ? text : undefined;
  }
}

export function invalidText(subject: string, encoding: string): string {
  return (
    `${subject} is not valid ${encoding}. Set the encoding option to the file's encoding, ` +
    "such as 'windows-1252' or 'utf-16le'."
  );
}
