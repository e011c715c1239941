import { types } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { MillraceError, show } from '../errors.ts';
import {
  ARRAY_CLASSES,
  asBuffer,
  dtypeOfArray,
  type DType,
  type PackedDType,
} from '../tensor/dtypes.ts';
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
  reference: 13,
  clampedArray: 14,
  dataView: 15,
  clone: 16,
} as const;

export const MAX_DEPTH = 200;
const BYTE_ORDER_MARK = 0xfeff;

/** Without its optional addon, msgpackr drops a byte order mark from the start of a long string. */
const survivesUtf8 = (text: string): boolean =>
  text.charCodeAt(0) !== BYTE_ORDER_MARK && text.isWellFormed();

export const WHAT_IS_STORABLE =
  'It can store primitives, arrays, plain objects, Maps, Sets, Dates, bytes, typed arrays and tensors.';

export class Unstorable extends Error {
  /** Filled while the stack unwinds. */
  readonly keys: (string | number)[] = [];

  get path(): FieldPath {
    return this.keys.slice(0, 12).reduce<string>(extendPath, '');
  }
}

export class TooDeep extends Unstorable {}

/**
 * Spells a value with nothing but arrays, buffers and the primitives that msgpack keeps as they are.
 * Left to itself, msgpackr changes -0, `__proto__` keys, lone surrogates, holes, class instances and
 * shared references without a word. Every array here begins with its `Kind`.
 *
 * With `takesClones`, errors, boxed primitives and arrays with properties are left to V8.
 */
export function toStorable(value: unknown, { takesClones = false } = {}): unknown {
  return new Writer(takesClones).write(value);
}

export function fromStorable(stored: unknown): unknown {
  return new Reader().read(stored);
}

const ownMemory = (bytes: unknown): ArrayBuffer => new Uint8Array(bytes as Uint8Array).buffer;

/** Only a plain object's properties are stored, and only those that strings name. */
function checkProperties(value: object): void {
  const isEnumerable = (key: symbol): boolean => ({}).propertyIsEnumerable.call(value, key);
  if (Object.getOwnPropertySymbols(value).some(isEnumerable)) {
    throw new Unstorable('an object with a symbol as a key');
  }
  if (isRecord(value) || isTensor(value) || ArrayBuffer.isView(value)) return;
  const name = propertyOf(value);
  if (name !== undefined)
    throw new Unstorable(`${describeClass(value)} with the property "${name}"`);
}

/** The name of a property that is no index, if there is one. */
function propertyOf(value: object): string | undefined {
  // Indices come first among an array's keys.
  const last = Object.keys(value).at(-1);
  return Array.isArray(value) && last === String(Number(last) >>> 0) ? undefined : last;
}

function needsCloning(value: object): boolean {
  if (Array.isArray(value)) return propertyOf(value) !== undefined;
  return !isRecord(value) && (types.isNativeError(value) || types.isBoxedPrimitive(value));
}

const describeClass = (value: object): string =>
  `an instance of ${value.constructor?.name || 'a class'}`;

/** Objects are numbered in the order that they are first met, and a later meeting stores only that number. */
class Writer {
  readonly #numbers = new Map<object, number>();
  readonly #takesClones: boolean;
  #depth = 0;

  constructor(takesClones: boolean) {
    this.#takesClones = takesClones;
  }

