import { MillraceError } from '../../errors.ts';
import { BLOCK, CHECKSUM, NAME, PREFIX, SIZE, type Range } from './blocks.ts';

// The `tar` package's parsers do not serve here: they replace bytes that are not UTF-8, and pass
// over a PAX record that is malformed or has a line break in it.

export interface Header {
  readonly type: string;
  readonly name: Buffer;
  readonly size: number;
}

/** What PAX and GNU headers say of the member after them. */
export interface Overrides {
  name?: Buffer;
  size?: number;
}

const TYPE_AT = 156;
const MAGIC_AT = 257;
/** "usta", which the POSIX and GNU magics share. */
const MAGIC_START = 0x75_73_74_61;
const [SPACE, NEWLINE, EQUALS, ZERO] = Buffer.from(' \n=0');
const SLASH = Buffer.from('/');

/** The header in the block at `at`, or undefined if that is not an intact one. */
export function parseHeader(bytes: Buffer, at: number): Header | undefined {
  const size = numberIn(bytes, at, SIZE);
  if (!Number.isSafeInteger(size) || !hasChecksum(bytes, at)) return undefined;
  const name = textIn(bytes, at, NAME);
  // GNU's magic goes on with a space, and its headers use the prefix for other things.
  const hasPrefix =
    hasMagic(bytes, at) && bytes[at + MAGIC_AT + 5] === 0 && bytes[at + PREFIX.start] !== 0;
  return {
    type: String.fromCharCode(bytes[at + TYPE_AT]),
    name: hasPrefix ? Buffer.concat([textIn(bytes, at, PREFIX), SLASH, name]) : name,
    size,
  };
}

export function hasMagic(bytes: Buffer, at: number): boolean {
  return bytes.readUInt32BE(at + MAGIC_AT) === MAGIC_START;
}

/** The sum counts its own field as spaces. Some old programs added the bytes as signed. */
function hasChecksum(bytes: Buffer, at: number): boolean {
  const stored = numberIn(bytes, at, CHECKSUM);
  let sum = 0;
  for (let i = at; i < at + BLOCK; i++) sum += bytes[i];
  for (let i = at + CHECKSUM.start; i < at + CHECKSUM.end; i++) sum += SPACE - bytes[i];
  if (stored === sum) return true;
  const negatives = bytes.subarray(at, at + BLOCK).filter((byte) => byte > 127).length;
  return stored === sum - 256 * negatives;
}

function textIn(bytes: Buffer, at: number, { start, end }: Range): Buffer {
  let stop = at + start;
  while (stop < at + end && bytes[stop] !== 0) stop++;
  return bytes.subarray(at + start, stop);
}

/** Octal digits between spaces, or base 256 after the byte 0x80. Anything else is NaN. */
function numberIn(bytes: Buffer, at: number, { start, end }: Range): number {
  let value = 0;
  if (bytes[at + start] === 0x80) {
    for (let i = at + start + 1; i < at + end; i++) value = value * 256 + bytes[i];
    return value;
  }
  for (let i = at + start; i < at + end && bytes[i] !== 0; i++) {
    if (bytes[i] === SPACE) continue;
    const digit = bytes[i] - ZERO;
    value = digit >= 0 && digit < 8 ? value * 8 + digit : NaN;
  }
  return value;
}

/** The name that is the content of a GNU header of type `L`. */
export function parseLongName(body: Buffer): Overrides {
  return { name: textIn(body, 0, { start: 0, end: body.length }) };
}

/** Each record is `LENGTH key=value\n`, where the length counts all of that. */
export function parsePax(body: Buffer): Overrides {
  const overrides: Overrides = {};
  for (let at = 0; at < body.length && body[at] !== 0;) {
    const space = body.indexOf(SPACE, at);
    const equals = body.indexOf(EQUALS, space);
    const end = at + decimal(body.subarray(at, Math.max(at, space)));
    if (equals === -1 || equals >= end || body[end - 1] !== NEWLINE) throw damagedPax();
    const key = body.toString('latin1', space + 1, equals);
    const value = body.subarray(equals + 1, end - 1);
    if (key.startsWith('GNU.sparse.')) throw sparseFile();
    // An empty value leaves the matter to the member's own header.
    if (key === 'path' && value.length > 0) overrides.name = value;
    if (key === 'size' && value.length > 0) overrides.size = decimal(value);
    at = end;
  }
  return overrides;
}

function decimal(digits: Buffer): number {
  const text = digits.toString('latin1');
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw damagedPax();
}

function damagedPax(): MillraceError {
  return new MillraceError('ERR_DATA_LOSS', 'a PAX header in the archive is damaged.');
}

export function sparseFile(): MillraceError {
  return new MillraceError(
    'ERR_UNSUPPORTED',
    'the archive holds a sparse file. Make it again without --sparse.',
  );
}
