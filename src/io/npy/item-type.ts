import { MillraceError, show } from '../../errors.ts';
import type { PackedDType } from '../../tensor/dtypes.ts';
import { sizeOf } from '../../tensor/nested.ts';
import { damagedHeader, type Literal } from './literal.ts';

/** How one item of an array is stored: what NumPy calls a dtype. */
export type ItemType = NumberType | StringType | StructType;

export interface NumberType {
  readonly kind: 'number';
  readonly size: number;
  readonly isBigEndian: boolean;
  readonly dtype: PackedDType | 'float16';
}

/** UTF-32 or bytes, both padded with zeros, or raw bytes that are taken whole. */
export interface StringType {
  readonly kind: 'text' | 'bytes' | 'raw';
  readonly size: number;
  readonly isBigEndian: boolean;
}

export interface StructType {
  readonly kind: 'struct';
  readonly size: number;
  readonly fields: readonly StructField[];
}

export interface StructField {
  readonly name: string;
  readonly offset: number;
  readonly type: ItemType;
  readonly shape: readonly number[];
}

/** By NumPy's letter and size. `M` and `m` are datetime64 and timedelta64. */
const DTYPES: Readonly<Record<string, NumberType['dtype'] | undefined>> = {
  b1: 'bool',
  i1: 'int8',
  i2: 'int16',
  i4: 'int32',
  i8: 'int64',
  u1: 'uint8',
  u2: 'uint16',
  u4: 'uint32',
  u8: 'uint64',
  f2: 'float16',
  f4: 'float32',
  f8: 'float64',
  M8: 'int64',
  m8: 'int64',
};

const ADVICE: Readonly<Record<string, string | undefined>> = {
  O: 'It holds pickled Python objects. Save it with a numeric or string dtype.',
  c: 'Save the real and imaginary parts instead: numpy.stack([a.real, a.imag], axis=-1).',
};

/** NumPy's own limit. */
const MAX_RANK = 64;

export function parseItemType(descr: Literal | undefined): ItemType {
  if (Array.isArray(descr)) return parseStruct(descr);
  const match =
    typeof descr === 'string' && /^([<>|=]?)([a-zA-Z])(\d{0,10})(?:\[\w+\])?$/.exec(descr);
  if (!match) throw damagedHeader(`${show(descr)} is not a dtype`);
  const [, order, letter, digits] = match;
  const [size, isBigEndian] = [Number(digits), order === '>'];
  const dtype = DTYPES[letter + digits];
  if (dtype !== undefined) return { kind: 'number', size, isBigEndian, dtype };
  if (size > 0 && letter === 'U') return { kind: 'text', size: 4 * size, isBigEndian };
  if (size > 0 && letter === 'S') return { kind: 'bytes', size, isBigEndian };
  if (size > 0 && letter === 'V') return { kind: 'raw', size, isBigEndian };
  const advice = ADVICE[letter] ?? 'Convert it with astype() before saving.';
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    `the dtype ${show(descr)} is not supported. ${advice}`,
  );
}

/** Each entry is `(name, dtype)` or `(name, dtype, shape)`, and a name may be `(title, name)`. */
function parseStruct(entries: readonly Literal[]): StructType {
  const fields = new Map<string, StructField>();
  let size = 0;
  for (const entry of entries) {
    const [label, descr, dimensions = []] = Array.isArray(entry) ? entry : [];
    const name = Array.isArray(label) ? label[1] : label;
    if (typeof name !== 'string' || fields.has(name)) {
      throw damagedHeader(`${show(entry)} is not a field with a name of its own`);
    }
    const [type, shape] = [parseItemType(descr), parseShape(dimensions)];
    const isPadding = name === '' && type.kind === 'raw';
    if (!isPadding) fields.set(name, { name, offset: size, type, shape });
    size += type.size * sizeOf(shape);
  }
  if (!Number.isSafeInteger(size)) throw damagedHeader('a struct has more than 2^53 bytes');
  return { kind: 'struct', size, fields: [...fields.values()] };
}

export function parseShape(shape: Literal | undefined): number[] {
  if (!Array.isArray(shape) || shape.length > MAX_RANK || !shape.every(isLength)) {
    throw damagedHeader(`${show(shape)} is not a shape`);
  }
  if (Number.isSafeInteger(sizeOf(shape.filter((length) => length > 0)))) return shape;
  throw new MillraceError('ERR_LIMIT', `the shape ${show(shape)} has more than 2^53 entries.`);
}

const isLength = (length: Literal): length is number => typeof length === 'number';
