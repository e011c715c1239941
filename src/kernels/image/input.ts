import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { invalidArgument, messageOf, MillraceError, show, type ErrorCode } from '../../errors.ts';
import { tracked } from '../../imports.ts';
import { RemoteError } from '../../remote/failure.ts';
import { checkRemote, publicName } from '../../remote/location.ts';
import { asBuffer } from '../../tensor/dtypes.ts';

/** The path or the URL of an image file, or its contents. */
export type ImageInput = string | Uint8Array;

const CODE_BY_SYSTEM_CODE: Readonly<Record<string, ErrorCode>> = {
  ENOENT: 'ERR_NOT_FOUND',
  ENOTDIR: 'ERR_NOT_FOUND',
  EISDIR: 'ERR_INVALID_ARGUMENT',
  ENAMETOOLONG: 'ERR_INVALID_ARGUMENT',
  ERR_INVALID_ARG_VALUE: 'ERR_INVALID_ARGUMENT',
  ERR_FS_FILE_TOO_LARGE: 'ERR_LIMIT',
  EMFILE: 'ERR_LIMIT',
  ENFILE: 'ERR_LIMIT',
};

/** Most photos fit, and reading into the same warm memory costs a third of `readFileSync`. */
const scratch = Buffer.allocUnsafeSlow(1 << 20);

/** The image's bytes, valid until the next call. `retain` makes them last. */
export function readInput(input: ImageInput): Buffer {
  if (typeof input !== 'string' && !(input instanceof Uint8Array)) {
    throw invalidArgument(
      `An image is given as a path or as bytes, but got ${show(input)}. ` +
        'To decode one field of a record, call the decoder inside a kernel of your own.',
    );
  }
  return unlessEmpty(input, typeof input === 'string' ? readFile(input) : asBuffer(input));
}

export async function fetchInput(url: string, signal: AbortSignal): Promise<Buffer> {
  const { readWhole } = await tracked(import('../../remote/whole-file.ts'));
  const bytes = await readWhole(checkRemote(url), signal).catch((error: unknown) => {
    signal.throwIfAborted();
    const code = error instanceof RemoteError ? error.kind : 'ERR_DATA_LOSS';
    throw cannotDecode(url, code, messageOf(error), error);
  });
  return unlessEmpty(url, bytes);
}

function unlessEmpty(input: ImageInput, bytes: Buffer): Buffer {
  if (bytes.length === 0) throw cannotDecode(input, 'ERR_DATA_LOSS', 'it is empty.');
  return bytes;
}

export function retain(bytes: Buffer): Buffer {
  return bytes.buffer === scratch.buffer ? Buffer.from(bytes) : bytes;
}

function readFile(path: string): Buffer {
  try {
    const file = openSync(path, 'r');
    try {
      return readToEnd(file);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    const code = CODE_BY_SYSTEM_CODE[(error as NodeJS.ErrnoException).code ?? ''];
    const reason = `it cannot be read (${messageOf(error)}).`;
    throw cannotDecode(path, code ?? 'ERR_DATA_LOSS', reason, error);
  }
}

function readToEnd(file: number): Buffer {
  let length = 0;
  while (length < scratch.length) {
    const count = readSync(file, scratch, length, scratch.length - length, null);
    if (count === 0) return scratch.subarray(0, length);
    length += count;
  }
  return Buffer.concat([scratch, readFileSync(file)]);
}

export function checkPixelCount(
  input: ImageInput,
  { width, height }: { readonly width: number; readonly height: number },
  maxPixels: number,
): void {
  if (width * height <= maxPixels) return;
  throw cannotDecode(
    input,
    'ERR_LIMIT',
    `it has ${width} x ${height} pixels, and the limit is ${maxPixels}. Raise maxPixels to allow it.`,
  );
}

export function cannotDecode(
  input: ImageInput,
  code: ErrorCode,
  reason: string,
  cause?: unknown,
): MillraceError {
  const path = typeof input === 'string' ? publicName(input) : undefined;
  const subject = path !== undefined ? `the image ${path}` : `an image of ${input.length} bytes`;
  return new MillraceError(code, `Cannot decode ${subject}: ${reason}`, {
    source: path === undefined ? undefined : { path },
    cause,
  });
}
