import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { globbySync } from 'globby';
import * as millrace from '../../src/index.ts';
import { cutting, serveFiles, WebServer } from '../support/web-server.ts';
import { events } from './interruptions.ts';
import { recordOf } from './kernels.ts';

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

interface TextFormat {
  readonly read: Reader;
  readonly head: string;
  readonly lineOf: (id: number) => string;
  readonly elementOf: (id: number) => unknown;
}

const textOf = (id: number): string => recordOf(id).text;

export const TEXT_FORMATS: readonly TextFormat[] = [
  { read: millrace.readLines, head: '', lineOf: textOf, elementOf: textOf },
  {
    read: millrace.readJsonLines,
    head: '',
    lineOf: (id) => JSON.stringify(recordOf(id)),
    elementOf: recordOf,
  },
  {
    read: (files, options) =>
      millrace.readCsv(files, { ...options, columns: { id: 'int32', text: 'string' } }),
    head: 'id,text\n',
    lineOf: (id) => `${id},"${textOf(id)}\n"`,
    elementOf: (id) => ({ id, text: `${textOf(id)}\n` }),
  },
];

type Files = ReadonlyMap<string, Buffer>;
type Place = AsyncDisposable & { readonly root: string };

export async function onDisk(files: Files): Promise<Place> {
  const root = await mkdtemp(join(tmpdir(), 'millrace-soak-'));
  for (const [name, bytes] of files) await writeFile(join(root, name), bytes);
  return { root, [Symbol.asyncDispose]: () => rm(root, { recursive: true }) };
}

export async function onServer(files: Files): Promise<Place> {
  const server = await WebServer.start(cutting(serveFiles(files), 0.1));
  events.downloads += files.size;
  return { root: server.url, [Symbol.asyncDispose]: () => server.stop() };
}
