import { whenReady, type Awaitable } from '../awaitable.ts';
import { isFailure } from '../graph/chunk.ts';
import { callOf, nodeOf } from '../graph/node.ts';
import { culpritOf } from './blame.ts';
import { collating, prepareCalls, sendable } from './local-calls.ts';
import {
  planInner,
  withStacking,
  type CallsPlan,
  type CollatePlan,
  type CursorPlan,
  type Plan,
} from './planner.ts';
import { Gathering } from './pool/gathering.ts';
import { KernelCalls } from './pool/kernel-calls.ts';
import { RemoteInner } from './pool/remote-inner.ts';
import type { Head } from './pool/tasks.ts';
import { holding, overlapping, renumbered } from './processors.ts';
import { innerScope, siteKey, type Effect, type Scope } from './scope.ts';
import type { Transform } from './step.ts';
import { CursorStream } from './streams/cursor-stream.ts';
import { InlineStream } from './streams/inline-stream.ts';
import type { Processor } from './streams/job-queue.ts';
import type { Opener, Opening } from './streams/opening.ts';
import { PartialStage } from './streams/partial-stage.ts';
import { Stage, type StageParts } from './streams/stage.ts';
import type { Stream } from './streams/stream.ts';
import { UnorderedStage } from './streams/unordered-stage.ts';

/** Starts a plan's stream, at the beginning or at a mark. Nothing is read until it is pulled. */
export function open(plan: Plan, opening: Opening): Stream {
  switch (plan.kind) {
    case 'cursor':
      return new CursorStream(plan, opening, opener);
    case 'calls':
      return openCalls(plan, opening);
    case 'collate':
      return openCollate(plan, opening);
    case 'readAhead':
      return new Stage(stageParts(plan, opening, holding(plan.size)));
  }
}

const opener: Opener = { open, openInner };

function stageParts(
  plan: Exclude<Plan, CursorPlan>,
  opening: Opening,
  processor: Processor,
): StageParts {
  const { scope } = opening;
  const inputEffects: Effect[] = [];
  const input = open(plan.input, { ...opening, scope: { ...scope, effects: inputEffects } });
  return { scope, depth: plan.node.depth, input, inputEffects, processor };
}

function openStage(parts: StageParts): Stream {
  const { needs } = parts.scope;
  return needs === undefined ? new Stage(parts) : new PartialStage(parts, needs);
}

function openInline(
  plan: CallsPlan | CollatePlan,
  opening: Opening,
  prepare: () => Awaitable<Transform>,
): Stream {
  const { run, needs } = opening.scope;
  const indexAt = writtenPositions(plan, opening.scope);
  const adapt = (transform: Transform): Transform => {
    if (!needs && !indexAt) return transform;
    return (element, position) =>
      needs?.(position) === false && !isFailure(element)
        ? undefined
        : transform(element, indexAt?.(position) ?? position);
  };
  return new InlineStream(run, open(plan.input, opening), () => whenReady(prepare(), adapt));
}

/** Functions are told where an element lies in the pipeline as written. Undefined if that is here. */
function writtenPositions(
  { node: { numbering } }: Plan,
  { order }: Scope,
): ((position: number) => number) | undefined {
  if (!numbering && !order) return undefined;
  const { first = 0, step = 1 } = numbering ?? {};
  return (position) => first + (order?.at(position) ?? position) * step;
}

function openCalls(plan: CallsPlan, opening: Opening): Stream {
  const { scope, journal, mark } = opening;
  const prepare = (): Awaitable<Transform> => prepareCalls(plan, scope);
  const inPool = plan.areKernels && scope.run.scheduler.threads > 0;
  const concurrency = plan.areKernels && plan.concurrency === 'auto' ? 1 : plan.concurrency;
  if (!inPool && concurrency === 1 && plan.isOrdered) return openInline(plan, opening, prepare);
  const staged = inPool ? withStacking(plan) : plan;
  const processor = renumbered(
    inPool ? new KernelCalls(staged, opening) : overlapping(concurrency, prepare),
    writtenPositions(plan, scope),
  );
  if (plan.isOrdered) return openStage(stageParts(staged, opening, processor));
  const inputOpening = { scope, journal: journal.forInput(0), mark: mark?.inputs[0]?.[1] };
  return new UnorderedStage(stageParts(staged, inputOpening, processor), opening);
}

function openCollate(plan: CollatePlan, opening: Opening): Stream {
  const { run } = opening.scope;
  const transform = collating(plan.collation, culpritOf(plan.node), run.spares.allocate);
  return plan.input.yieldsShared && run.scheduler.threads > 0
    ? openStage(stageParts(plan, opening, new Gathering(plan, run, transform)))
    : openInline(plan, opening, () => transform);
}

function openInner(outer: CursorPlan, result: unknown, position: number, opening: Opening): Stream {
  const calls = outer.inputs[0] as CallsPlan;
  const root = nodeOf(result);
  if (root === undefined) return new RemoteInner(calls, result as Head, position, opening);
  const { scope } = opening;
  const inner = open(planInner(root, outer.failuresAreDropped), {
    ...opening,
    scope: innerScope(scope, root, () => siteKey(scope, outer.node), position),
  });
  if (!calls.areKernels || callOf(outer.node)!.yields !== 'inner') return inner;
  const culprit = culpritOf(outer.node);
  const copy: Transform = (element) => sendable(element, 'an inner element', culprit, position);
  return new InlineStream(scope.run, inner, () => copy);
}
