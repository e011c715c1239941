import { types } from 'node:util';
import { MillraceError, show } from '../../errors.ts';
import { dtypeOfArray } from '../../tensor/dtypes.ts';
import { describePath, extendPath, type Fields } from '../../tensor/structure.ts';
import { isTensor } from '../../tensor/tensor.ts';

const MAX_DEPTH = 200;
/** `JSON.stringify` gets only shallow values, so that the check for it cannot follow a cycle far. */
const MAX_PLAIN_DEPTH = 16;
const SHOWN_KEYS = 12;

/** The JSON text of a value, which lies under `keys` in the element at `index`. It alters nothing. */
export function spellJson(value: unknown, index: number, ...keys: string[]): string {
  return isPlain(value, 0) ? JSON.stringify(value) : new Speller(index, keys).spell(value);
}

/** Whether `JSON.stringify` spells a value exactly. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return isPlainNumber(value);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null) return true;
  if (depth === MAX_PLAIN_DEPTH) return false;
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) if (!isPlain(value[i], depth + 1)) return false;
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) if (!isPlain((value as Fields)[key], depth + 1)) return false;
  return true;
}

const isPlainNumber = (value: number): boolean =>
  Math.abs(value) <= Number.MAX_SAFE_INTEGER && !Object.is(value, -0);

/** Spells one element that `JSON.stringify` would refuse or change. */
class Speller {
  readonly #index: number;
  readonly #keys: (string | number)[];
  readonly #ancestors: object[] = [];

  constructor(index: number, keys: string[]) {
    this.#index = index;
    this.#keys = keys;
  }

  spell(value: unknown): string {
    if (typeof value === 'number') return this.#spellNumber(value);
    if (typeof value === 'bigint') return String(value);
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) {
      return JSON.stringify(value);
    }
    if (typeof value !== 'object') throw this.#refuse(show(value));
    if (this.#ancestors.includes(value)) throw this.#refuse('a circular reference');
    if (this.#ancestors.push(value) > MAX_DEPTH)
      throw this.#refuse(`over ${MAX_DEPTH} levels deep`);
    const text = this.#spellObject(value);
    this.#ancestors.pop();
    return text;
  }

  #spellNumber(value: number): string {
    if (isPlainNumber(value)) return String(value);
    if (!Number.isFinite(value)) throw this.#refuse(String(value));
    // In digits alone, a large number would be read back as an integer of another value.
    return value === 0 ? '-0.0' : value.toExponential();
  }

  #spellObject(value: object): string {
    if (Array.isArray(value)) return this.#spellList(value);
    if (isTensor(value)) return this.spell(value.toArray());
    if (types.isUint8Array(value)) throw this.#refuse('bytes');
    if (dtypeOfArray(value) !== undefined) return this.#spellList(Array.from(value as Int32Array));
    if (types.isDate(value)) {
      if (Number.isNaN(value.getTime())) throw this.#refuse('an invalid Date');
      return `"${value.toISOString()}"`;
    }
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (kind !== 'Object') throw this.#refuse(`an instance of ${kind}`);
    const fields = Object.entries(value)
      .filter(([, field]) => field !== undefined)
      .map(([key, field]) => `${JSON.stringify(key)}:${this.#spellPart(field, key)}`);
    return `{${fields.join(',')}}`;
  }

  #spellList(items: readonly unknown[]): string {
    if (isPlain(items, MAX_PLAIN_DEPTH - 1)) return JSON.stringify(items);
    return `[${Array.from(items, (item, i) => this.#spellPart(item, i)).join(',')}]`;
  }

  #spellPart(part: unknown, key: string | number): string {
    this.#keys.push(key);
    const text = this.spell(part);
    this.#keys.pop();
    return text;
  }

  #refuse(found: string): MillraceError {
    const field = describePath(
      this.#keys.slice(0, SHOWN_KEYS).reduce<string>(extendPath, ''),
      'it',
    );
    return new MillraceError(
      'ERR_INVALID_ARGUMENT',
      `Cannot write element ${this.#index} as JSON: ${field} is ${found}. ` +
        "Convert it in a map(), or use the format 'msgpack'.",
      { index: this.#index },
    );
  }
}
