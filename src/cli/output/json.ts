import { types } from 'node:util';
import { summarizeCause } from '../../errors.ts';
import { isTensor, type Tensor } from '../../tensor/tensor.ts';
import { printable } from './text.ts';

/** A batch of images has more digits than a string can hold, so lists are spelt in runs. */
const RUN_LENGTH = 4096;

/** JSON text in pieces, for any value at all. What JSON lacks becomes a string or a record. */
export function* spellJson(value: unknown, ancestors: readonly object[] = []): Generator<string> {
  if (typeof value !== 'object' || value === null) return yield spellPrimitive(value);
  if (ancestors.includes(value)) return yield '"[Circular]"';
  if (isTensor(value)) return yield* spellTensor(value);
  const path = [...ancestors, value];
  const plain = simplify(value);
  if (plain !== value) return yield* spellJson(plain, path);
  if (types.isTypedArray(value)) return yield* spellNumbers(value);
  const isList = Array.isArray(value);
  let separator = '';
  yield isList ? '[' : '{';
  for (const [key, part] of isList ? value.entries() : Object.entries(value)) {
    if (!isList && part === undefined) continue;
    yield isList ? separator : `${separator}${spellPrimitive(key)}:`;
    yield* spellJson(part, path);
    separator = ',';
  }
  yield isList ? ']' : '}';
}

function spellPrimitive(value: unknown): string {
  if (value === undefined || value === null) return 'null';
  if (typeof value === 'boolean' || Number.isFinite(value)) return JSON.stringify(value);
  // A parser would round a bigint's digits, if they were not in quotes.
  const text = typeof value === 'string' ? value : (value as number | bigint).toString();
  return printable(JSON.stringify(text));
}

/** Its data is a list of numbers also where a `Uint8Array` holds them. */
function* spellTensor({ dtype, shape, data }: Tensor): Generator<string> {
  yield `{"dtype":"${dtype}","shape":[${shape.join()}],"data":`;
  yield* Array.isArray(data) ? spellJson(data) : spellNumbers(data);
  yield '}';
}

function* spellNumbers(numbers: NodeJS.TypedArray): Generator<string> {
  yield '[';
  for (let start = 0; start < numbers.length; start += RUN_LENGTH) {
    const run = Array.from<unknown, string>(
      numbers.subarray(start, start + RUN_LENGTH),
      spellPrimitive,
    );
    yield (start === 0 ? '' : ',') + run.join();
  }
  yield ']';
}

const inBase64 = (bytes: Uint8Array): object => ({ base64: Buffer.from(bytes).toString('base64') });

function simplify(value: object): unknown {
  if (types.isUint8Array(value)) return inBase64(value);
  if (types.isAnyArrayBuffer(value)) return inBase64(new Uint8Array(value));
  if (types.isMap(value) || types.isSet(value)) return Array.from<unknown>(value);
  if (types.isDate(value)) return value.toJSON();
  if (types.isRegExp(value) || value instanceof URL) return String(value);
  return types.isNativeError(value) ? summarizeCause(value) : value;
}
