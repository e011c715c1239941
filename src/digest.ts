import { createHash, type Hash } from 'node:crypto';
import { types } from 'node:util';
import { MillraceError } from './errors.ts';
import { isRecord } from './tensor/structure.ts';

const BUFFERED_CHARACTERS = 16_384;
/** Well within the call stack. */
const MAX_DEPTH = 2000;

interface Walk {
  readonly hash: Hash;
  readonly ancestors: object[];
  readonly onHidden: ((part: object) => void) | undefined;
  /** Text that is still to be hashed, since a call to `update` costs as much as hashing 200 bytes. */
  text: string;
}

/**
 * A short hash of any value's contents. Checkpoints store these, so the bytes that are hashed for a
 * given value must never change. Key order means nothing. Functions all count as equal, and so do
 * instances that show no fields: `onHidden` hears of those.
 */
export function digest(value: unknown, onHidden?: Walk['onHidden']): string {
  const walk = { hash: createHash('sha256'), ancestors: [], onHidden, text: '' };
  feed(value, walk);
  return walk.hash.update(walk.text).digest('base64url').slice(0, 12);
}

function feed(value: unknown, walk: Walk): void {
  if (typeof value !== 'object' || value === null) {
    walk.text += spell(value, walk);
  } else if (ArrayBuffer.isView(value)) {
    walk.text += `${(value as Uint8Array)[Symbol.toStringTag]} ${value.byteLength};`;
    flush(walk).update(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  } else if (walk.ancestors.includes(value)) {
    walk.text += 'cycle;';
  } else if (walk.ancestors.length === MAX_DEPTH) {
    throw new MillraceError('ERR_LIMIT', `A value is over ${MAX_DEPTH} levels deep.`);
  } else {
    const [kind, items] = contentsOf(value, walk);
    walk.ancestors.push(value);
    walk.text += `${kind}[`;
    for (const item of items) feed(item, walk);
    walk.text += ']';
    walk.ancestors.pop();
  }
  if (walk.text.length > BUFFERED_CHARACTERS) flush(walk);
}

function flush(walk: Walk): Hash {
  walk.hash.update(walk.text);
  walk.text = '';
  return walk.hash;
}

/** The kind stays outside the items, so that no array can spell an object of another kind. */
function contentsOf(value: object, walk: Walk): [kind: string, items: readonly unknown[]] {
  if (Array.isArray(value)) return ['', value];
  const fields: unknown[] = [];
  for (const key of Object.keys(value).toSorted()) fields.push(key, value[key as never]);
  if (isRecord(value)) return ['record', fields];
  if (value instanceof Map || value instanceof Set) return [value[Symbol.toStringTag], [...value]];
  if (value instanceof Date) return ['Date', [value.getTime()]];
  if (value instanceof RegExp || value instanceof URL) return ['text', [String(value)]];
  if (value instanceof Error) return ['Error', [value.name, value.message, ...fields]];
  if (types.isAnyArrayBuffer(value)) return ['buffer', [new Uint8Array(value)]];
  if (types.isBoxedPrimitive(value)) return ['boxed', [value.valueOf()]];
  if (fields.length === 0) walk.onHidden?.(value);
  return ['record', fields];
}

function spell(value: unknown, walk: Walk): string {
  if (typeof value === 'string') {
    // UTF-8 spells all lone surrogates alike.
    return value.isWellFormed() ? `"${value.length}:${value}` : `u${JSON.stringify(value)}`;
  }
  if (typeof value !== 'function') return `${typeof value} ${String(value)};`;
  walk.onHidden?.(value);
  return 'function;';
}
