import { clearInterval, setInterval } from 'node:timers';
import type { Prepared } from '../../graph/functions.ts';
import { tracked } from '../../imports.ts';
import { Beacon, poolThread } from '../../kernels/beacon.ts';
import { loadKernel } from '../../kernels/exports.ts';
import { locate, type Culprit } from '../blame.ts';
import { drawsUnder } from '../call-context.ts';
import { unpack } from '../codec/unpack.ts';
import { setUp } from '../local-calls.ts';
import type { KernelReference, StepDescription } from '../pool/tasks.ts';
import { Step } from '../step.ts';

interface Loaded extends Prepared {
  readonly args: unknown;
}

interface Known {
  readonly reference: KernelReference;
  ready?: Promise<Loaded> | undefined;
}

const PULSE_MS = 20;

const known = new Map<number, Known>();

export function learnKernel(reference: KernelReference): void {
  known.set(reference.id, { reference });
}

export function forgetKernel(id: number): void {
  known.delete(id);
}

export function loadSteps(
  descriptions: readonly StepDescription[],
  signal: AbortSignal,
): Promise<Step[]> {
  const beacon = poolThread!.beacon!;
  return Promise.all(
    descriptions.map(async (description, number) => {
      const { rules, culprit, key, round } = description;
      const kernel = known.get(description.kernel)!;
      const { call, state, args } = await (kernel.ready ??= load(kernel.reference, culprit));
      const site = { epoch: round, args, state, signal, drawsFor: drawsUnder(() => key) };
      return new Step({ rules, culprit, site, call, watch: { beacon, number } });
    }),
  );
}

let importing: Promise<unknown> = Promise.resolve();

/** From Node 24 on, a CommonJS module cannot require one that another import is still loading. */
function importInTurn({ address }: KernelReference): ReturnType<typeof loadKernel> {
  const turn = importing.then(() => tracked(loadKernel(address)));
  importing = turn.catch(() => undefined);
  return turn;
}

/** Loading a module or a model counts against no call's time limit. */
async function load(reference: KernelReference, culprit: Culprit): Promise<Loaded> {
  const beacon = poolThread!.beacon!;
  beacon[Beacon.untimed]++;
  try {
    const definition = await importInTurn(reference).catch((error: unknown) => {
      throw locate(error, culprit);
    });
    const [args] = unpack(reference.args);
    return { ...(await setUp({ definition, args }, culprit)), args };
  } finally {
    beacon[Beacon.untimed]--;
  }
}

/** Shows the pool that this thread's event loop turns while timed calls wait. */
export async function whilePulsing<T>(
  steps: readonly StepDescription[],
  work: () => Promise<T>,
): Promise<T> {
  if (steps.every(({ rules }) => rules.timeoutMs === undefined)) return work();
  const timer = setInterval(() => poolThread!.beacon![Beacon.pulse]++, PULSE_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
