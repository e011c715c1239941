import { Header } from 'tar/header';
import { Pax } from 'tar/pax';
import { show } from '../../errors.ts';
import type { Piece } from '../writing/shard-format.ts';
import { BLOCK, padded } from './blocks.ts';
import { KEY_FIELD } from './names.ts';
import { cannotWrite, filesOf } from './sample.ts';

/** A run of samples, with what it takes to tell that they stay apart from their neighbours. */
export interface Samples extends Piece {
  readonly first: number;
  readonly firstKey: string | undefined;
  readonly lastKey: string | undefined;
}

/** Fixed, so that the same samples always give the same bytes. */
const ATTRIBUTES = { type: 'File', mode: 0o644, uid: 0, gid: 0, mtime: new Date(0) } as const;
/** `Header` would split a longer name, and tidy it on the way. */
const LONGEST_NAME = 99;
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
  const isPlain = PLAIN_NAME.test(path);
  const name = isPlain ? path : path.slice(-LONGEST_NAME).replaceAll(/[^\w.-]/g, '_');
  const header = Buffer.allocUnsafe(BLOCK).fill(0);
  new Header({ ...ATTRIBUTES, path: name, size }).encode(header);
  return isPlain ? [header] : [new Pax({ path }).encode(), header];
}
