import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Report } from '../harness/job.ts';
import { peersOf, runDataScript } from '../harness/python.ts';
import type { Settings } from '../harness/settings.ts';
import { formatNumber } from '../harness/table.ts';
import { cachedFolder, MissingData } from './cache.ts';

export interface Part {
  readonly files: readonly string[];
  /** The check values of one pass. */
  readonly expected: Report;
}

/** A part of what make_data.py writes. */
export async function findPart(
  name: 'records' | 'text' | 'csv',
  { data, peers }: Settings,
): Promise<Part> {
  if (data !== undefined) return partIn(data, name);
  const generated = await cachedFolder(name, (folder) => {
    const [peer] = name === 'records' ? peersOf(peers, 'tf.data') : peers;
    if (peer === undefined) {
      throw new MissingData(
        'Give --python a Python with tf.data to make the data, or give --data.',
      );
    }
    runDataScript(peer, 'make_data.py', [folder, name]);
  });
  return partIn(generated, name);
}

/** A part is a folder of files, and its check values beside it in `NAME.json`. */
export function partIn(root: string, name: string): Part {
  const folder = join(root, name);
  if (!existsSync(`${folder}.json`)) {
    throw new Error(`There is no ${folder}.json. Give --data a folder that make_data.py wrote.`);
  }
  return {
    files: readdirSync(folder)
      .toSorted()
      .map((file) => join(folder, file)),
    expected: JSON.parse(readFileSync(`${folder}.json`, 'utf8')),
  };
}

/** The part as one file that holds its rows `copies` times, under one header if it has any. */
export async function joinedPart(
  { files, expected }: Part,
  extension: 'csv' | 'jsonl',
  copies: number,
): Promise<Part> {
  const name = `rows.${extension}`;
  const folder = await cachedFolder(`${extension}-${copies}x`, (partial) => {
    const contents = files.map((file) => readFileSync(file));
    const headerBytes = extension === 'csv' ? contents[0].indexOf('\n') + 1 : 0;
    const rows = Buffer.concat(contents.map((bytes) => bytes.subarray(headerBytes)));
    const header = contents[0].subarray(0, headerBytes);
    return writeFile(join(partial, name), [header, ...Array<Buffer>(copies).fill(rows)]);
  });
  return { files: [join(folder, name)], expected: multiplied(expected, copies) };
}

export function multiplied(sums: Report, factor: number): Report {
  return Object.fromEntries(Object.entries(sums).map(([key, sum]) => [key, sum * factor]));
}

export function describePart({ files, expected }: Part): string {
  const megabytes = files.reduce((total, file) => total + statSync(file).size, 0) / 1e6;
  const place = files.length === 1 ? 'one file' : `${files.length} files`;
  return `${expected.count.toLocaleString('en-US')} records in ${place}, ${formatNumber(megabytes)} MB.`;
}
