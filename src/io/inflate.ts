import type { Transform } from 'node:stream';
import { messageOf, MillraceError } from '../errors.ts';
import { systemCodeOf } from '../file-error.ts';

/**
 * Runs blocks through one of zlib's streams. `pipeline` would drop buffered output at a failure,
 * and then the number of good records before the failure would depend on timing.
 */
export async function* inflate(
  stream: Transform,
  input: AsyncIterator<Buffer, void>,
  format: string,
): AsyncGenerator<Buffer, void> {
  let wake: (() => void) | undefined;
  const notify = (): void => wake?.();
  stream.on('readable', notify).on('end', notify).on('error', notify);
  try {
    for (;;) {
      const block = stream.read() as Buffer | null;
      if (block !== null) yield block;
      else if (stream.errored) throw invalidData(format, stream.errored);
      else if (stream.readableEnded) return;
      else if (stream.writableLength > 0 || stream.writableEnded) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      } else {
        const next = await input.next();
        if (next.done) stream.end();
        else stream.write(next.value, notify);
      }
    }
  } finally {
    stream.destroy();
  }
}

export function cutShort(format: string, cause?: unknown): MillraceError {
  return new MillraceError('ERR_DATA_LOSS', `the ${format} data is cut short.`, { cause });
}

export function invalidData(format: string, cause: unknown): MillraceError {
  if (systemCodeOf(cause) === 'Z_BUF_ERROR') return cutShort(format, cause);
  return new MillraceError(
    'ERR_DATA_LOSS',
    `the ${format} data is not valid (${messageOf(cause)}). ` +
      'Either the file is damaged, or the compression option must name another format.',
    { cause },
  );
}
