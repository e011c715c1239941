// A program that exits while two threads, set up as the pool sets up its own, decode for ever.
// The addon is kept out, since it is the other decoders that need the pool's guard.
import './without-addon.ts';
import { once } from 'node:events';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { Beacon, prepareToStop } from '../../../src/kernels/beacon.ts';
import { decodeImage } from '../../../src/kernels/image/index.ts';

const path = process.argv[2];

if (isMainThread) {
  const started = [0, 1].map(() => {
    const beacon = new Int32Array(
      new SharedArrayBuffer(Beacon.length * Int32Array.BYTES_PER_ELEMENT),
    );
    process.on('exit', () => prepareToStop(beacon));
    const workerData = { millrace: { beacon } };
    return once(new Worker(new URL(import.meta.url), { argv: [path], workerData }), 'message');
  });
  await Promise.all(started);
  process.exit(7);
}

const decode = decodeImage({ size: [8, 8] });
await decode(path);
parentPort?.postMessage('decoding');
for (;;) await decode(path);
