import type { DecimalMark } from './options.ts';

/** What is known of how a file writes numbers. */
export interface Notation {
  readonly decimal: DecimalMark | undefined;
  /** The user named that mark, so the other one can only group thousands. */
  readonly isStated: boolean;
}

const GROUP_MARKS = " '\u2019\u00A0\u2009\u202F";

function patternFor(decimal: string, group: string): RegExp {
  const grouped = `[1-9]\\d{0,2}(?<group>[${group}${GROUP_MARKS}])\\d{3}(?:\\k<group>\\d{3})*`;
  return new RegExp(
    `^(?<sign>[-+\u2212]?)(?=[${decimal}]?\\d)(?<whole>\\d*|${grouped})` +
      `(?:[${decimal}](?<fraction>\\d*))?(?:e(?<exponent>[-+]?\\d+))?$`,
    'i',
  );
}

const PATTERNS = { '.': patternFor('.', ','), ',': patternFor(',', '.') };
const PLAIN = /^[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const AMBIGUOUS = /^[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}$/;

/** Far more than any number has, and few enough to match patterns and make bigints quickly. */
const LONGEST_NUMBER = 2048;

/** Whether the text's mark could as well be a decimal mark as group thousands. */
export function isAmbiguous(text: string, { decimal, isStated }: Notation): boolean {
  return !isStated && AMBIGUOUS.test(text) && text.at(-4) !== decimal;
}

/** The decimal mark that the text shows, if it is a number with only one reading. */
export function decimalMarkOf(text: string): DecimalMark | undefined {
  if (text.length > LONGEST_NUMBER) return undefined;
  const fitsPoint = PATTERNS['.'].test(text);
  if (fitsPoint === PATTERNS[','].test(text)) return undefined;
  return fitsPoint ? '.' : ',';
}

export function isNumber(text: string): boolean {
  return text.length <= LONGEST_NUMBER && (PATTERNS['.'].test(text) || PATTERNS[','].test(text));
}

/** The number as JavaScript spells it, or undefined if the text is none or is ambiguous. */
function respell(text: string, notation: Notation): string | undefined {
  if (text.length > LONGEST_NUMBER) return undefined;
  const { decimal, isStated } = notation;
  if (decimal === '.' && PLAIN.test(text)) return text;
  if (isAmbiguous(text, notation)) return undefined;
  let match = PATTERNS[decimal ?? '.'].exec(text);
  if (!isStated) match ??= PATTERNS[decimal === ',' ? '.' : ','].exec(text);
  if (match === null) return undefined;
  const { sign, whole, fraction = '', exponent = '0' } = match.groups!;
  const minus = sign === '' || sign === '+' ? '' : '-';
  return `${minus}0${whole.replaceAll(/\D/g, '')}.${fraction}e${exponent}`;
}

/** Undefined also for a finite number that is too large for a double. */
export function parseReal(text: string, notation: Notation): number | undefined {
  const spelling = respell(text, notation);
  if (spelling !== undefined) {
    const value = Number(spelling);
    return Number.isFinite(value) ? value : undefined;
  }
  if (/^[-+]?nan$/i.test(text)) return NaN;
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  return undefined;
}

/** Works on the digits, since a double would round a long number or hide a small fraction. */
export function parseInteger(text: string, notation: Notation): bigint | undefined {
  if (/^-?\d{1,20}$/.test(text)) return BigInt(text);
  const spelling = respell(text, notation);
  if (spelling === undefined) return undefined;
  const [mantissa, exponent = '0'] = spelling.split(/e/i);
  const [whole, fraction = ''] = mantissa.split('.');
  const digits = BigInt(whole + fraction);
  const shift = Number(exponent) - fraction.length;
  if (Math.abs(shift) > LONGEST_NUMBER) return undefined;
  const power = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return digits * power;
  return digits % power === 0n ? digits / power : undefined;
}

const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, 1] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, 0] as const),
]);

/** 1 or 0. */
export function parseBoolean(text: string): number | undefined {
  return BOOLEANS.get(text) ?? BOOLEANS.get(text.toLowerCase());
}
