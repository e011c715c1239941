const SMALLEST_SLAB_BYTES = 64 * 1024;
const LOOSEST_FIT = 8;

/**
 * Slabs that no task or element uses, by size. None is ever dropped: V8 does not count shared memory
 * toward a collection, so a dropped slab would stay resident while a new one was made. Their total
 * is the most that was ever in use at once, which memory budgets bound.
 */
const idleSlabs = new Map<number, SharedArrayBuffer[]>();

/** A slab of at least `bytes`. Pages of it that are never written take no memory. */
export function takeSlab(bytes: number): SharedArrayBuffer {
  const size = Math.max(SMALLEST_SLAB_BYTES, 2 ** Math.ceil(Math.log2(bytes)));
  // A larger one that is resident already costs less memory than a new one that fits.
  for (let larger = size; larger <= size * LOOSEST_FIT; larger *= 2) {
    const slab = idleSlabs.get(larger)?.pop();
    if (slab !== undefined) return slab;
  }
  return new SharedArrayBuffer(size);
}

/** The caller vouches that no thread will read or write the slab again. */
export function returnSlab(slab: SharedArrayBuffer): void {
  const idle = idleSlabs.get(slab.byteLength);
  if (idle === undefined) idleSlabs.set(slab.byteLength, [slab]);
  else idle.push(slab);
}

export function dropIdleSlabs(): void {
  idleSlabs.clear();
}
