import { MillraceError, show } from '../../errors.ts';
import { isRecord } from '../../tensor/structure.ts';
import { spellJson } from '../jsonl/spell.ts';
import { KEY_FIELD, splitName } from './names.ts';

export interface SampleFiles {
  readonly key: string;
  readonly files: readonly { readonly path: string; readonly bytes: Uint8Array }[];
}

const KEY_DIGITS = 9;
/** The extensions that WebDataset's decoders read as an integer, and as JSON. */
const INTEGER_FIELD = /(?:^|\.)(?:cls|cls2|class|count|index|inx|id)$/;
const JSON_FIELD = /(?:^|\.)(?:json|jsn)$/;

export function cannotWrite(index: number, problem: string): MillraceError {
  const message = `Cannot write element ${index} as a WebDataset sample: ${problem}`;
  return new MillraceError('ERR_INVALID_ARGUMENT', message, { index });
}

/** The files that stand for an element. Whatever would not read back as this sample is refused. */
export function filesOf(element: unknown, index: number): SampleFiles {
  if (!isRecord(element)) {
    throw cannotWrite(index, `it is ${show(element)}, and must be a record such as { txt, cls }.`);
  }
  const { [KEY_FIELD]: key = String(index).padStart(KEY_DIGITS, '0'), ...fields } = element;
  if (typeof key !== 'string' || !isKey(key)) {
    throw cannotWrite(
      index,
      `"${KEY_FIELD}" is ${show(key)}. It must be a relative path with no ".." and no dot in ` +
        'its last part, and must not start with a part like __name__.',
    );
  }
  const files = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([field, value]) => {
      const path = `${key}.${field}`;
      if (!isStorable(field) || field.includes('/') || splitName(path)?.field !== field) {
        const rule = 'Its name must be in lower case, with no slash.';
        throw cannotWrite(index, `the field "${field}" would not read back. ${rule}`);
      }
      return { path, bytes: bytesOf(value, field, index) };
    });
  if (files.length > 0) return { key, files };
  throw cannotWrite(index, `it has no fields besides "${KEY_FIELD}", so it would leave no file.`);
}

const isStorable = (name: string): boolean => name.isWellFormed() && !name.includes('\0');

function isKey(key: string): boolean {
  return (
    isStorable(key) &&
    !key.startsWith('/') &&
    !key.split('/').includes('..') &&
    splitName(`${key}.field`)?.key === key
  );
}

function bytesOf(value: unknown, field: string, index: number): Uint8Array {
  if (value instanceof Uint8Array) return value;
  if (typeof value === 'string') {
    if (value.isWellFormed()) return Buffer.from(value);
    throw cannotWrite(index, `"${field}" has a lone surrogate. Use toWellFormed(), or give bytes.`);
  }
  if (INTEGER_FIELD.test(field) && (typeof value === 'bigint' || Number.isSafeInteger(value))) {
    return Buffer.from(String(value as bigint | number));
  }
  if (!JSON_FIELD.test(field)) {
    throw cannotWrite(
      index,
      `"${field}" is ${show(value)}. A field takes bytes or a string, one named like "cls" ` +
        'an integer too, and one named like "json" any JSON value.',
    );
  }
  return Buffer.from(spellJson(value, index, field));
}
