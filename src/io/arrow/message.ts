import { MillraceError } from '../../errors.ts';
import { checkLimit, damaged, decoding, ensure, MAX_METADATA_BYTES } from '../columnar/limits.ts';
import { endsInside, type Contents } from '../reading/contents.ts';
import { Table } from './flatbuffer.ts';

// The layouts are those of Message.fbs and File.fbs in the Arrow specification.
const MESSAGE = { version: 0, kind: 1, header: 2, bodyLength: 3 };
const KINDS = [undefined, 'schema', 'dictionary', 'records'] as const;
/** Comes before a message's length, except in files from before Arrow 0.15. */
const CONTINUATION = -1;

export const MAGIC = 'ARROW1';

export interface Message {
  readonly kind: NonNullable<(typeof KINDS)[number]>;
  readonly version: number;
  readonly header: Table;
  readonly offset: number;
  readonly bodyStart: number;
  readonly end: number;
}

/** Where a stream ends. It need not have a marker. */
export interface Ending {
  readonly kind: 'end';
  readonly end: number;
}

/** Reads all but the body. */
export async function readMessage(contents: Contents, offset: number): Promise<Message | Ending> {
  const { bytes: prefix, isEnd, damage } = await contents.peek(offset, 8);
  if (isEnd && prefix.length === 0) return { kind: 'end', end: offset };
  const width = prefix.length >= 4 && prefix.readInt32LE() === CONTINUATION ? 8 : 4;
  if (prefix.length < width) throw damage ? damage.error : endsInside('a message');
  const length = prefix.readInt32LE(width - 4);
  const start = offset + width;
  if (length === 0) return { kind: 'end', end: start };
  if (length < 0) throw damaged('a message has a negative length');
  if (start + length > (contents.size ?? Infinity)) throw endsInside('a message');
  checkLimit(length, MAX_METADATA_BYTES, 'bytes in the header of a message');
  const bytes = await contents.read(start, length, 'a message');
  const message = decoding('a message', () =>
    parseMessage(new Table(bytes), offset, start + length),
  );
  if (message.end > (contents.size ?? Infinity)) throw endsInside('a message');
  return message;
}

function parseMessage(table: Table, offset: number, bodyStart: number): Message {
  const kind = KINDS[table.integer(MESSAGE.kind, 1)];
  const header = table.table(MESSAGE.header);
  const end = bodyStart + table.integer(MESSAGE.bodyLength, 8);
  ensure(kind !== undefined && header !== undefined, 'it is of an unknown kind');
  ensure(end >= bodyStart && Number.isSafeInteger(end), 'its body has no valid length');
  return { kind, version: table.integer(MESSAGE.version, 2), header, offset, bodyStart, end };
}

export function notArrow(): MillraceError {
  return new MillraceError(
    'ERR_DATA_LOSS',
    `it is not Arrow data, which begins with "${MAGIC}" or with a schema.`,
  );
}