  write(value: unknown): unknown {
    if (Object.is(value, -0)) return [Kind.negativeZero];
    if (typeof value === 'string') {
      return survivesUtf8(value) ? value : [Kind.utf16, Buffer.from(value, 'utf16le')];
    }
    if (typeof value === 'function' || typeof value === 'symbol') throw new Unstorable(show(value));
    if (typeof value !== 'object' || value === null) return value;
    const number = this.#numbers.get(value);
    if (number !== undefined) return [Kind.reference, number];
    this.#numbers.set(value, this.#numbers.size);
    if (this.#takesClones && needsCloning(value)) return [Kind.clone, serialize(value)];
    if (this.#depth++ === MAX_DEPTH) throw new TooDeep(`over ${MAX_DEPTH} levels deep`);
    const stored = this.#writeObject(value);
    checkProperties(value);
    this.#depth--;
    return stored;
  }

  readonly #part = (item: unknown, key: string | number): unknown => {
    try {
      return this.write(item);
    } catch (error) {
      if (error instanceof Unstorable) error.keys.unshift(key);
      throw error;
    }
  };

  #writeObject(value: object): unknown {
    if (Buffer.isBuffer(value)) return value;
    // The name also admits the arrays of another realm.
    if (Array.isArray(value) && value.constructor.name === 'Array') {
      const stored: unknown[] = [Kind.array];
      for (let i = 0; i < value.length; i++)
        stored.push(i in value ? this.#part(value[i], i) : [Kind.hole]);
      return stored;
    }
    if (isRecord(value)) {
      const stored: unknown[] = [
        Object.getPrototypeOf(value) === null ? Kind.bareRecord : Kind.record,
      ];
      for (const key of Object.keys(value))
        stored.push(this.write(key), this.#part(value[key], key));
      return stored;
    }
    if (isTensor(value)) {
      return [
        Kind.tensor,
        value.dtype,
        this.#part(value.shape, 'shape'),
        this.#part(value.data, 'data'),
      ];
    }
    return this.#writeBuiltIn(value);
  }

  #writeBuiltIn(value: object): unknown {
    const dtype = dtypeOfArray(value);
    if (dtype !== undefined && value.constructor === ARRAY_CLASSES[dtype]) {
      return [Kind.typedArray, dtype, asBuffer(value as ArrayBufferView)];
    }
    switch (value.constructor) {
      case Map:
        return [Kind.map, ...[...(value as Map<unknown, unknown>)].map(this.#part)];
      case Set:
        return [Kind.set, ...[...(value as Set<unknown>)].map(this.#part)];
      case Date:
        return [Kind.date, (value as Date).getTime()];
      case RegExp: {
        const { source, flags, lastIndex } = value as RegExp;
        return [Kind.regExp, this.write(source), flags, lastIndex];
      }
      case ArrayBuffer:
        return [Kind.arrayBuffer, Buffer.from(value as ArrayBuffer)];
      case Uint8ClampedArray:
        return [Kind.clampedArray, asBuffer(value as ArrayBufferView)];
      case DataView:
        return [Kind.dataView, asBuffer(value as ArrayBufferView)];
      default:
        throw new Unstorable(describeClass(value));
    }
  }
}

/** Numbers objects as `Writer` does. A container gets its number before its parts, which may refer to it. */
class Reader {
  readonly #objects: unknown[] = [];

  read(stored: unknown): unknown {
    if (!Array.isArray(stored)) return stored instanceof Uint8Array ? this.#note(stored) : stored;
    const [kind, ...parts] = stored as unknown[];
    switch (kind) {
      case Kind.negativeZero:
        return -0;
      case Kind.utf16:
        return (parts[0] as Buffer).toString('utf16le');
      case Kind.reference:
        return this.#objects[parts[0] as number];
      case Kind.array:
        return this.#readArray(parts);
      case Kind.record:
        return this.#readRecord({}, parts);
      case Kind.bareRecord:
        return this.#readRecord(Object.create(null), parts);
      case Kind.map: {
        const map = this.#note(new Map());
        for (const entry of parts) map.set(...(this.read(entry) as [unknown, unknown]));
        return map;
      }
      case Kind.set: {
        const set = this.#note(new Set());
        for (const item of parts) set.add(this.read(item));
        return set;
      }
      case Kind.tensor: {
        const number = this.#objects.push(undefined) - 1;
        const shape = this.read(parts[1]) as number[];
        return (this.#objects[number] = new Tensor(
          parts[0] as DType,
          this.read(parts[2]) as never,
          shape,
        ));
      }
      default:
        return this.#note(this.#readLeaf(kind, parts));
    }
  }

  #note<T>(object: T): T {
    this.#objects.push(object);
    return object;
  }

  #readArray(parts: readonly unknown[]): unknown[] {
    const items = this.#note(new Array<unknown>(parts.length));
    parts.forEach((part, i) => {
      if (!Array.isArray(part) || part[0] !== Kind.hole) items[i] = this.read(part);
    });
    return items;
  }

  #readRecord(record: Record<string, unknown>, parts: readonly unknown[]): object {
    this.#note(record);
    for (let i = 0; i < parts.length; i += 2) {
      setField(record, this.read(parts[i]) as string, this.read(parts[i + 1]));
    }
    return record;
  }

  #readLeaf(kind: unknown, parts: readonly unknown[]): object {
    switch (kind) {
      case Kind.date:
        return new Date(parts[0] as number);
      case Kind.regExp:
        return Object.assign(new RegExp(this.read(parts[0]) as string, parts[1] as string), {
          lastIndex: parts[2],
        });
      case Kind.typedArray:
        return new ARRAY_CLASSES[parts[0] as PackedDType](ownMemory(parts[1]));
      case Kind.clone:
        return deserialize(parts[0] as Buffer) as object;
      case Kind.arrayBuffer:
        return ownMemory(parts[0]);
      case Kind.clampedArray:
        return new Uint8ClampedArray(ownMemory(parts[0]));
      case Kind.dataView:
        return new DataView(ownMemory(parts[0]));
      default:
        throw new MillraceError('ERR_CHECKPOINT_CORRUPT', `Unknown kind of value: ${show(kind)}.`);
    }
  }
}
