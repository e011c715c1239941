// A trainer: it saves its ids together with its checkpoint, and goes on from what it has saved.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { Dataset } from '../../../src/index.ts';
import { distribute, distributeWrite, type DistributeOptions } from '../../../src/service/index.ts';
import { bulky, gated, jitter } from '../kernels.ts';

export interface Task {
  readonly count: number;
  readonly options: DistributeOptions;
  /** The file that it saves to, or the folder that it writes. */
  readonly path: string;
  readonly gate: { readonly at: number; readonly path: string };
  readonly mode: 'train' | 'write' | 'stall';
  /** It kills itself after this many batches, of which it has saved only every third. */
  readonly diesAfter?: number;
}

export interface Saved {
  readonly ids: number[];
  readonly checkpoint?: string;
}

const { count, options, path, gate, mode, diesAfter } = JSON.parse(process.argv[2]) as Task;
const source = Dataset.range(count).shuffle(count).map(gated.with(gate)).map(jitter.with(4));

if (mode === 'write') await distributeWrite(source, path, options);
else if (mode === 'stall') {
  for await (const _ of distribute(Dataset.counter().map(bulky.with(1 << 20)), options)) {
    process.kill(process.pid, 'SIGSTOP');
  }
} else {
  const { ids, checkpoint } = (
    existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : { ids: [] }
  ) as Saved;
  const restore = checkpoint === undefined ? undefined : Buffer.from(checkpoint, 'base64');
  const iterator = distribute(source, options).shuffle(25).batch(7).iterator({ restore });
  const save = (): void => {
    const saved: Saved = { ids, checkpoint: Buffer.from(iterator.save()).toString('base64') };
    writeFileSync(`${path}.new`, JSON.stringify(saved));
    renameSync(`${path}.new`, path);
  };
  let steps = 0;
  for await (const batch of iterator) {
    ids.push(...(batch.toArray() as number[]));
    if (++steps === diesAfter) process.kill(process.pid, 'SIGKILL');
    if (steps % 3 === 0) save();
  }
  save();
}
