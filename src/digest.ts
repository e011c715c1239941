import { createHash, type Hash } from 'node:crypto';

/**
 * A short hash of any value's contents. Checkpoints store these, so the bytes that are hashed for a
 * given value must never change. Key order means nothing, and functions all count as equal.
 */
export function digest(value: unknown): string {
  const hash = createHash('sha256');
  feed(hash, value, new Set());
  return hash.digest('base64url').slice(0, 12);
}

function feed(hash: Hash, value: unknown, ancestors: Set<object>): void {
  if (typeof value !== 'object' || value === null) {
    hash.update(spell(value));
  } else if (ArrayBuffer.isView(value)) {
    const kind = (value as Uint8Array)[Symbol.toStringTag];
    hash.update(`${kind} ${value.byteLength};`);
    hash.update(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  } else if (ancestors.has(value)) {
    hash.update('cycle;');
  } else {
    ancestors.add(value);
    feedItems(hash, itemsOf(value), ancestors);
    ancestors.delete(value);
  }
}

/** Joins runs of primitives, since a call to `update` costs as much as hashing 200 bytes. */
function feedItems(hash: Hash, items: readonly unknown[], ancestors: Set<object>): void {
  let text = '[';
  for (const item of items) {
    const isObject = typeof item === 'object' && item !== null;
    if (!isObject) text += spell(item);
    if (isObject || text.length > 65_536) {
      hash.update(text);
      text = '';
    }
    if (isObject) feed(hash, item, ancestors);
  }
  hash.update(`${text}]`);
}

function itemsOf(value: object): readonly unknown[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Map || value instanceof Set) return [value[Symbol.toStringTag], ...value];
  if (value instanceof Date) return ['Date', value.getTime()];
  if (value instanceof RegExp || value instanceof URL) return ['text', String(value)];
  if (value instanceof ArrayBuffer) return [new Uint8Array(value)];
  const record = value as Record<string, unknown>;
  return [
    'record',
    ...Object.keys(record)
      .toSorted()
      .flatMap((key) => [key, record[key]]),
  ];
}

function spell(value: unknown): string {
  if (typeof value === 'string') return `"${value.length}:${value}`;
  return typeof value === 'function' ? 'function;' : `${typeof value} ${String(value)};`;
}
