import { NODE } from '../../../src/graph/node.ts';
import { localDisk } from '../../../src/io/writing/local-disk.ts';
import { writeTo } from '../../../src/write.ts';
import { job } from './jobs.ts';

// Writes a job, and waits to be killed before the first rename to a given name.
const [folder, fatalName] = process.argv.slice(2);
const disk = localDisk(folder);

async function rename(from: string, to: string): Promise<void> {
  if (to !== fatalName) return disk.rename(from, to);
  process.send!('waiting');
  return new Promise((resolve) => process.once('message', resolve));
}

const dying = { ...disk, rename };
await writeTo(job(30)[NODE], dying, { threads: 0, seed: 1, shardSize: 10 });
