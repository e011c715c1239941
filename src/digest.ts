import { createHash, type Hash } from 'node:crypto';
import { types } from 'node:util';
import { isRecord } from './tensor/structure.ts';

const LONE_SURROGATE = /\p{Surrogate}/u;

interface Walk {
  readonly hash: Hash;
  readonly ancestors: Set<object>;
  readonly onHidden: ((part: object) => void) | undefined;
}

/**
 * A short hash of any value's contents. Checkpoints store these, so the bytes that are hashed for a
 * given value must never change. Key order means nothing. Functions all count as equal, and so do
 * instances that show no fields: `onHidden` hears of those.
 */
export function digest(value: unknown, onHidden?: Walk['onHidden']): string {
  const hash = createHash('sha256');
  feed(value, { hash, ancestors: new Set(), onHidden });
  return hash.digest('base64url').slice(0, 12);
}

function feed(value: unknown, walk: Walk): void {
  const { hash, ancestors } = walk;
  if (typeof value !== 'object' || value === null) {
    hash.update(spell(value, walk));
  } else if (ArrayBuffer.isView(value)) {
    const kind = (value as Uint8Array)[Symbol.toStringTag];
    hash.update(`${kind} ${value.byteLength};`);
    hash.update(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  } else if (ancestors.has(value)) {
    hash.update('cycle;');
  } else {
    ancestors.add(value);
    feedItems(...contentsOf(value, walk), walk);
    ancestors.delete(value);
  }
}

/** Joins runs of primitives, since a call to `update` costs as much as hashing 200 bytes. */
function feedItems(kind: string, items: readonly unknown[], walk: Walk): void {
  let text = `${kind}[`;
  for (const item of items) {
    const isObject = typeof item === 'object' && item !== null;
    if (!isObject) text += spell(item, walk);
    if (isObject || text.length > 65_536) {
      walk.hash.update(text);
      text = '';
    }
    if (isObject) feed(item, walk);
  }
  walk.hash.update(`${text}]`);
}

/** The kind stays outside the items, so that no array can spell an object of another kind. */
function contentsOf(value: object, walk: Walk): [kind: string, items: readonly unknown[]] {
  if (Array.isArray(value)) return ['', value];
  const fields = Object.keys(value)
    .toSorted()
    .flatMap((key) => [key, value[key as never]]);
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
    return LONE_SURROGATE.test(value) ? `u${JSON.stringify(value)}` : `"${value.length}:${value}`;
  }
  if (typeof value !== 'function') return `${typeof value} ${String(value)};`;
  walk.onHidden?.(value);
  return 'function;';
}
