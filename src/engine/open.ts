import { whenReady, type Awaitable } from '../awaitable.ts';
import { isFailure } from '../graph/chunk.ts';
import { callOf, nodeOf } from '../graph/node.ts';
import { culpritOf } from './blame.ts';
import type { Chain, Transform } from './chain.ts';
import { collating, prepareCalls, sendable } from './local-calls.ts';
import { Account } from './measuring/account.ts';
import { meterFor, type Meter } from './measuring/meter.ts';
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
import { holding, Overlapping } from './processors.ts';
import { innerScope, siteKey, type Effect, type Scope } from './scope.ts';
import { CursorStream } from './streams/cursor-stream.ts';
import { InlineStream, type InlineWork } from './streams/inline-stream.ts';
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
      return new Stage(
        stageParts(plan, opening, {
          processor: holding(plan.size),
          meter: meterFor(plan, opening.scope),
        }),
      );
  }
}

const opener: Opener = { open, openInner };

function stageParts(
  plan: Exclude<Plan, CursorPlan>,
  opening: Opening,
  work: Pick<StageParts, 'processor' | 'indexAt' | 'meter'>,
): StageParts {
  const { scope } = opening;
  const inputEffects: Effect[] = [];
  const input = open(plan.input, { ...opening, scope: { ...scope, effects: inputEffects } });
  return { ...work, scope, depth: plan.node.depth, input, inputEffects };
}

function openStage(parts: StageParts): Stream {
  const { needs } = parts.scope;
  return needs === undefined ? new Stage(parts) : new PartialStage(parts, needs);
}

function openInline(
  plan: CallsPlan | CollatePlan,
  opening: Opening,
  meter: Meter | undefined,
  prepare: () => Awaitable<InlineWork>,
): Stream {
  const { run, needs } = opening.scope;
  const indexAt = writtenPositions(plan, opening.scope);
  const adapt = (work: InlineWork): InlineWork => {
    if (!needs && !indexAt) return work;
    const transform: Transform = (element, position) =>
      needs?.(position) === false && !isFailure(element)
        ? undefined
        : work.transform(element, indexAt?.(position) ?? position);
    return { ...work, transform };
  };
  return new InlineStream(run, open(plan.input, opening), () => whenReady(prepare(), adapt), meter);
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
  const meter = meterFor(plan, scope);
  const account = new Account(plan.nodes, scope, meter);
  const prepare = (): Awaitable<Chain> => prepareCalls(plan, scope);
  const inPool = plan.areKernels && scope.run.scheduler.threads > 0;
  const concurrency = plan.areKernels && plan.concurrency === 'auto' ? 1 : plan.concurrency;
  if (!inPool && concurrency === 1 && plan.isOrdered) {
    return openInline(plan, opening, meter, () =>
      whenReady(prepare(), (calls) => ({
        transform: calls.transform,
        onCalled: () => account.enterCalls(calls.drain()),
      })),
    );
  }
  const staged = inPool ? withStacking(plan) : plan;
  const processor = inPool
    ? new KernelCalls(staged, opening, account)
    : new Overlapping(concurrency, prepare, account);
  const work = { processor, meter, indexAt: writtenPositions(plan, scope) };
  if (plan.isOrdered) return openStage(stageParts(staged, opening, work));
  const inputOpening = { scope, journal: journal.forInput(0), mark: mark?.inputs[0]?.[1] };
  return new UnorderedStage(stageParts(staged, inputOpening, work), opening);
}

function openCollate(plan: CollatePlan, opening: Opening): Stream {
  const { scope } = opening;
  const { spares, scheduler } = scope.run;
  const meter = meterFor(plan, scope);
  const transform = collating(plan.collation, culpritOf(plan.node), spares.allocate);
  return plan.input.yieldsShared && scheduler.threads > 0
    ? openStage(
        stageParts(plan, opening, { processor: new Gathering(plan, scope, transform), meter }),
      )
    : openInline(plan, opening, meter, () => ({ transform }));
}

function openInner(outer: CursorPlan, result: unknown, position: number, opening: Opening): Stream {
  const calls = outer.inputs[0] as CallsPlan;
  const root = nodeOf(result);
  if (root === undefined) return new RemoteInner(calls, result as Head, position, opening);
  const { scope } = opening;
  const inner = open(planInner(root, outer.failuresAreDropped), {
    ...opening,
    scope: innerScope(scope, outer.node, root, () => siteKey(scope, outer.node), position),
  });
  if (!calls.areKernels || callOf(outer.node)!.yields !== 'inner') return inner;
  const culprit = culpritOf(outer.node);
  const copy: Transform = (element) => sendable(element, 'an inner element', culprit, position);
  return new InlineStream(scope.run, inner, () => ({ transform: copy }));
}
