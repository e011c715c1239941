import type { Field } from '@uwdata/flechette';
import { MillraceError } from '../../errors.ts';
import { checkLimit, damaged, decoding, ensure, MAX_METADATA_BYTES } from '../columnar/limits.ts';
import type { Contents } from '../reading/contents.ts';
import { countAt, Table } from './flatbuffer.ts';
import { MAGIC, notArrow, readMessage } from './message.ts';
import { fieldsOf } from './schema.ts';

/** What a file says before any of its batches is read. */
export interface Outline {
  readonly fields: readonly Field[];
  /** Where the messages after the schema begin. */
  readonly start: number;
  /** It has the file layout, and not that of a stream. */
  readonly hasFooter: boolean;
  /** The offsets of messages as the footer lists them, if that can be reached. */
  readonly blocks?: Blocks;
}

export interface Blocks {
  readonly dictionaries: readonly number[];
  readonly batches: readonly number[];
}

const FOOTER = { version: 0, schema: 1, dictionaries: 2, batches: 3 };
const BLOCK_BYTES = 24;
/** The footer's length, then the magic. */
const TAIL_BYTES = 4 + MAGIC.length;
/** Writers pad the magic with zeros. */
const SHORTEST_HEAD = 8;
const LONGEST_HEAD = 64;
/** Past this many messages, finding them all would hold up the first record. */
const MAX_WALKED = 4096;

export async function readOutline(contents: Contents): Promise<Outline> {
  const { bytes: head } = await contents.peek(0, LONGEST_HEAD + 8);
  const hasFooter = head.toString('latin1', 0, MAGIC.length) === MAGIC;
  if (hasFooter && contents.size !== undefined) return readFooter(contents, contents.size);
  if (!hasFooter && !mayBeStream(head)) throw notArrow();
  // Between its magic and its footer, a file is a stream.
  let offset = hasFooter ? SHORTEST_HEAD : 0;
  while (hasFooter && offset + 8 < head.length && head.readInt32LE(offset) === 0) offset += 8;
  const first = await readMessage(contents, offset);
  if (first.kind !== 'schema') throw notArrow();
  return { fields: fieldsOf(first.header, first.version), start: first.end, hasFooter };
}

/** Text, or another format's magic, would pass for a vast length. */
function mayBeStream(head: Buffer): boolean {
  if (head.length < 4) return true;
  return head.readInt32LE() === -1 || head.readUInt32LE() <= MAX_METADATA_BYTES;
}

async function readFooter(contents: Contents, size: number): Promise<Outline> {
  const end = Math.max(SHORTEST_HEAD, size - TAIL_BYTES);
  const tail = await contents.read(end, TAIL_BYTES, 'its footer');
  const length = tail.readUInt32LE();
  if (tail.toString('latin1', 4) !== MAGIC || length > end) throw noFooter();
  checkLimit(length, MAX_METADATA_BYTES, 'bytes in its footer');
  const bytes = await contents.read(end - length, length, 'its footer');
  const outline = decoding('the footer', () => {
    const footer = new Table(bytes);
    const fields = fieldsOf(footer.table(FOOTER.schema)!, footer.integer(FOOTER.version, 2));
    const dictionaries = footer.vector(FOOTER.dictionaries, BLOCK_BYTES, countAt);
    const batches = footer.vector(FOOTER.batches, BLOCK_BYTES, countAt);
    for (const offsets of [dictionaries, batches]) {
      const ascend = offsets.every((offset, i) => offset < (offsets[i + 1] ?? end - length));
      ensure(ascend, 'its batches are out of order');
    }
    return { fields, start: batches[0] ?? 0, hasFooter: true, blocks: { dictionaries, batches } };
  });
  if (await hasUnlistedBatch(contents, outline.blocks)) throw damaged('its footer omits a batch');
  return outline;
}

/** Nothing else bears out the footer's count. Other damage is reported in its turn. */
async function hasUnlistedBatch(contents: Contents, { dictionaries, batches }: Blocks) {
  const read = (offset: number) => readMessage(contents, offset).catch(() => undefined);
  const last = await read(batches.at(-1) ?? dictionaries.at(-1) ?? SHORTEST_HEAD);
  return last !== undefined && (await read(last.end))?.kind === 'records';
}

function noFooter(): MillraceError {
  return new MillraceError(
    'ERR_DATA_LOSS',
    'it has no Arrow footer. It is cut short, damaged or still being written.',
  );
}

/** The blocks of a stream that threads can share: one that is whole, with all its dictionaries first. */
export async function walk(contents: Contents, start: number): Promise<Blocks | undefined> {
  const dictionaries: number[] = [];
  const batches: number[] = [];
  for (let offset = start, count = 0; count < MAX_WALKED; count++) {
    // Damage is reported in its turn, after the records before it.
    const message = await readMessage(contents, offset).catch(() => undefined);
    if (message?.kind === 'end') return { dictionaries, batches };
    if (message?.kind === 'records') batches.push(offset);
    else if (message?.kind === 'dictionary' && batches.length === 0) dictionaries.push(offset);
    else return undefined;
    offset = message.end;
  }
  return undefined;
}

/** Only a footer may follow the messages. Anything else would be lost in silence. */
export async function checkEnding(contents: Contents, outline: Outline, offset: number) {
  const { hasFooter } = outline;
  const { bytes, isEnd, damage } = await contents.peek(offset, hasFooter ? MAX_METADATA_BYTES : 64);
  if (damage !== undefined) throw damage.error;
  if (hasFooter && bytes.subarray(-MAGIC.length).toString('latin1') !== MAGIC) throw noFooter();
  if (!isEnd || (!hasFooter && bytes.some((byte) => byte !== 0))) {
    throw damaged('more data follows the end of its stream');
  }
}
