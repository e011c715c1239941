// Stores the examples that no fixture has yet: node dist/test/serialization/record.js NEW_FILE.json
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readSome } from '../support/resume.ts';
import {
  examples,
  FOLDER,
  KERNEL_ROOT,
  optionsOf,
  recorded,
  spell,
  type Recorded,
} from './examples.ts';

const base64 = (bytes: Uint8Array) => Buffer.from(bytes).toString('base64');

const known = new Map(recorded);
const added: Record<string, Recorded> = {};
for (const [name, build] of Object.entries(examples)) {
  if (known.has(name)) continue;
  const dataset = build();
  const bytes = base64(dataset.serialize({ kernelRoot: KERNEL_ROOT }));
  const iterator = dataset.iterator(optionsOf(name));
  const first = await readSome(iterator, 1);
  const checkpoint = base64(iterator.save());
  const elements = [...first, ...(await readSome(iterator, Infinity))].map(spell);
  added[name] = { bytes, checkpoint, elements };
}
writeFileSync(join(FOLDER, process.argv[2]), `${JSON.stringify(added, null, 2)}\n`, { flag: 'wx' });
