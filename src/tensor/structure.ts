import { invalidArgument } from '../errors.ts';

export type Fields = Readonly<Record<string, unknown>>;

/** Whether a value is a plain object, from this realm or another. */
export function isRecord(value: unknown): value is Fields {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return (
    prototype === Object.prototype ||
    prototype === null ||
    Object.getPrototypeOf(prototype) === null
  );
}

/** An array with holes, or with named properties as a match has, is more than a list of items. */
export function isPlainArray(array: readonly unknown[]): boolean {
  const values = Object.values(array);
  if (values.length !== array.length) return false;
  return !array.includes(undefined) || values.every((_, i) => i in array);
}

/** Unlike `every`, it tests holes too, such as those that `new Array(n).map(...)` leaves. */
export function isListOf(
  value: unknown,
  test: (item: unknown, index: number) => boolean,
): value is unknown[] {
  return Array.isArray(value) && Array.from(value).every(test);
}

export function mapFields<T, U>(
  record: Readonly<Record<string, T>>,
  transform: (value: T, key: string) => U,
): Record<string, U> {
  const result: Record<string, U> = {};
  for (const key of Object.keys(record)) setField(result, key, transform(record[key], key));
  return result;
}

/** Plain assignment would take a field named `__proto__` for the prototype. */
export function setField<T>(record: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') record[key] = value;
  else {
    Object.defineProperty(record, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  }
}

/** Deeper than any real value, and well within the stack. */
export const MAX_NESTING = 200;

/** Ends a recursive walk of a user's value before it overflows the stack. */
export function checkNesting(depth: number, subject: string): void {
  if (depth <= MAX_NESTING) return;
  throw invalidArgument(`${subject} holds itself, or is over ${MAX_NESTING} levels deep.`);
}

/** The way from an element to one of its parts, such as `boxes[0].x`. Empty for the element itself. */
export type FieldPath = string;

export function extendPath(path: FieldPath, key: string | number): FieldPath {
  if (typeof key === 'number') return `${path}[${key}]`;
  return path === '' ? key : `${path}.${key}`;
}

export function describePath(path: FieldPath, whole: string): string {
  return path === '' ? whole : `"${path}"`;
}
