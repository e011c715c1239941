import { fileURLToPath } from 'node:url';
import {
  MessageChannel,
  receiveMessageOnPort,
  Worker,
  workerData,
  type MessagePort,
} from 'node:worker_threads';
import { invalidArgument, type MillraceError } from '../errors.ts';
import type { KernelDefinition } from '../graph/functions.ts';
import { cannotLoad } from './exports.ts';

export interface ProbedKernel extends Pick<KernelDefinition, 'origin' | 'text'> {
  readonly keys: readonly string[];
}

export interface ProbeRequest {
  /** The module to import, and then those whose probes are waiting for this one. */
  readonly moduleUrls: readonly string[];
  readonly port: MessagePort;
  /** Becomes 1 once there is an answer, or never will be. */
  readonly done: Int32Array;
}

export type ProbeAnswer = { readonly kernels: ProbedKernel[] } | { readonly problem: string };

const THREAD_URL = new URL('./probe-thread.js', import.meta.url).href;
/** A thread that is given a file fails under the host's --input-type, and `eval` skips its --import. */
const STARTER = new URL(
  `data:text/javascript,${encodeURIComponent(`import ${JSON.stringify(THREAD_URL)};`)}`,
);
const PATIENCE_MS = 60_000;

const answers = new Map<string, readonly ProbedKernel[]>();

export function stillLoading(path: string): MillraceError {
  return invalidArgument(
    `The kernel's module ${path} has not finished loading. ` +
      'Move the kernel to a module that does not itself serialize or deserialize the pipeline.',
  );
}

/**
 * The kernels of a module that `require` cannot load, such as one with a top-level await. A thread
 * imports it, as the pool's threads would, while this one waits.
 */
export function probe(moduleUrl: string): readonly ProbedKernel[] {
  const known = answers.get(moduleUrl);
  if (known !== undefined) return known;
  const path = fileURLToPath(moduleUrl);
  const outer = (workerData as { millraceProbe?: ProbeRequest } | null)?.millraceProbe;
  if (outer?.moduleUrls.includes(moduleUrl)) throw stillLoading(path);
  const answer = ask([moduleUrl, ...(outer?.moduleUrls ?? [])]);
  if ('problem' in answer) throw cannotLoad(path, answer.problem);
  answers.set(moduleUrl, answer.kernels);
  return answer.kernels;
}

function ask(moduleUrls: readonly string[]): ProbeAnswer {
  const { port1: inbox, port2: port } = new MessageChannel();
  const done = new Int32Array(new SharedArrayBuffer(4));
  const thread = new Worker(STARTER, {
    workerData: { millraceProbe: { moduleUrls, port, done } satisfies ProbeRequest },
    transferList: [port],
  });
  // Whatever matters is in the answer.
  thread.on('error', () => {}).unref();
  const isLate = Atomics.wait(done, 0, 0, PATIENCE_MS) === 'timed-out';
  const answer = receiveMessageOnPort(inbox)?.message as ProbeAnswer | undefined;
  inbox.close();
  void thread.terminate();
  const problem = isLate ? `It took over ${PATIENCE_MS / 1000} s.` : 'It never finished loading.';
  return answer ?? { problem };
}
