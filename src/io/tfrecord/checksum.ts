/** Castagnoli's, reflected. `zlib.crc32` has another. */
const POLYNOMIAL = 0x82f63b78;
const MASK_DELTA = 0xa282ead8;

/** Entry `256 * n + byte` is the remainder of that byte with `n` zero bytes after it. */
const TABLE = new Int32Array(16 * 256);
for (let byte = 0; byte < 256; byte++) {
  let remainder = byte;
  for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 && POLYNOMIAL);
  TABLE[byte] = remainder;
}
for (let entry = 256; entry < TABLE.length; entry++) {
  TABLE[entry] = (TABLE[entry - 256] >>> 8) ^ TABLE[TABLE[entry - 256] & 0xff];
}

/** The masked CRC-32C that a TFRecord file stores, as a signed integer. */
export function checksum(view: DataView, start: number, end: number): number {
  let crc = -1;
  let at = start;
  for (; at + 16 <= end; at += 16) {
    // The one term that waits for the previous round comes last, so that rounds overlap.
    crc =
      remainderOf(view.getInt32(at + 12, true), 0) ^
      remainderOf(view.getInt32(at + 8, true), 0x400) ^
      remainderOf(view.getInt32(at + 4, true), 0x800) ^
      remainderOf(view.getInt32(at, true) ^ crc, 0xc00);
  }
  for (; at + 4 <= end; at += 4) crc = remainderOf(view.getInt32(at, true) ^ crc, 0);
  for (; at < end; at++) crc = (crc >>> 8) ^ TABLE[(crc ^ view.getUint8(at)) & 0xff];
  return (((~crc >>> 15) | (~crc << 17)) + MASK_DELTA) | 0;
}

/** `base` is 256 times the number of bytes that follow the word in its round. */
function remainderOf(word: number, base: number): number {
  return (
    TABLE[base + 0x300 + (word & 0xff)] ^
    TABLE[base + 0x200 + ((word >>> 8) & 0xff)] ^
    TABLE[base + 0x100 + ((word >>> 16) & 0xff)] ^
    TABLE[base + (word >>> 24)]
  );
}
