import { messageOf, MillraceError } from '../../errors.ts';

const MIB = 1024 * 1024;

export const MAX_METADATA_BYTES = 64 * MIB;
/** Of a page, and of all that is decoded at once. */
export const MAX_DECODED_BYTES = 1024 * MIB;
/** Of a page, and of one column among the rows that are decoded at once. */
export const MAX_VALUES = 64 * MIB;
export const MAX_DEPTH = 100;
/** Constant data shrinks without bound, so a ratio applies only above a size. */
const MAX_EXPANSION = 1024;
const FREE_EXPANSION_BYTES = 128 * MIB;

/** `what` is plural, such as "bytes in a page". */
export function checkLimit(count: number, limit: number, what: string): void {
  if (count <= limit) return;
  throw new MillraceError(
    'ERR_LIMIT',
    `it declares ${count} ${what}, and the most allowed is ${limit}. ` +
      'If the file is not damaged, write it again in smaller parts.',
  );
}

export function checkExpansion(storedBytes: number, bytes: number, where: string): void {
  const allowed = Math.max(FREE_EXPANSION_BYTES, storedBytes * MAX_EXPANSION);
  const limit = Math.min(allowed, MAX_DECODED_BYTES);
  checkLimit(bytes, limit, `bytes in ${where} that is stored in ${storedBytes}`);
}

export function damaged(finding: string, cause?: unknown): MillraceError {
  return new MillraceError('ERR_DATA_LOSS', `the file is damaged: ${finding}.`, { cause });
}

export function unsupported(message: string): MillraceError {
  return new MillraceError('ERR_UNSUPPORTED', message);
}

/** Whatever a decoder throws, a read out of bounds included, means that its input is damaged. */
export function decoding<T>(what: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    if (error instanceof MillraceError) throw error;
    throw damaged(`${what} cannot be decoded (${messageOf(error)})`, error);
  }
}

/** For use inside `decoding`. */
export function ensure(holds: boolean, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}

/** Unlike `subarray`, it never gives fewer bytes than were asked for. */
export function within(bytes: Buffer, start: number, length: number): Buffer {
  ensure(start >= 0 && length >= 0 && start + length <= bytes.length, 'it ends too soon');
  return bytes.subarray(start, start + length);
}
