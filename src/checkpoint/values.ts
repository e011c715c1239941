import { MillraceError, show } from '../errors.ts';
import { ARRAY_CLASSES, dtypeOfArray, type DType, type PackedDType } from '../tensor/dtypes.ts';
import { extendPath, isRecord, setField, type FieldPath } from '../tensor/structure.ts';
import { isTensor, Tensor } from '../tensor/tensor.ts';

/** These numbers are part of the checkpoint format. */
const Kind = {
  array: 0,
  record: 1,
  bareRecord: 2,
  map: 3,
  set: 4,
  date: 5,
  regExp: 6,
  tensor: 7,
  typedArray: 8,
  arrayBuffer: 9,
  negativeZero: 10,
  utf16: 11,
  hole: 12,
} as const;

const MAX_DEPTH = 200;
const LONE_SURROGATE = /\p{Surrogate}/u;

export class Unstorable extends Error {
  /** Filled while the stack unwinds. */
  readonly keys: (string | number)[] = [];

  get path(): FieldPath {
    return this.keys.slice(0, 12).reduce<string>(extendPath, '');
  }
}

/**
 * Spells a value with nothing but arrays, buffers and the primitives that msgpack keeps as they are.
 * Left to itself, msgpackr changes -0, `__proto__` keys, lone surrogates, holes and class instances
 * without a word. Every array here begins with its `Kind`.
 */
export function toStorable(value: unknown, depth = 0): unknown {
  if (Object.is(value, -0)) return [Kind.negativeZero];
  if (typeof value === 'string') {
    return LONE_SURROGATE.test(value) ? [Kind.utf16, Buffer.from(value, 'utf16le')] : value;
  }
  if (typeof value === 'function' || typeof value === 'symbol') throw new Unstorable(show(value));
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return value;
  if (depth === MAX_DEPTH) throw new Unstorable(`circular, or over ${MAX_DEPTH} levels deep`);

  const part = (item: unknown, key: string | number): unknown => {
    try {
      return toStorable(item, depth + 1);
    } catch (error) {
      if (error instanceof Unstorable) error.keys.unshift(key);
      throw error;
    }
  };
  if (Array.isArray(value)) {
    if (Object.keys(value).some((key) => !/^\d+$/.test(key))) {
      throw new Unstorable('an array with named properties');
    }
    return [
      Kind.array,
      ...Array.from(value, (item, i) => (i in value ? part(item, i) : [Kind.hole])),
    ];
  }
  if (isRecord(value)) {
    const kind = Object.getPrototypeOf(value) === null ? Kind.bareRecord : Kind.record;
    return [kind, ...Object.keys(value).flatMap((key) => [toStorable(key), part(value[key], key)])];
  }
  if (isTensor(value))
    return [Kind.tensor, value.dtype, part(value.shape, 'shape'), part(value.data, 'data')];
  return toStorableBuiltIn(value, part);
}

function toStorableBuiltIn(value: object, part: (item: unknown, key: number) => unknown): unknown {
  const dtype = dtypeOfArray(value);
  if (dtype !== undefined && value.constructor === ARRAY_CLASSES[dtype]) {
    const { buffer, byteOffset, byteLength } = value as ArrayBufferView;
    return [Kind.typedArray, dtype, Buffer.from(buffer, byteOffset, byteLength)];
  }
  switch (value.constructor) {
    case Map:
      return [Kind.map, ...[...(value as Map<unknown, unknown>)].map(part)];
    case Set:
      return [Kind.set, ...[...(value as Set<unknown>)].map(part)];
    case Date:
      return [Kind.date, (value as Date).getTime()];
    case RegExp:
      return [Kind.regExp, toStorable((value as RegExp).source), (value as RegExp).flags];
    case ArrayBuffer:
      return [Kind.arrayBuffer, Buffer.from(value as ArrayBuffer)];
    default:
      throw new Unstorable(`an instance of ${value.constructor?.name || 'a class'}`);
  }
}

const ownMemory = (bytes: unknown): ArrayBuffer => new Uint8Array(bytes as Uint8Array).buffer;

export function fromStorable(stored: unknown): unknown {
  if (!Array.isArray(stored)) return stored;
  const [kind, ...parts] = stored as unknown[];
  switch (kind) {
    case Kind.array:
      return toArray(parts);
    case Kind.record:
      return toRecord({}, parts);
    case Kind.bareRecord:
      return toRecord(Object.create(null), parts);
    case Kind.map:
      return new Map(parts.map(fromStorable) as [unknown, unknown][]);
    case Kind.set:
      return new Set(parts.map(fromStorable));
    case Kind.date:
      return new Date(parts[0] as number);
    case Kind.regExp:
      return new RegExp(fromStorable(parts[0]) as string, parts[1] as string);
    case Kind.tensor:
      return new Tensor(
        parts[0] as DType,
        fromStorable(parts[2]) as never,
        fromStorable(parts[1]) as never,
      );
    case Kind.typedArray:
      return new ARRAY_CLASSES[parts[0] as PackedDType](ownMemory(parts[1]));
    case Kind.arrayBuffer:
      return ownMemory(parts[0]);
    case Kind.negativeZero:
      return -0;
    case Kind.utf16:
      return (parts[0] as Buffer).toString('utf16le');
    default:
      throw new MillraceError('ERR_CHECKPOINT_CORRUPT', `Unknown kind of value: ${show(kind)}.`);
  }
}

function toArray(parts: readonly unknown[]): unknown[] {
  const items = new Array<unknown>(parts.length);
  parts.forEach((part, i) => {
    if (!Array.isArray(part) || part[0] !== Kind.hole) items[i] = fromStorable(part);
  });
  return items;
}

function toRecord(record: Record<string, unknown>, parts: readonly unknown[]): object {
  for (let i = 0; i < parts.length; i += 2) {
    setField(record, fromStorable(parts[i]) as string, fromStorable(parts[i + 1]));
  }
  return record;
}
