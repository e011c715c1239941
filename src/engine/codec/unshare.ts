/**
 * Structured cloning keeps shared memory shared, but a view of a slab must not outlive its task.
 * This gives every such view in a fresh clone memory of its own.
 */
export function cloneUnshared<T>(value: T): T {
  return unshare(structuredClone(value), new Set()) as T;
}

function unshare(value: unknown, seen: Set<unknown>): unknown {
  if (ArrayBuffer.isView(value)) {
    if (!(value.buffer instanceof SharedArrayBuffer)) return value;
    const { buffer } = new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice();
    return new (value.constructor as new (buffer: ArrayBuffer) => unknown)(buffer);
  }
  if (typeof value !== 'object' || value === null || seen.has(value)) return value;
  seen.add(value);
  if (value instanceof Map || value instanceof Set) {
    const entries = [...value.entries()].map((entry) => entry.map((part) => unshare(part, seen)));
    value.clear();
    for (const [key, item] of entries) {
      if (value instanceof Map) value.set(key, item);
      else value.add(item);
    }
  }
  for (const key of Object.getOwnPropertyNames(value)) {
    const part: unknown = (value as never)[key];
    const own = unshare(part, seen);
    if (!Object.is(own, part)) Object.defineProperty(value, key, { value: own });
  }
  return value;
}
