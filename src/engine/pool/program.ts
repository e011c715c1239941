import { MillraceError } from '../../errors.ts';
import { kernelOf } from '../../graph/functions.ts';
import { callOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { findAddress } from '../../kernels/exports.ts';
import { culpritOf, locate } from '../blame.ts';
import { packArgs } from '../codec/packer.ts';
import type { CallsPlan } from '../planner.ts';
import { siteKey, type Scope } from '../scope.ts';
import { timedOut } from '../step.ts';
import type { KernelReference, StepDescription } from './tasks.ts';
import type { ThreadLost } from './thread.ts';

/** A stage's kernels, as a pool thread is told of them. */
export interface Program {
  readonly steps: readonly StepDescription[];
  readonly kernels: readonly KernelReference[];
  readonly timeoutMs: number | undefined;
}

let latestKernelId = 0;

export async function programOf({ nodes, rows }: CallsPlan, scope: Scope): Promise<Program> {
  const kernels = await Promise.all(
    nodes.map((node) => scope.run.once(kernelOf(callOf(node)!.fn)!, () => referTo(node))),
  );
  const steps = nodes.map((node, i) => {
    const { yields, retries, timeoutMs } = callOf(node)!;
    return {
      kernel: kernels[i].id,
      rules: { yields: rows === 'kept' ? ('vote' as const) : yields, retries, timeoutMs },
      culprit: { ...culpritOf(node) },
      key: siteKey(scope, node),
      round: scope.round,
    };
  });
  const limits = steps.flatMap(({ rules }) => rules.timeoutMs ?? []);
  return { steps, kernels, timeoutMs: limits.length > 0 ? Math.max(...limits) : undefined };
}

async function referTo(node: Node): Promise<KernelReference> {
  const { definition, args } = kernelOf(callOf(node)!.fn)!;
  try {
    const address = await findAddress(definition);
    return { id: ++latestKernelId, address, args: packArgs(args) };
  } catch (error) {
    throw locate(error, culpritOf(node));
  }
}

/** The step that was running when a thread that ran nothing else was lost. */
export function guiltyStep({ steps }: Program, loss: ThreadLost): StepDescription {
  return steps[Math.min(loss.step, steps.length - 1)];
}

export function lossError({ rules }: StepDescription, loss: ThreadLost): MillraceError {
  if (loss.hasTimedOut) return timedOut(rules.timeoutMs);
  const { cause } = loss;
  return new MillraceError('ERR_WORKER_LOST', `The call ended its thread: ${loss.message}`, {
    cause,
  });
}
