import { MillraceError } from '../errors.ts';
import type { Call } from '../graph/call.ts';
import { kernelOf } from '../graph/functions.ts';
import { callOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { rewrite } from '../graph/rewrites/index.ts';
import type { Collation } from '../tensor/collation.ts';

/** How a graph is run. Only `cursor` plans, and `calls` out of order, add a level to a checkpoint. */
export type Plan = CursorPlan | CallsPlan | CollatePlan | ReadAheadPlan;

interface Planned {
  readonly node: Node;
  /** Its elements may lie in shared slabs. */
  readonly yieldsShared: boolean;
  /** Nothing else refers to the memory of its elements. */
  readonly yieldsFresh: boolean;
  /** A `Row` may stand for an element. */
  readonly yieldsRows: boolean;
}

export interface CursorPlan extends Planned {
  readonly kind: 'cursor';
  readonly inputs: readonly Plan[];
  readonly failuresAreDropped: boolean;
}

/** The functions of neighbouring nodes, applied to each element in one go. */
export interface CallsPlan extends Planned {
  readonly kind: 'calls';
  readonly input: Plan;
  readonly nodes: readonly Node[];
  readonly areKernels: boolean;
  readonly concurrency: number | 'auto';
  readonly isOrdered: boolean;
  /** Rows are `made` of small results, or a predicate's input rows are `kept`. */
  readonly rows: 'made' | 'kept' | undefined;
  /** The input gives lists, which are stacked like this first. */
  readonly stacking?: CollatePlan;
  readonly failuresAreDropped: boolean;
}

export interface CollatePlan extends Planned {
  readonly kind: 'collate';
  readonly input: Plan;
  readonly collation: Collation;
}

export interface ReadAheadPlan extends Planned {
  readonly kind: 'readAhead';
  readonly input: Plan;
  readonly size: number | 'auto';
}

/** What lies downstream of a node. */
interface Demand {
  /** Elements go unread to something that frees their slabs. */
  readonly takesShared: boolean;
  /** Elements go unread to a function or a collation, which can take a `Row`. */
  readonly takesRows: boolean;
  readonly allowsDisorder: boolean;
  readonly dropsFailures: boolean;
  /** Nothing follows but read-ahead and the dropping of failures, which the iterator does itself. */
  readonly isFinal: boolean;
}

const NOTHING: Demand = {
  takesShared: false,
  takesRows: false,
  allowsDisorder: false,
  dropsFailures: false,
  isFinal: false,
};

/** A pull goes through every level on the stack. */
const MAX_DEPTH = 400;

function tooDeep(): MillraceError {
  return new MillraceError(
    'ERR_LIMIT',
    `The pipeline is more than ${MAX_DEPTH} operators deep, counting a run of maps as one. ` +
      'To join many datasets, write Dataset.from(datasets).flatMap((dataset) => dataset).',
  );
}

const isKernel = (call: Call): boolean => kernelOf(call.fn) !== undefined;

const concurrencyOf = (call: Call): number | 'auto' =>
  call.concurrency ?? (isKernel(call) ? 'auto' : 1);

/** What the consumer allows. */
export type Consumer = Pick<Demand, 'takesShared' | 'allowsDisorder' | 'isFinal'>;

/** `root` has been rewritten, or is to run as it is. */
export function planFor(root: Node, consumer: Consumer): Plan {
  return new Planner().plan(root, { ...NOTHING, ...consumer });
}

/** An inner dataset's failures go on into the outer one, which may drop them. */
export function planInner(root: Node, dropsFailures: boolean, isSerial = false): Plan {
  return new Planner(isSerial).plan(rewrite(root), { ...NOTHING, dropsFailures });
}

export function planAside(root: Node, takesRows: boolean): Plan {
  return new Planner().plan(root, { ...NOTHING, takesRows });
}

/** Rows that are batched for kernels go to the pool as they are, and are stacked in the same task. */
export function withStacking(plan: CallsPlan): CallsPlan {
  const { input, node } = plan;
  if (input.kind !== 'collate' || callOf(node)!.yields === 'inner') return plan;
  const lists = input.input;
  return lists.yieldsRows && !lists.yieldsShared
    ? { ...plan, input: lists, stacking: input }
    : plan;
}

class Planner {
  /** A node that several others read would otherwise be planned once for every way to it. */
  readonly #planned = new Map<Node, Map<string, Plan>>();
  #hasForked = false;
  #depth = 0;
  /** Nothing is to be read ahead or overlapped. That changes no mark. */
  readonly #isSerial: boolean;

  constructor(isSerial = false) {
    this.#isSerial = isSerial;
  }

  plan(node: Node, demand: Demand): Plan {
    if (++this.#depth > MAX_DEPTH) throw tooDeep();
    const plan = this.#planOnce(node, demand);
    this.#depth--;
    return plan;
  }

  #planOnce(node: Node, demand: Demand): Plan {
    if (!this.#hasForked) return this.#planAnew(node, demand);
    const byDemand = this.#planned.get(node) ?? new Map<string, Plan>();
    const key = Object.values(demand).join();
    const plan = byDemand.get(key) ?? this.#planAnew(node, demand);
    this.#planned.set(node, byDemand.set(key, plan));
    return plan;
  }

  #planAnew(node: Node, demand: Demand): Plan {
    const { operator, params, inputs } = node;
    this.#hasForked ||= inputs.length > 1;
    if (operator.tolerance && demand.isFinal) {
      return this.plan(inputs[0], { ...demand, dropsFailures: true });
    }
    const size = operator.readAhead?.(params);
    if (size !== undefined) {
      const input = this.plan(inputs[0], demand);
      const { yieldsShared, yieldsFresh, yieldsRows } = input;
      return size === 0 || this.#isSerial
        ? input
        : { kind: 'readAhead', node, input, size, yieldsShared, yieldsFresh, yieldsRows };
    }
    if (operator.open === undefined) return this.#planCalls(node, demand);
    const collation = operator.collation?.(params);
    if (collation === undefined) return this.#planCursor(node, demand);
    const stacks = collation !== 'none';
    const input = this.#planCursor(node, { ...demand, takesShared: stacks, takesRows: stacks });
    if (!stacks) return { ...input, yieldsFresh: false };
    const yieldsShared = input.yieldsShared && demand.takesShared;
    return {
      kind: 'collate',
      node,
      input,
      collation,
      yieldsShared,
      yieldsFresh: true,
      yieldsRows: false,
    };
  }

  #planCursor(node: Node, demand: Demand): CursorPlan {
    const { traits = {} } = node.operator;
    const passedUp = {
      takesShared: demand.takesShared && traits.isBlind === true,
      takesRows: demand.takesRows && (traits.isBlind ?? traits.holdsUnread) === true,
      allowsDisorder: demand.allowsDisorder && traits.allowsDisorder === true,
      dropsFailures: demand.dropsFailures || node.operator.tolerance !== undefined,
      isFinal: false,
    };
    const inputs = callOf(node)
      ? [this.#planCalls(node, passedUp)]
      : node.inputs.map((input) => this.plan(input, passedUp));
    return {
      kind: 'cursor',
      node,
      inputs,
      failuresAreDropped: demand.dropsFailures,
      yieldsShared: inputs.some((input) => input.yieldsShared),
      yieldsFresh: traits.isBlind === true && inputs.every((input) => input.yieldsFresh),
      yieldsRows: traits.makesRows ? demand.takesRows : inputs.some((input) => input.yieldsRows),
    };
  }

  #planCalls(node: Node, demand: Demand): CallsPlan {
    const call = callOf(node)!;
    const areKernels = isKernel(call);
    const nodes = [node];
    let [before] = node.inputs;
    while (fuses(before, node)) {
      nodes.push(before);
      [before] = before.inputs;
    }
    const input = this.plan(before, {
      ...demand,
      takesShared: areKernels && call.yields !== 'inner',
      takesRows: true,
      isFinal: false,
    });
    const yieldsShared = areKernels && demand.takesShared;
    const keepsRows =
      input.yieldsRows && !input.yieldsShared && call.yields === 'verdict' && nodes.length === 1;
    const usefulRows = keepsRows ? 'kept' : yieldsShared ? 'made' : undefined;
    const rows = demand.takesRows ? usefulRows : undefined;
    return {
      kind: 'calls',
      node,
      input,
      nodes: nodes.toReversed(),
      areKernels,
      concurrency: this.#isSerial ? 1 : concurrencyOf(call),
      failuresAreDropped: demand.dropsFailures,
      isOrdered: call.ordered || !demand.allowsDisorder,
      rows,
      yieldsShared,
      yieldsFresh: areKernels && rows !== 'kept',
      yieldsRows: rows !== undefined,
    };
  }
}

/** Only a `map` keeps every position, which the next function's `context.index` relies on. */
function fuses(before: Node, node: Node): boolean {
  const call = callOf(node)!;
  const earlier = before.operator.open === undefined ? callOf(before) : undefined;
  return (
    earlier !== undefined &&
    before.numbering?.first === node.numbering?.first &&
    before.numbering?.step === node.numbering?.step &&
    earlier.ordered &&
    call.ordered &&
    call.yields !== 'inner' &&
    isKernel(earlier) === isKernel(call) &&
    concurrencyOf(earlier) === concurrencyOf(call)
  );
}
