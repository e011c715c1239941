import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import sharp from 'sharp';
import { write } from '../loaders/project.ts';

/** The files that the examples of any page may read. */
export async function writeSampleFiles(folder: string): Promise<void> {
  const picture = sharp({ create: { width: 64, height: 48, channels: 3, background: 'teal' } });
  const jpeg = await picture.jpeg().toBuffer();
  const files = {
    'photos/cats/1.jpg': jpeg,
    'photos/dogs/2.jpg': jpeg,
    'photos/dogs/3.png': await picture.png().toBuffer(),
    'squares.pb': readFileSync('test/fixtures/graphs/range_square.pb'),
    'data/header.txt': 'time event\n',
    'data/logs/monday.txt.gz': gzipSync('09:00 start\n17:00 stop\n'),
    'data/reviews/may.jsonl.gz': gzipSync('{"stars":5}\n{"stars":\n{"stars":2}\n'),
  };
  for (const [path, contents] of Object.entries(files)) await write(join(folder, path), contents);
}
