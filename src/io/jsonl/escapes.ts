const [BACKSLASH, LOWER_U] = Buffer.from('\\u');

/** What each letter after a backslash stands for, or 0. */
const ESCAPED = new Uint8Array(256);
for (const letter of '"\\/bfnrt') {
  ESCAPED[letter.charCodeAt(0)] = (JSON.parse(`"\\${letter}"`) as string).charCodeAt(0);
}

/** Negative for a byte that is not a hexadecimal digit. */
const DIGITS = Int32Array.from({ length: 256 }, (_, byte) => {
  const digit = Number.parseInt(String.fromCharCode(byte), 16);
  return Number.isNaN(digit) ? -1 : digit;
});

/** The code unit of the `\u` escape at `at`, or a negative number. */
function unitAt(bytes: Buffer, at: number, end: number): number {
  if (at + 6 > end || bytes[at] !== BACKSLASH || bytes[at + 1] !== LOWER_U) return -1;
  let unit = 0;
  for (let i = at + 2; i < at + 6; i++) unit = (unit << 4) | DIGITS[bytes[i]];
  return unit;
}

const isHighSurrogate = (unit: number): boolean => unit >> 10 === 0xd800 >> 10;
const isLowSurrogate = (unit: number): boolean => unit >> 10 === 0xdc00 >> 10;

/**
 * Writes the contents of a JSON string as UTF-8, which is never longer, and gives where that ends.
 * It gives -1 for a bad escape, and for half a surrogate pair, which UTF-8 cannot hold.
 */
export function unescapeInto(
  target: Buffer,
  to: number,
  bytes: Buffer,
  at: number,
  end: number,
): number {
  while (at < end) {
    if (bytes[at] !== BACKSLASH) target[to++] = bytes[at++];
    else if (ESCAPED[bytes[at + 1]] !== 0) {
      target[to++] = ESCAPED[bytes[at + 1]];
      at += 2;
    } else {
      let point = unitAt(bytes, at, end);
      if (point < 0 || isLowSurrogate(point)) return -1;
      if (isHighSurrogate(point)) {
        const low = unitAt(bytes, (at += 6), end);
        if (!isLowSurrogate(low)) return -1;
        point = 0x1_0000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
      }
      to = writePoint(target, to, point);
      at += 6;
    }
  }
  return to;
}

const LEAD_BITS = [0, 0xc0, 0xe0, 0xf0];

function writePoint(target: Buffer, to: number, point: number): number {
  let following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x1_0000 ? 2 : 3;
  target[to++] = LEAD_BITS[following] | (point >> (6 * following));
  while (following-- > 0) target[to++] = 0x80 | ((point >> (6 * following)) & 0x3f);
  return to;
}
