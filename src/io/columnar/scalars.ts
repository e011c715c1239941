import { constants, isUtf8 } from 'node:buffer';
import { ARRAY_CLASSES, type NumericDType, type TypedArray } from '../../tensor/dtypes.ts';
import { columnOf } from '../../tensor/table/builder.ts';
import {
  raggedColumn,
  scalarColumn,
  utf8Column,
  valueColumn,
  type Column,
} from '../../tensor/table/column.ts';
import { asNumbers, widenHalves } from '../numbers.ts';
import { checkLimit, ensure, within } from './limits.ts';

/** Values that lie end to end. `offsets` ascends from 0, and has an entry more than there are values. */
export interface Strings {
  readonly bytes: Buffer;
  readonly offsets: Int32Array;
}

/** Stands in for a string that is not valid, until the record that holds it is known. */
export const NOT_UTF8 = Object.freeze({});

const MAX_DECIMAL_DIGITS = 1000;

export function numbersIn(bytes: Buffer, dtype: NumericDType, count: number): TypedArray {
  return asNumbers(within(bytes, 0, count * ARRAY_CLASSES[dtype].BYTES_PER_ELEMENT), dtype);
}

/** A byte for each bit, the least significant first. */
export function bitsIn(bytes: Buffer, count: number): Uint8Array {
  const stored = within(bytes, 0, Math.ceil(count / 8));
  const bits = new Uint8Array(count);
  for (let i = 0; i < count; i++) bits[i] = (stored[i >> 3] >> (i & 7)) & 1;
  return bits;
}

export function fixedStrings(bytes: Buffer, width: number, count: number): Strings {
  const stored = within(bytes, 0, width * count);
  return { bytes: stored, offsets: new Int32Array(count + 1).map((_, i) => i * width) };
}

export function eachString<T>({ bytes, offsets }: Strings, convert: (value: Buffer) => T): T[] {
  return Array.from({ length: offsets.length - 1 }, (_, i) =>
    convert(bytes.subarray(offsets[i], offsets[i + 1])),
  );
}

export function binaries({ bytes, offsets }: Strings): Column {
  return raggedColumn('bytes', 'uint8', bytes, offsets);
}

export function texts(strings: Strings): Column {
  const { bytes, offsets } = strings;
  const isWhole =
    bytes.length <= constants.MAX_STRING_LENGTH && isUtf8(bytes) && !splitsCharacter(strings);
  return isWhole ? utf8Column(bytes, offsets) : valueColumn(eachString(strings, textOf));
}

export function textOf(bytes: Buffer): string | typeof NOT_UTF8 {
  checkLimit(bytes.length, constants.MAX_STRING_LENGTH, 'bytes in a string');
  return isUtf8(bytes) ? bytes.toString() : NOT_UTF8;
}

function splitsCharacter({ bytes, offsets }: Strings): boolean {
  for (let i = 0; i < offsets.length && offsets[i] < bytes.length; i++) {
    if ((bytes[offsets[i]] & 0xc0) === 0x80) return true;
  }
  return false;
}

export function halfFloats(bytes: Buffer, count: number): Column {
  const halves = numbersIn(bytes, 'uint16', count) as Uint16Array;
  return scalarColumn('float32', widenHalves(halves));
}

/** Two's complement, with the most significant byte first. */
export function signedInteger(bytes: Buffer): bigint {
  ensure(bytes.length > 0, 'a decimal is empty');
  checkLimit(bytes.length, MAX_DECIMAL_DIGITS, 'bytes in a decimal');
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`));
}

export function decimals(unscaled: Iterable<number | bigint>, scale: number): Column {
  checkLimit(Math.abs(scale), MAX_DECIMAL_DIGITS, 'decimal places');
  return columnOf(Array.from(unscaled, (value) => decimalText(BigInt(value), scale)));
}

function decimalText(unscaled: bigint, scale: number): string {
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
