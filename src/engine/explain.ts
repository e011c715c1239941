import type { Node } from '../graph/operator.ts';
import { rewrite } from '../graph/rewrites/index.ts';
import { isRemoved } from '../graph/rewrites/remove-no-ops.ts';
import type { Venue } from '../stats/types.ts';
import { finalTolerantNodes } from './final-drops.ts';
import { planFor, type CallsPlan, type Plan } from './planner.ts';

/** Where and how the nodes of a stage run. */
export interface Placement {
  readonly runsOn: Venue;
  /** Absent where it is the default: 'auto' for kernels, and 1 for closures. */
  readonly concurrency?: number | 'auto' | undefined;
  readonly ordered: boolean;
}

export interface Stage extends Placement {
  readonly nodes: Node[];
  /** The stages that its first node reads, as places in `Outline.stages`. */
  readonly inputs: readonly number[];
}

/** How a pipeline will run: its stages, each after its inputs, and the rewrites that changed it. */
export interface Outline {
  readonly stages: readonly Stage[];
  readonly rewrites: readonly { readonly name: string; readonly nodes: readonly string[] }[];
}

const HERE: Placement = { runsOn: 'calling thread', ordered: true };
const ON_WORKERS: Placement = { runsOn: 'remote', ordered: true };

/** One line for each stage, and then one for each rewrite. */
export function explain(root: Node): string {
  const { stages, rewrites } = outlineOf(root);
  return [
    ...stages.map(describeStage),
    ...rewrites.map(({ name, nodes }) => `rewrite ${name}: ${nodes.join(', ')}`),
  ].join('\n');
}

function describeStage(stage: Stage, place: number): string {
  const { inputs, nodes } = stage;
  const isNext = inputs.length === 0 || (inputs.length === 1 && inputs[0] === place - 1);
  const from = isNext ? '' : ` from ${inputs.map((input) => input + 1).join(' and ')}`;
  const names = nodes.map((node) => node.name).join(' > ');
  return `stage ${place + 1}${from} (${describePlacement(stage)}): ${names}`;
}

export function describePlacement({ runsOn, concurrency, ordered }: Placement): string {
  const limit = concurrency === undefined ? '' : `, concurrency ${concurrency}`;
  return `${runsOn}${limit}${ordered ? '' : ', unordered'}`;
}

export function outlineOf(root: Node): Outline {
  const fired = new Map<string, string[]>();
  const rewritten = rewrite(root, ({ name }, node) => {
    if (!fired.has(name)) fired.set(name, []);
    fired.get(name)!.push(node.name);
  });
  return {
    stages: stagesOf(rewritten),
    rewrites: [...fired].map(([name, nodes]) => ({ name, nodes })),
  };
}

function placementOf({ areKernels, concurrency, isOrdered }: CallsPlan): Placement {
  if (!areKernels && concurrency === 1) return HERE;
  return {
    runsOn: areKernels ? 'pool' : 'calling thread',
    concurrency: areKernels && concurrency === 'auto' ? undefined : concurrency,
    ordered: isOrdered,
  };
}

const isHere = (placement: Placement): boolean => describePlacement(placement) === HERE.runsOn;

function stagesOf(root: Node): Stage[] {
  const stages: Stage[] = [];
  const finished = new Map<Plan, Stage>();

  function extend(before: readonly Stage[], placement: Placement, nodes: readonly Node[]): Stage {
    const [only] = before;
    if (before.length === 1 && isHere(placement) && isHere(only)) {
      only.nodes.push(...nodes.filter((node) => !only.nodes.includes(node)));
      return only;
    }
    const inputs = before.map((input) => stages.indexOf(input));
    const stage = { ...placement, nodes: [...nodes], inputs };
    stages.push(stage);
    return stage;
  }

  function visitBranch(plan: Plan): Stage {
    const stage = finished.get(plan) ?? visit(plan);
    finished.set(plan, stage);
    return stage;
  }

  function visit(plan: Plan): Stage {
    const inputs = plan.kind === 'cursor' ? plan.inputs : [plan.input];
    const first = stages.length;
    const before = inputs.map(inputs.length > 1 ? visitBranch : visit);
    if (plan.node.op === 'distribute') {
      for (const stage of stages.slice(first)) Object.assign(stage, ON_WORKERS);
    }
    if (plan.kind === 'calls') return extend(before, placementOf(plan), plan.nodes);
    if (isRemoved(plan.node)) return before[0];
    if (before.length === 1 && before[0].nodes.includes(plan.node)) return before[0];
    if (before.length > 1 || !plan.yieldsShared) return extend(before, HERE, [plan.node]);
    before[0].nodes.push(plan.node);
    return before[0];
  }

  const last = visit(planFor(root, { takesShared: false, allowsDisorder: true, isFinal: true }));
  const trailing = finalTolerantNodes(root);
  if (trailing.length > 0) extend([last], HERE, trailing);
  return stages;
}
