import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Row } from '../contenders/row-job.ts';
import { xorshift } from '../contenders/xorshift.ts';
import { peersOf, runDataScript } from '../harness/python.ts';
import type { Settings } from '../harness/settings.ts';
import { cachedFolder, MissingData } from './cache.ts';
import { partIn, type Part } from './parts.ts';

const COUNT = 262_144;
const VOCABULARY_SIZE = 20_000;
const LETTERS = 'eeettaaooinnsshrdlcumwfgypbvk';
/** One row in five has some of these, so that JSON needs escapes and UTF-8 up to four bytes. */
const UNUSUAL = ['café', 'Größe', 'данные', '数据集', '🙂', '"quoted"', 'end.\n', '—'];

/** About 100 MB of JSON Lines. */
export async function jsonLinesPart(): Promise<Part> {
  const root = await cachedFolder('jsonl', (folder) => {
    const rows = makeRows();
    const sum = (valueOf: (row: Row) => number): number =>
      rows.reduce((total, row) => total + valueOf(row), 0);
    const expected = {
      count: rows.length,
      id_sum: sum(({ id }) => id),
      label_sum: sum(({ label }) => label),
      float_sum_1024: sum(({ x, y, z }) => 1024 * (x + y + z)),
      string_length: sum(({ name, text }) => name.length + text.length),
    };
    mkdirSync(join(folder, 'rows'));
    const lines = rows.map((row) => `${JSON.stringify(row)}\n`);
    writeFileSync(join(folder, 'rows', 'rows.jsonl'), lines.join(''));
    writeFileSync(join(folder, 'rows.json'), JSON.stringify(expected));
  });
  return partIn(root, 'rows');
}

/** The same rows as pyarrow writes them. */
export async function parquetPart({ peers }: Settings): Promise<Part> {
  const { files, expected } = await jsonLinesPart();
  const name = 'rows.parquet';
  const folder = await cachedFolder('parquet', (partial) => {
    const [peer] = peersOf(peers, 'pyarrow');
    if (peer === undefined) {
      throw new MissingData('Give --python a Python with pyarrow to make the data.');
    }
    runDataScript(peer, 'make_parquet.py', [files[0], join(partial, name)]);
  });
  return { files: [join(folder, name)], expected };
}

function makeRows(): Row[] {
  let state = xorshift(1729, 16);
  const random = (): number => ((state = xorshift(state, 1)) >>> 0) / 2 ** 32;
  const below = (limit: number): number => Math.floor(random() * limit);
  const words = Array.from({ length: VOCABULARY_SIZE }, () =>
    Array.from({ length: 2 + below(8) }, () => LETTERS[below(LETTERS.length)]).join(''),
  );
  // Zipf's law, so that the text compresses about as prose does.
  const word = (): string => words[Math.floor(VOCABULARY_SIZE ** random())];
  // Multiples of 1/1024 are exact in float32, so their sum does not depend on order.
  const float = (): number => (below(8192) - 4096) / 1024;

  function text(): string {
    const [target, isPlain] = [51 + below(440), below(5) > 0];
    const chosen: string[] = [];
    for (let length = 0; length < target; length += chosen.at(-1)!.length + 1) {
      chosen.push(isPlain || below(8) > 0 ? word() : UNUSUAL[below(UNUSUAL.length)]);
    }
    return chosen.join(' ');
  }

  return Array.from({ length: COUNT }, (_, id) => ({
    id,
    label: below(1000),
    x: float(),
    y: float(),
    z: float(),
    name: `${word()}-${word()}`,
    text: text(),
  }));
}
