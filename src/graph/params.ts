import { invalidArgument, show } from '../errors.ts';
import { isRecord } from '../tensor/structure.ts';

export interface NodeOptions {
  /** Names the operator in errors and in `explain()`. */
  readonly name?: string;
}

export function integer(name: string, value: unknown, min = -Infinity): number {
  if (Number.isSafeInteger(value) && (value as number) >= min) return value as number;
  const bound = min === -Infinity ? '' : ` of ${min} or more`;
  throw invalidArgument(`${name} must be a whole number${bound}, but got ${show(value)}.`);
}

export function integerOrInfinity(name: string, value: unknown, min: number): number {
  return value === Infinity ? value : integer(name, value, min);
}

/** A number of elements, where -1 means all of them, as it does in tf.data. */
export function countOrAll(value: unknown): number {
  return value === -1 ? Infinity : integerOrInfinity('count', value, -1);
}

export function flag(name: string, value: unknown, fallback: boolean): boolean {
  if (value === undefined || typeof value === 'boolean') return value ?? fallback;
  throw invalidArgument(`${name} must be true or false, but got ${show(value)}.`);
}

export function oneOf<const T extends string>(
  name: string,
  value: unknown,
  choices: readonly T[],
): T {
  if (choices.includes(value as T)) return value as T;
  throw invalidArgument(
    `${name} must be ${choices.map(show).join(' or ')}, but got ${show(value)}.`,
  );
}

/** A misspelt option would otherwise be ignored without a word. */
export function checkOptionNames(options: unknown, known: readonly string[]): void {
  if (!isRecord(options)) {
    throw invalidArgument(`The options must be an object, but got ${show(options)}.`);
  }
  for (const key of Object.keys(options)) {
    if (known.includes(key) || options[key] === undefined) continue;
    throw invalidArgument(`There is no option "${key}". The options are ${known.join(', ')}.`);
  }
}
