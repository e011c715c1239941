import { invalidArgument, show, type MillraceError } from '../../errors.ts';
import type { DType } from '../../tensor/dtypes.ts';
import { asLeaf } from '../../tensor/leaf.ts';
import { flatten, type Flattened } from '../../tensor/nested.ts';
import type { Fields } from '../../tensor/structure.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import {
  BYTES_LIST,
  DELIMITED,
  ENTRY,
  FEATURES,
  FLOAT_LIST,
  KEY,
  kindOf,
  VALUE,
} from './schema.ts';
import { WireWriter } from './wire-writer.ts';

/** Encodes a record with its fields in sorted order. `declared` gives a field's dtype, if it has one. */
export function toExample(record: Fields, declared: (name: string) => DType | undefined): Buffer {
  const writer = new WireWriter();
  for (const name of Object.keys(record).sort().reverse()) {
    const entry = writer.length;
    const { dtype, values } = flattenField(name, record[name]);
    writeFeature(writer, name, declared(name) ?? dtype, values);
    writer.enclose(VALUE, entry);
    const key = writer.length;
    writer.text(checkUnicode(name, () => `The name ${show(name)}`));
    writer.enclose(KEY, key);
    writer.enclose(ENTRY, entry);
  }
  writer.enclose(FEATURES, 0);
  return writer.finish();
}

/** Encodes a lone Feature. */
export function toFeature(name: string, { dtype, data }: Tensor): Buffer {
  const writer = new WireWriter();
  writeFeature(writer, name, dtype, data);
  return writer.finish();
}

export function flattenField(name: string, value: unknown): Flattened {
  // To `asLeaf`, a list of byte strings is a tuple.
  const flat = Array.isArray(value) ? flatten(value) : asLeaf(value);
  if (typeof flat === 'object') return flat;
  throw invalidArgument(
    `The field "${name}" is ${show(value)}, which an Example cannot hold. A feature is a number, ` +
      'bigint, boolean, string or bytes, a rectangular list of one of those, or a tensor.',
  );
}

/** UTF-8 would put U+FFFD in place of half a surrogate pair. */
export function checkUnicode(text: string, subject: () => string): string {
  if (text.isWellFormed()) return text;
  throw invalidArgument(`${subject()} has half of a surrogate pair, which UTF-8 cannot hold.`);
}

function writeFeature(
  writer: WireWriter,
  name: string,
  dtype: DType | undefined,
  values: ArrayLike<unknown>,
): void {
  // An empty array has no type, so it becomes a Feature of no kind.
  if (dtype === undefined) return;
  const kind = kindOf(dtype);
  const mark = writer.length;
  if (kind === BYTES_LIST) {
    for (let i = values.length - 1; i >= 0; i--) writeByteString(writer, name, values[i]);
  } else if (values.length > 0) {
    if (kind === FLOAT_LIST) writer.floats(checkFloats(name, values, dtype));
    else for (let i = values.length - 1; i >= 0; i--) writer.int64(toInt64(name, values[i]));
    writer.enclose(DELIMITED, mark);
  }
  writer.enclose(kind, mark);
}

function writeByteString(writer: WireWriter, name: string, value: unknown): void {
  const mark = writer.length;
  if (value instanceof Uint8Array) writer.bytes(value);
  else if (typeof value === 'string') writer.text(checkUnicode(value, () => `The field "${name}"`));
  else throw misfit(name, value, 'is neither a string nor bytes.');
  writer.enclose(DELIMITED, mark);
}

/** Fractions may round. A whole number may be an id, so it rounds only if it is declared float32. */
function checkFloats(name: string, values: ArrayLike<unknown>, dtype: DType): ArrayLike<number> {
  if (values instanceof Float32Array) return values;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value !== 'number') throw misfit(name, value, 'is not a number.');
    const rounded = Math.fround(value);
    if (rounded === value || !Number.isInteger(value)) continue;
    if (!Number.isFinite(rounded)) throw misfit(name, value, 'is too large for float32.');
    if (dtype === 'float32') continue;
    const advice = 'Pass a bigint to keep it exact, or Math.fround(value) to accept that.';
    throw misfit(name, value, `would become ${rounded} as a float32. ${advice}`);
  }
  return values as ArrayLike<number>;
}

function toInt64(name: string, value: unknown): bigint | number {
  if (Number.isSafeInteger(value) || typeof value === 'boolean') return Number(value);
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return value;
  const mayBeRounded = Number.isInteger(value);
  throw misfit(
    name,
    value,
    mayBeRounded ? 'is beyond 2^53. Pass a bigint.' : 'does not fit int64.',
  );
}

function misfit(name: string, value: unknown, reason: string): MillraceError {
  return invalidArgument(`The value ${show(value)} in the field "${name}" ${reason}`);
}
