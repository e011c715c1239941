import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { digest } from '../../../src/digest.ts';
import {
  readArrow,
  readCsv,
  readFixedLength,
  readJsonLines,
  readLines,
  readNpy,
  readParquet,
  readTFRecords,
  readWebDataset,
  type Dataset,
  type IteratorOptions,
  type MillraceError,
} from '../../../src/index.ts';
import { numberedLines, toText } from '../helpers.ts';

export const FORMATS = fileURLToPath(new URL('../../../../test/fixtures/formats', import.meta.url));

export const READERS: Record<string, (files: string[]) => Dataset<unknown>> = {
  arrow: readArrow,
  csv: readCsv,
  fixed_length: (files) => readFixedLength(files, { recordBytes: 1 }),
  jsonl: readJsonLines,
  npy: readNpy,
  parquet: readParquet,
  text: readLines,
  tfrecord: readTFRecords,
  webdataset: readWebDataset,
};

export function filesIn(folder: string): Map<string, Buffer> {
  const names = readdirSync(folder).filter((name) => !name.endsWith('.expected.json'));
  return new Map(names.toSorted().map((name) => [name, readFileSync(join(folder, name))]));
}

/** The elements, and the failures without the folder that their files are in. */
export async function outcomesOf(
  dataset: Dataset<unknown>,
  folder: string,
  options: IteratorOptions,
) {
  const failures: string[] = [];
  const onError = ({ code, message }: MillraceError): void => {
    failures.push(`${code} ${message.slice(message.indexOf('Cannot')).replaceAll(folder, '')}`);
  };
  const elements = await dataset.ignoreErrors({ onError }).toArray(options);
  // A digest, since AVA takes seconds to compare as many bytes.
  return { elements: digest(elements), count: elements.length, failures };
}

/** Several spans of a remote file. */
export const LINES = numberedLines(30_000).map((line) => line.padEnd(90, '.'));
export const TEXT = Buffer.from(toText(LINES));

/** As long as `TEXT`, and different in every line. */
export const OTHER_TEXT = Buffer.from(toText(LINES).replaceAll('.', ','));

/** All that printing an error, or looking into it, could show. */
export const exposed = (error: unknown): string => inspect(error, { depth: 9, showHidden: true });
