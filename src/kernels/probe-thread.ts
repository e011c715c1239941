import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers';
import { fileURLToPath } from 'node:url';
import { workerData } from 'node:worker_threads';
import { messageOf } from '../errors.ts';
import { exportedKernels, importWithLoader } from './exports.ts';
import type { ProbeAnswer, ProbeRequest } from './probe.ts';

const { moduleUrls, port, done } = (workerData as { millraceProbe: ProbeRequest }).millraceProbe;

async function describe(moduleUrl: string): Promise<ProbeAnswer> {
  try {
    const namespace = await importWithLoader(moduleUrl);
    // Keys start from a CommonJS module's own exports, which `import` shows under `default`.
    const required = createRequire(import.meta.url).cache[fileURLToPath(moduleUrl)];
    const found = [...exportedKernels(required?.exports ?? namespace)];
    return { kernels: found.map(([keys, { origin, text }]) => ({ keys, origin, text })) };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

function wake(): void {
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
}

process.on('exit', wake);
// Being woken, the caller ends this thread. On Node 24 that aborts the process if a module with a
// top-level await is just finishing, so this one has none, and waits a turn for the kernel's.
void describe(moduleUrls[0]).then((answer) => {
  port.postMessage(answer);
  setImmediate(wake);
});
