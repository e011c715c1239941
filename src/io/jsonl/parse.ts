import { MillraceError } from '../../errors.ts';
import { setField } from '../../tensor/structure.ts';

const MAX_DEPTH = 500;
/** The time that `BigInt` takes grows faster than the digits do. */
const MAX_DIGITS = 100_000;
/** `JSON.parse` takes some fifty bytes for each level, so a longer text is looked at first. */
const LONG_TEXT = 64 * 1024;

/** `JSON.parse`, with a bigint for each integer beyond 2^53, and a limit on nesting. */
export function parseJson(text: string): unknown {
  if (text.length > LONG_TEXT) checkDepth(text);
  const value: unknown = JSON.parse(text);
  return hasLargeNumber(value, 0) ? withDigits(value, JSON.parse(quoteIntegers(text))) : value;
}

function tooDeep(): MillraceError {
  return new MillraceError('ERR_LIMIT', `it is nested more than ${MAX_DEPTH} levels deep.`);
}

function checkDepth(text: string): void {
  let depth = 0;
  forEachToken(text, /["[\]{}]/g, ([token]) => {
    depth += token === '[' || token === '{' ? 1 : -1;
    if (depth > MAX_DEPTH) throw tooDeep();
  });
}

/** It looks at all of the value, since it checks the depth too. */
function hasLargeNumber(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth === MAX_DEPTH) throw tooDeep();
  let found = false;
  if (Array.isArray(value)) {
    for (const item of value) if (hasLargeNumber(item, depth + 1)) found = true;
  } else {
    for (const key in value) if (hasLargeNumber(value[key as never], depth + 1)) found = true;
  }
  return found;
}

/** The same text, with its long integers made into strings. */
function quoteIntegers(text: string): string {
  let [quoted, copied] = ['', 0];
  forEachToken(text, /"|-?\d[\d.eE+-]*/g, ({ 0: number, index }) => {
    if (number.length < 16 || /[.eE]/.test(number)) return;
    if (number.length > MAX_DIGITS) {
      throw new MillraceError('ERR_LIMIT', `it has an integer of over ${MAX_DIGITS} digits.`);
    }
    quoted += `${text.slice(copied, index)}"${number}"`;
    copied = index + number.length;
  });
  return quoted + text.slice(copied);
}

/** Puts a bigint wherever `value` has an unsafe number, and `quoted` has its digits. */
function withDigits(value: unknown, quoted: unknown): unknown {
  if (typeof value === 'number') {
    return typeof quoted === 'string' && !Number.isSafeInteger(value) ? BigInt(quoted) : value;
  }
  if (typeof value !== 'object' || value === null) return value;
  const parts = value as Record<string, unknown>;
  for (const key of Object.keys(parts)) {
    setField(parts, key, withDigits(parts[key], (quoted as typeof parts)[key]));
  }
  return value;
}

/** Visits the matches outside strings. `pattern` must match a quote too, so that those can be found. */
function forEachToken(
  text: string,
  pattern: RegExp,
  visit: (match: RegExpExecArray) => void,
): void {
  for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
    if (match[0] === '"') pattern.lastIndex = endOfString(text, match.index);
    else visit(match);
  }
}

function endOfString(text: string, opening: number): number {
  for (let quote = text.indexOf('"', opening + 1); quote !== -1;) {
    let escapes = 0;
    while (text[quote - escapes - 1] === '\\') escapes++;
    if (escapes % 2 === 0) return quote + 1;
    quote = text.indexOf('"', quote + 1);
  }
  return text.length;
}
