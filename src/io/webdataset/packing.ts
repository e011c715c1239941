import { Header } from 'tar/header';
import { Pax } from 'tar/pax';
import { show } from '../../errors.ts';
import type { Piece } from '../writing/shard-format.ts';
import { BLOCK, CHECKSUM, NAME, padded, SIZE } from './blocks.ts';
import { KEY_FIELD } from './names.ts';
import { cannotWrite, filesOf } from './sample.ts';

/** A run of samples, with what it takes to tell that they stay apart from their neighbours. */
export interface Samples extends Piece {
  readonly first: number;
  readonly firstKey: string | undefined;
  readonly lastKey: string | undefined;
}

/** The attributes are fixed, so that the same samples always give the same bytes. */
const TEMPLATE = Buffer.alloc(BLOCK);
new Header({ type: 'File', mode: 0o644, uid: 0, gid: 0, mtime: new Date(0) }).encode(TEMPLATE);
TEMPLATE.fill(' ', CHECKSUM.start, CHECKSUM.end);

const LONGEST_NAME = NAME.end - NAME.start;
const PLAIN_NAME = new RegExp(`^[ -~]{1,${LONGEST_NAME}}$`);
const ZEROS = new Uint8Array(BLOCK);

export function packSamples(elements: readonly unknown[], first: number): Samples {
  const parts: Uint8Array[] = [];
  const keys: string[] = [];
  for (const [i, element] of elements.entries()) {
    const { key, files } = filesOf(element, first + i);
    checkApart(keys.at(-1), key, first + i);
    keys.push(key);
    for (const { path, bytes } of files) {
      const padding = ZEROS.subarray(0, padded(bytes.length) - bytes.length);
      parts.push(...headersOf(path, bytes.length), bytes, padding);
    }
  }
  return { bytes: Buffer.concat(parts), first, firstKey: keys[0], lastKey: keys.at(-1) };
}

export function checkApart(
  previous: string | undefined,
  key: string | undefined,
  index: number,
): void {
  if (key === undefined || key !== previous) return;
  throw cannotWrite(
    index,
    `"${KEY_FIELD}" is ${show(key)}, as in the element before, so they would read back as one.`,
  );
}

function headersOf(path: string, size: number): Uint8Array[] {
  if (PLAIN_NAME.test(path)) return [headerOf(path, size)];
  const standIn = path.slice(-LONGEST_NAME).replaceAll(/[^\w.-]/g, '_');
  return [new Pax({ path }).encode(), headerOf(standIn, size)];
}

/** A `Header` for each file would take most of the time that small samples do. */
function headerOf(name: string, size: number): Uint8Array {
  const header = Buffer.from(TEMPLATE);
  header.write(name, NAME.start, 'latin1');
  header.write(size.toString(8).padStart(11, '0'), SIZE.start, 'latin1');
  let sum = 0;
  for (let i = 0; i < BLOCK; i++) sum += header[i];
  header.write(`${sum.toString(8).padStart(6, '0')}\0`, CHECKSUM.start, 'latin1');
  return header;
}
