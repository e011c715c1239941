import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Dataset } from 'millrace';
import { xorshift } from '../contenders/xorshift.ts';
import { cachedFolder } from './cache.ts';
import { partIn, type Part } from './parts.ts';

const FILES = 16;
const RECORDS_A_FILE = 32_000;
const FLOATS = 64;

/** Records of the number, fields and size of those that make_data.py writes, made without Python. */
export async function examplesPart(): Promise<Part> {
  const root = await cachedFolder('examples', async (folder) => {
    const expected = { count: 0, id_sum: 0, label_sum: 0, name_bytes: 0, x_sum_1024: 0 };
    const examples = Dataset.range(FILES * RECORDS_A_FILE).map((id) => {
      const draw = (field: number): number => xorshift(id * 100 + field, 4) >>> 0;
      const steps = Float32Array.from({ length: FLOATS }, (_, i) => (draw(i) % 8192) - 4096);
      const label = draw(FLOATS) % 1000;
      const name = `${draw(FLOATS + 1).toString(36)}-${draw(FLOATS + 2).toString(36)}`;
      expected.count++;
      expected.id_sum += id;
      expected.label_sum += label;
      expected.name_bytes += name.length;
      expected.x_sum_1024 += steps.reduce((sum, step) => sum + step);
      return { id: BigInt(id), label: BigInt(label), name, x: steps.map((step) => step / 1024) };
    });
    const records = join(folder, 'records');
    await examples.write(records, { format: 'tfrecord', shardSize: RECORDS_A_FILE });
    rmSync(join(records, 'manifest.json'));
    writeFileSync(`${records}.json`, JSON.stringify(expected));
  });
  return partIn(root, 'records');
}
