/** From about this size, the speed of a copy matters more than the cost of the call. */
export const LARGE_COPY_BYTES = 4096;

/** `set` moves shared memory a word at a time, where `fill` with a whole source is one memcpy. */
export function copyBytes(source: ArrayBufferView, target: ArrayBufferLike, offset: number): void {
  const { buffer, byteOffset, byteLength } = source;
  if (byteLength === 0) return;
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  if (byteLength < LARGE_COPY_BYTES) new Uint8Array(target, offset, byteLength).set(bytes);
  else Buffer.from(target, offset, byteLength).fill(bytes);
}
