import { MillraceError } from '../../../src/errors.ts';
import type { FileOptions } from '../../../src/io/file-options.ts';
import { PlainContents } from '../../../src/io/reading/contents.ts';
import type { Format, Place } from '../../../src/io/reading/format.ts';
import { isLastPart, readSpan } from '../../../src/io/reading/part.ts';
import type { StoredFile } from '../../../src/io/storage.ts';
import type { Encoding, Piece, ShardFormat } from '../../../src/io/writing/shard-format.ts';
import { valueAt } from '../../../src/tensor/table/column.ts';

/** A shard of these groups of elements. Each piece is cloned, as if it came from another thread. */
export async function shardOf<Made extends Piece>(
  format: ShardFormat<Made>,
  groups: readonly (readonly unknown[])[],
  { spec, compression }: Partial<Encoding> = {},
): Promise<Buffer> {
  const assembler = await format.assemble!();
  const parts = [assembler.head];
  let first = 0;
  for (const group of groups) {
    const piece = structuredClone(await format.encode(group, { first, spec, compression }));
    assembler.add(piece);
    parts.push(piece.bytes);
    first += group.length;
  }
  return Buffer.concat([...parts, assembler.tail()]);
}

export function contentsOf(bytes: Buffer): PlainContents {
  const file: Partial<StoredFile> = {
    stamp: { size: bytes.length, identity: '', version: '' },
    read: (offset, length) => Promise.resolve(bytes.subarray(offset, offset + length)),
  };
  return new PlainContents('memory', file as StoredFile);
}

/** The records of a file in memory, which is quick enough for thousands. A failure becomes its code. */
export async function readBytes<Options extends FileOptions, Layout, At extends Place>(
  format: Format<Options, Layout, At>,
  bytes: Buffer,
  options = {} as Options,
): Promise<unknown[]> {
  const contents = contentsOf(bytes);
  const preface = await format.open(contents, options).catch((error: MillraceError) => error);
  if (preface instanceof MillraceError) return [preface.code];
  const file = { contents, options, layout: preface.layout };
  const part = await readSpan(format as Format<Options, Layout>, file, {
    from: preface.start,
    stop: Infinity,
  });
  // Only an error that the format did not foresee has a cause.
  if (part.failure?.error.cause !== undefined) throw part.failure.error;
  if (!isLastPart(part)) throw new Error('The file is too large for one part.');
  const records = part.blocks.flatMap(({ column, problems }) =>
    Array.from(
      { length: column.length },
      (_, row) => problems?.find((problem) => problem.row === row)?.code ?? valueAt(column, row),
    ),
  );
  return part.failure ? [...records, part.failure.error.code] : records;
}

export const withCodes = (records: readonly unknown[]): unknown[] =>
  records.map((record) => (record instanceof MillraceError ? record.code : record));

/** Whole numbers below a bound, the same for each seed. */
export function seeded(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => (state = (state * 48_271) % 2_147_483_647) % bound;
}

export function withBitFlipped(bytes: Buffer, bit: number): Buffer {
  const copy = Buffer.from(bytes);
  copy[bit >> 3] ^= 1 << (bit & 7);
  return copy;
}
