import { crc32 } from 'node:zlib';
import type { Drop } from '../../engine/reports.ts';
import type { Compression } from '../../io/compression.ts';
import { readText, type Disk } from '../../io/writing/disk.ts';
import { damaged } from '../../io/writing/manifest.ts';
import type { WriteFormat } from '../../io/written/formats.ts';

// Receipts and their names are a stored format, whose version is that of the job's record.

/** Where and how a worker writes its split. */
export interface Destination {
  readonly path: string;
  readonly format: WriteFormat;
  readonly compression: Compression | undefined;
}

/** What one attempt at a split came to. */
export interface Tally {
  readonly split: number;
  readonly elements: number;
  /** Of its shard. A split with no elements has none. */
  readonly bytes: number;
  readonly checksum: number;
  readonly rejects: number;
}

export interface Receipt extends Tally {
  /** The file that holds the attempt's rejects. Its name says all the rest. */
  readonly name: string;
}

const RECEIPT = /^\.split\.(\d+)\.(\d+)\.(\d+)\.(\d+)\.(\d+)$/;

export function receiptNamed(name: string): Receipt | undefined {
  const numbers = RECEIPT.exec(name)?.slice(1).map(Number);
  if (numbers === undefined) return undefined;
  const [split, elements, bytes, checksum, rejects] = numbers;
  return { name, split, elements, bytes, checksum, rejects };
}

export const receiptsAmong = (names: readonly string[]): Receipt[] =>
  names.flatMap((name) => receiptNamed(name) ?? []);

/** It goes in before the shard does, so that no shard is ever without one. */
export async function fileReceipt(
  disk: Disk,
  { split, elements, bytes, checksum }: Omit<Tally, 'rejects'>,
  drops: readonly Drop[],
): Promise<Receipt> {
  const name = ['.split', split, elements, bytes, checksum, drops.length].join('.');
  const lines = drops.map((drop) => `${JSON.stringify(drop)}\n`).join('');
  await disk.publish(name, (append) => append(Buffer.from(lines)));
  return receiptNamed(name)!;
}

export const rejectsOf = async (disk: Disk, { name }: Receipt): Promise<Buffer> =>
  Buffer.from(await readText(disk, name));

/** Attempts at a split can differ, if an element failed in only one. This finds the one that was published. */
export async function receiptOf(
  disk: Disk,
  shard: string,
  receipts: readonly Receipt[],
): Promise<Receipt> {
  const size = await disk.sizeOf(shard);
  let fitting = receipts.filter(({ elements, bytes }) => elements > 0 && bytes === size);
  if (fitting.length > 1) {
    let sum = 0;
    for await (const block of disk.read(shard)) sum = crc32(block, sum);
    fitting = fitting.filter(({ checksum }) => checksum === sum);
  }
  if (fitting.length === 0) throw damaged(disk, shard, 'is not as a worker wrote it');
  return fitting[0];
}
