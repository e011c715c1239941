import { allReady, whenReady, type Awaitable } from '../awaitable.ts';
import { Failure, isFailure } from '../graph/chunk.ts';
import { kernelOf, type BoundKernel, type Prepared } from '../graph/functions.ts';
import { callOf, nodeOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { collate } from '../tensor/collate.ts';
import type { Collation } from '../tensor/collation.ts';
import type { Allocator } from '../tensor/dtypes.ts';
import { isRowList } from '../tensor/table/row-list.ts';
import { spend } from '../tensor/table/spend.ts';
import { culpritOf, failCall, locate, type Culprit } from './blame.ts';
import { drawsUnder } from './call-context.ts';
import { chain, type Chain, type Transform } from './chain.ts';
import { packArgs } from './codec/packer.ts';
import { asIfSent, unpack } from './codec/unpack.ts';
import type { CallsPlan } from './planner.ts';
import { onValues } from './row-calls.ts';
import { siteKey, type Scope } from './scope.ts';
import { Step } from './step.ts';

/** A stage's functions, to be called on this thread. Kernels behave as they do in the pool. */
export function prepareCalls(plan: CallsPlan, scope: Scope): Awaitable<Chain> {
  const { nodes, areKernels, input, rows } = plan;
  const steps = nodes.map((node) => prepareStep(node, scope));
  return whenReady(allReady(steps), (all) => {
    const calls = chain(all, areKernels);
    const transform = areKernels ? withCopies(calls.transform, nodes) : calls.transform;
    return {
      ...calls,
      transform: input.yieldsRows ? onValues(transform, rows === 'kept') : transform,
    };
  });
}

function prepareStep(node: Node, scope: Scope): Awaitable<Step> {
  const rules = callOf(node)!;
  const culprit = culpritOf(node);
  const bound = kernelOf(rules.fn);
  const kernel = bound && scope.run.once(rules.fn, () => asIfLoaded(bound, culprit));
  const prepared = kernel ? setUp(kernel, culprit) : { call: rules.fn, state: undefined };
  return whenReady(prepared, ({ call, state }) => {
    const site = {
      epoch: scope.round,
      args: kernel?.args,
      state,
      signal: scope.run.signal,
      drawsFor: drawsUnder(() => siteKey(scope, node)),
    };
    return new Step({ rules, culprit, site, call });
  });
}

function asIfLoaded({ definition, args }: BoundKernel, culprit: Culprit): BoundKernel {
  try {
    return { definition, args: unpack(packArgs(args))[0] };
  } catch (error) {
    throw locate(error, culprit);
  }
}

/** A `setup` that fails is no element's failure, so it ends the iteration. */
export function setUp({ definition, args }: BoundKernel, culprit: Culprit): Awaitable<Prepared> {
  const fail = (thrown: unknown): never => {
    throw locate(thrown, culprit, undefined, 'in setup');
  };
  try {
    const prepared = definition.prepare(args);
    return prepared instanceof Promise ? prepared.catch(fail) : prepared;
  } catch (thrown) {
    return fail(thrown);
  }
}

function withCopies(transform: Transform, nodes: readonly Node[]): Transform {
  const last = nodes[nodes.length - 1];
  const [receiver, sender] = [nodes[0], last].map(culpritOf);
  const opensDatasets = callOf(last)?.yields === 'inner';
  return (element, index) =>
    whenReady(transform(sendable(element, 'the element', receiver, index), index), (result) =>
      opensDatasets && nodeOf(result) ? result : sendable(result, 'the result', sender, index),
    );
}

/** The value as another thread would receive it, or the failure that sending it would give. */
export function sendable(value: unknown, what: string, culprit: Culprit, index: number): unknown {
  try {
    return isFailure(value) ? value : asIfSent(value, what);
  } catch (error) {
    return failCall(error, culprit, index, undefined);
  }
}

/** Stacks a list of elements. One that cannot be stacked fails as a whole. */
export function collating(collation: Collation, culprit: Culprit, allocate: Allocator): Transform {
  return (members, index) => {
    try {
      if (!Array.isArray(members) && !isRowList(members)) return members;
      const batch = collate(members, collation, allocate);
      if (isRowList(members)) spend(members, { keepsBytes: true });
      return batch;
    } catch (error) {
      return new Failure(locate(error, culprit, index, `batch ${index}`));
    }
  };
}
