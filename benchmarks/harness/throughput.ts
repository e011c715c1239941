import { monitorEventLoopDelay } from 'node:perf_hooks';
import type { Report } from './job.ts';
import { cpuMicroseconds, mainThreadMicroseconds, peakRss } from './usage.ts';

/** Does some work, and resolves to the number of elements in it. */
export type Step = () => Promise<number>;

/** Times `step` after a warm-up of a third of the length. peers/harness.py does the same. */
export async function measureThroughput(step: Step, seconds: number): Promise<Report> {
  const start = performance.now();
  await step();
  const firstMs = performance.now() - start;
  await repeatFor(step, seconds / 3);

  const delay = monitorEventLoopDelay({ resolution: 1 });
  // Its timer costs a little, so only the workload that reports the delay turns it on.
  if (process.env.WATCH_EVENT_LOOP) delay.enable();
  const [cpuBefore, mainBefore] = [cpuMicroseconds(), mainThreadMicroseconds()];
  const { elements, elapsed } = await repeatFor(step, seconds);
  const cpu = cpuMicroseconds() - cpuBefore;
  delay.disable();
  return {
    ...(delay.count > 0 && { loopP99: delay.percentile(99) / 1e6, loopMax: delay.max / 1e6 }),
    rate: elements / elapsed,
    cpuEach: cpu / elements,
    mainPercent: (100 * (mainThreadMicroseconds() - mainBefore)) / cpu,
    firstMs,
    peakRss: peakRss(),
  };
}

async function repeatFor(
  step: Step,
  seconds: number,
): Promise<{ elements: number; elapsed: number }> {
  const start = performance.now();
  let [elements, elapsed] = [0, 0];
  while (elapsed < seconds) {
    elements += await step();
    elapsed = (performance.now() - start) / 1000;
  }
  return { elements, elapsed };
}

/** The next element of a stream that has no end. */
export async function nextOf<T>(iterator: AsyncIterator<T>): Promise<T> {
  const result = await iterator.next();
  if (result.done) throw new Error('Wrong output: the stream ended early.');
  return result.value;
}
