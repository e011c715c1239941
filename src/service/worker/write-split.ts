import { crc32 } from 'node:zlib';
import { PassIterator, type DatasetIterator } from '../../engine/iterator.ts';
import { Pass, type IteratorOptions } from '../../engine/pass.ts';
import type { Drop } from '../../engine/reports.ts';
import { encodeInPool, encoderFor, type Recipe } from '../../engine/writing/encode.ts';
import type { Node } from '../../graph/operator.ts';
import { diskFor } from '../../io/writing/disk-for.ts';
import { diskError, ifPresent, type Disk } from '../../io/writing/disk.ts';
import { Grouper, type Group } from '../../io/writing/groups.ts';
import { shardName } from '../../io/writing/manifest.ts';
import type { Encoded } from '../../io/writing/shard-encoder.ts';
import { FORMATS } from '../../io/written/formats.ts';
import type { WriteOrder } from '../wire.ts';
import { fileReceipt, receiptOf, receiptsAmong, type Receipt } from '../writing/receipts.ts';
import { checkClaimed } from '../writing/site.ts';
import type { Outbox } from './outbox.ts';

/** Gives the receipt of the split's shard, whether this attempt published it or another did. */
export async function writeSplit(
  root: Node,
  order: WriteOrder,
  outbox: Outbox,
  options: IteratorOptions,
): Promise<Receipt> {
  const { split, destination } = order;
  const disk = diskFor(destination.path);
  const shard = shardName(split, encoderFor({ ...destination, spec: root.spec }).extension);
  try {
    await checkClaimed(disk);
    const isThere = (await ifPresent(disk.sizeOf(shard))) !== undefined;
    const own = isThere ? undefined : await attempt(root, order, { disk, shard, outbox, options });
    if (own !== undefined) return own;
    const receipts = receiptsAmong(await disk.list()).filter((receipt) => receipt.split === split);
    return await receiptOf(disk, shard, receipts);
  } catch (error) {
    throw diskError(error, disk);
  }
}

interface Attempt {
  readonly disk: Disk;
  readonly shard: string;
  readonly outbox: Outbox;
  readonly options: IteratorOptions;
}

/** Undefined if another attempt was first. */
async function attempt(
  root: Node,
  { split, epoch, destination: { format, compression } }: WriteOrder,
  { disk, shard, outbox, options: given }: Attempt,
): Promise<Receipt | undefined> {
  const options = { ...given, signal: outbox.signal };
  const recipe = { format, compression, spec: root.spec };
  const pass = new Pass(root, { ...options, epoch });
  const drops: Drop[] = [];
  pass.run.reports.onDrop = (drop) => drops.push(drop);
  const iterator = new PassIterator(pass);
  const groups = encodedGroups(iterator, recipe, options);
  const tally = { split, elements: 0, bytes: 0, checksum: 0 };
  let receipt: Receipt | undefined;
  // A worker that was frozen until the job had finished is to leave nothing in the folder.
  const certify = (): Promise<Receipt> =>
    outbox.verify().then(() => fileReceipt(disk, tally, drops));
  try {
    let next = await groups.next();
    if (next.done) return await certify();
    const isFirst = await disk.publish(shard, async (append) => {
      const file = await encoderFor(recipe).begin((bytes) => {
        tally.bytes += bytes.length;
        if (bytes.length > 0) tally.checksum = crc32(bytes, tally.checksum);
        return append(bytes);
      });
      for (; !next.done; next = await groups.next()) {
        const [group, encoded] = next.value;
        await file.add(encoded);
        tally.elements += group.elements.length;
      }
      await file.end();
      receipt = await certify();
    });
    return isFirst ? receipt : undefined;
  } finally {
    await iterator.return();
    await groups.return();
  }
}

async function* encodedGroups(
  iterator: DatasetIterator<unknown>,
  recipe: Recipe,
  options: IteratorOptions,
): AsyncGenerator<[Group, Encoded], void> {
  const grouper = new Grouper(FORMATS[recipe.format].writing.groupBytes, 0);
  // Thrown through the encoding, the pipeline's error would lose its node.
  let fault: { readonly thrown: unknown } | undefined;
  async function* read(): AsyncGenerator<Group, void> {
    try {
      for await (const chunk of iterator.chunks()) yield* grouper.add(chunk);
      if (iterator.position > 0) yield grouper.cut();
    } catch (thrown) {
      fault = { thrown };
    }
  }
  yield* encodeInPool(read(), recipe, options);
  if (fault !== undefined) throw fault.thrown;
}
