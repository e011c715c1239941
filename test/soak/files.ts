import { fileURLToPath } from 'node:url';
import { globbySync } from 'globby';
import * as millrace from '../../src/index.ts';

const FIXTURES = fileURLToPath(new URL('../../../test/fixtures/', import.meta.url));

type Reader = (files: string[], options: { cycleLength: number }) => millrace.Dataset<unknown>;

const READERS: Record<string, Reader> = {
  '*.{parquet,parquet.gz}': millrace.readParquet,
  '*.{arrow,arrows,feather}': millrace.readArrow,
  '*.{csv,csv.gz}': millrace.readCsv,
  '*.{jsonl,jsonl.gz,jsonl.zst}': millrace.readJsonLines,
  '*.{txt,csv}': millrace.readLines,
  '*.{tfrecord,tfrecord.gz}': millrace.readTFRecords,
  '*.{tar,tar.gz}': millrace.readWebDataset,
  '*.npy': millrace.readNpy,
};

/** Each reader with the files that other tools wrote for it, sound and damaged. */
export const SAMPLES = Object.entries(READERS).map(([pattern, read]) => ({
  read,
  paths: globbySync(`{formats,columnar}/**/${pattern}`, { cwd: FIXTURES, absolute: true }).sort(),
}));
