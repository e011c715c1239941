import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Dataset } from 'millrace';
import { encodeExample } from 'millrace/tensorflow';
import type { Sample } from './run.ts';

const SENTENCES = [
  'The race carries water from the pond to the wheel.',
  'Am Mühlbach klappert das Rad.',
  '水車はゆっくり回る。',
  'A document may mention <|endoftext|> and carry on.',
];

const CITIES = ['Holtsville', 'Zürich', '"Washington, D.C."'];

function writeLines(path: string, lines: readonly string[]): void {
  writeFileSync(path, lines.map((line) => `${line}\n`).join(''));
}

/** 24 pictures that go from blue to red, and a file that is no picture. */
export const photos: Sample = {
  input: '.',
  async make(folder) {
    const { default: sharp } = await import('sharp');
    for (let index = 0; index < 24; index++) {
      const background = { r: 10 * index, g: 100, b: 230 - 10 * index };
      const picture = sharp({ create: { width: 320, height: 240, channels: 3, background } });
      await picture
        .jpeg({ quality: 95 })
        .toFile(join(folder, `${String(index).padStart(2, '0')}.jpg`));
    }
    writeFileSync(join(folder, 'broken.jpg'), 'This is not a picture.');
  },
};

/** 200 documents of one to seven sentences. */
export const documents: Sample = {
  input: 'documents.jsonl',
  make(folder) {
    const lines = Array.from({ length: 200 }, (_, id) => {
      const sentences = Array.from(
        { length: 1 + (id % 7) },
        (_, at) => SENTENCES[(id + at) % SENTENCES.length],
      );
      return JSON.stringify({ id, text: sentences.join(' ') });
    });
    writeLines(join(folder, this.input), lines);
  },
};

/** 1,000 orders, with ids beyond 2^53 and postcodes that begin with zeros. */
export const orders: Sample = {
  input: 'orders.csv',
  make(folder) {
    const rows = Array.from({ length: 1000 }, (_, index) => [
      2n ** 53n + BigInt(index),
      String(501 + index).padStart(5, '0'),
      CITIES[index % CITIES.length],
      (index / 4).toFixed(2),
      index % 2 === 0,
    ]);
    writeLines(join(folder, this.input), [
      'id,postcode,city,price,paid',
      ...rows.map((row) => row.join(',')),
    ]);
  },
};

/** 2,000 Examples in four files. Each has a label from 0 to 9, and 64 floats that follow from it. */
export const records: Sample = {
  input: '*.tfrecord',
  async make(folder) {
    await Dataset.range(2000)
      .map((index) => index % 10)
      .map((label) =>
        encodeExample({
          x: Float32Array.from({ length: 64 }, (_, at) => (at % 10 === label ? 1 : 0)),
          label: BigInt(label),
        }),
      )
      .write(folder, { format: 'tfrecord', shardSize: 500 });
  },
};
