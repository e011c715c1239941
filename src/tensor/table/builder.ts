import {
  ARRAY_CLASSES,
  dtypeOfArray,
  isPacked,
  type PackedDType,
  type TypedArray,
} from '../dtypes.ts';
import { isPlainArray, type Fields } from '../structure.ts';
import { isTensor } from '../tensor.ts';
import {
  joinedColumn,
  raggedColumn,
  recordColumn,
  scalarColumn,
  valueColumn,
  type Column,
  type RaggedColumn,
} from './column.ts';

/** Makes a column of values that are all of one form. It copies each as it is added. */
export interface ColumnBuilder {
  fits(value: unknown): boolean;
  /** Takes a value that fits, and gives about how many bytes that took. */
  add(value: unknown): number;
  finish(): Column;
}

/** For a larger value, an object of its own costs little. */
const LARGEST_VECTOR_BYTES = 4096;
/** One character beyond Latin-1 widens a whole joined text, so long strings stay apart. */
const LONGEST_JOINED_STRING = 64;
const MAX_DEPTH = 8;

/** The most compact column for any values. */
export function columnOf(values: readonly unknown[], depth = 0): Column {
  const [first] = values;
  if (isPlainObject(first) && depth < MAX_DEPTH) {
    const names = Object.keys(first);
    if (!values.every((value) => hasFields(value, names))) return valueColumn(values);
    const fieldOf = (name: string): unknown[] => values.map((value) => value[name]);
    const fields = names.map((name) => columnOf(fieldOf(name), depth + 1));
    return recordColumn(values.length, names, fields);
  }
  const builder = leafBuilder(first);
  if (!builder || !values.every((value) => builder.fits(value))) return valueColumn(values);
  for (const value of values) builder.add(value);
  return builder.finish();
}

/** A builder for values like this one, if they have a compact form. */
export function builderFor(value: unknown, depth = 0): ColumnBuilder | undefined {
  if (!isPlainObject(value)) return leafBuilder(value);
  if (depth === MAX_DEPTH) return undefined;
  const fields = Object.values(value).map((part) => builderFor(part, depth + 1));
  if (fields.includes(undefined)) return undefined;
  return new RecordBuilder(Object.keys(value), fields as ColumnBuilder[]);
}

function leafBuilder(value: unknown): ColumnBuilder | undefined {
  switch (typeof value) {
    case 'number':
      return new ScalarBuilder('float64', (other) => typeof other === 'number');
    case 'boolean':
      return new ScalarBuilder('bool', (other) => typeof other === 'boolean');
    case 'bigint':
      return new ScalarBuilder('int64', isInt64);
    case 'string':
      return new TextBuilder();
    default:
      return vectorBuilder(value);
  }
}

function vectorBuilder(value: unknown): ColumnBuilder | undefined {
  if (Array.isArray(value)) return new VectorBuilder('list', 'float64');
  if (isTensor(value)) {
    const { dtype } = value;
    return isPacked(dtype) && dtype !== 'bool' ? new VectorBuilder('tensor', dtype) : undefined;
  }
  const dtype = dtypeOfArray(value);
  return dtype && new VectorBuilder(dtype === 'uint8' ? 'bytes' : 'typed', dtype);
}

const isInt64 = (value: unknown): boolean =>
  typeof value === 'bigint' && BigInt.asIntN(64, value) === value;

const isPlainObject = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** Their order counts, since a row has to give back the same record. */
function hasFields(value: unknown, names: readonly string[]): value is Fields {
  if (!isPlainObject(value)) return false;
  let count = 0;
  for (const name in value) if (name !== names[count++]) return false;
  return count === names.length;
}

class ScalarBuilder implements ColumnBuilder {
  readonly fits: (value: unknown) => boolean;
  readonly #dtype: PackedDType;
  readonly #values: unknown[] = [];

  constructor(dtype: PackedDType, fits: (value: unknown) => boolean) {
    this.#dtype = dtype;
    this.fits = fits;
  }

  add(value: unknown): number {
    this.#values.push(value);
    return 8;
  }

  finish(): Column {
    const data = new ARRAY_CLASSES[this.#dtype](this.#values.length);
    data.set(this.#values as never[]);
    return scalarColumn(this.#dtype, data);
  }
}

class TextBuilder implements ColumnBuilder {
  readonly #strings: string[] = [];
  #characters = 0;

  fits(value: unknown): boolean {
    return typeof value === 'string';
  }

  add(value: string): number {
    this.#strings.push(value);
    this.#characters += value.length;
    return value.length;
  }

  finish(): Column {
    const strings = this.#strings;
    const areShort = this.#characters <= strings.length * LONGEST_JOINED_STRING;
    return areShort ? joinedColumn(strings) : valueColumn(strings);
  }
}

class VectorBuilder implements ColumnBuilder {
  readonly #form: RaggedColumn['form'];
  readonly #dtype: RaggedColumn['dtype'];
  readonly #offsets = [0];
  #data: TypedArray;
  #used = 0;

  constructor(form: RaggedColumn['form'], dtype: RaggedColumn['dtype']) {
    this.#form = form;
    this.#dtype = dtype;
    this.#data = new ARRAY_CLASSES[dtype](0);
  }

  fits(value: unknown): boolean {
    if (this.#form === 'list') return Array.isArray(value) && isListOfNumbers(value);
    if (this.#form !== 'tensor') return this.#isSmallVector(value);
    if (!isTensor(value) || value.dtype !== this.#dtype) return false;
    return value.shape.length === 1 && this.#isSmallVector(value.data);
  }

  add(value: unknown): number {
    const vector = (this.#form === 'tensor' ? (value as Fields).data : value) as ArrayLike<never>;
    const end = this.#used + vector.length;
    if (end > this.#data.length) {
      const grown = new ARRAY_CLASSES[this.#dtype](Math.max(end * 2, 4096));
      grown.set(this.#data as never);
      this.#data = grown;
    }
    this.#data.set(vector, this.#used);
    this.#offsets.push((this.#used = end));
    return vector.length * this.#data.BYTES_PER_ELEMENT;
  }

  finish(): Column {
    const data = this.#data.subarray(0, this.#used);
    return raggedColumn(this.#form, this.#dtype, data, new Int32Array(this.#offsets));
  }

  #isSmallVector(value: unknown): boolean {
    return value instanceof ARRAY_CLASSES[this.#dtype] && value.byteLength <= LARGEST_VECTOR_BYTES;
  }
}

function isListOfNumbers(list: readonly unknown[]): boolean {
  for (let i = 0; i < list.length; i++) if (typeof list[i] !== 'number') return false;
  return isPlainArray(list);
}

class RecordBuilder implements ColumnBuilder {
  readonly #names: readonly string[];
  readonly #fields: readonly ColumnBuilder[];
  #length = 0;

  constructor(names: readonly string[], fields: readonly ColumnBuilder[]) {
    this.#names = names;
    this.#fields = fields;
  }

  fits(value: unknown): boolean {
    const names = this.#names;
    return hasFields(value, names) && this.#fields.every((field, i) => field.fits(value[names[i]]));
  }

  add(record: Fields): number {
    this.#length++;
    return this.#fields.reduce((bytes, field, i) => bytes + field.add(record[this.#names[i]]), 0);
  }

  finish(): Column {
    const fields = this.#fields.map((field) => field.finish());
    return recordColumn(this.#length, this.#names, fields);
  }
}
