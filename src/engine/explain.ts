import type { Node } from '../graph/operator.ts';
import { rewrite } from '../graph/rewrites/index.ts';
import { isRemoved } from '../graph/rewrites/remove-no-ops.ts';
import { finalTolerantNodes } from './final-drops.ts';
import { planFor, type Plan } from './planner.ts';

interface Stage {
  readonly where: string;
  readonly nodes: Node[];
  readonly reads: readonly Stage[];
}

const HERE = 'calling thread';

/** The stages of a pipeline, and then the rewrites that changed it. */
export function explain(root: Node): string {
  const fired = new Map<string, string[]>();
  const rewritten = rewrite(root, ({ name }, node) => {
    if (!fired.has(name)) fired.set(name, []);
    fired.get(name)!.push(node.name);
  });
  const rewrites = [...fired].map(([name, nodes]) => `rewrite ${name}: ${nodes.join(', ')}`);
  return [...describeStages(rewritten), ...rewrites].join('\n');
}

/** One line for each stage: where it runs, and the nodes in it. */
function describeStages(root: Node): string[] {
  const stages: Stage[] = [];
  const finished = new Map<Plan, Stage>();

  function extend(before: readonly Stage[], where: string, nodes: readonly Node[]): Stage {
    const [only] = before;
    if (before.length === 1 && where === HERE && only.where === HERE) {
      only.nodes.push(...nodes.filter((node) => !only.nodes.includes(node)));
      return only;
    }
    const stage = { where, nodes: [...nodes], reads: before };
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
    const before = inputs.map(inputs.length > 1 ? visitBranch : visit);
    if (plan.kind === 'calls') {
      const order = plan.isOrdered ? '' : ', unordered';
      const limit = plan.concurrency === 'auto' ? '' : `, concurrency ${plan.concurrency}`;
      if (plan.areKernels) return extend(before, `pool${limit}${order}`, plan.nodes);
      return extend(before, plan.concurrency === 1 ? HERE : HERE + limit + order, plan.nodes);
    }
    if (isRemoved(plan.node)) return before[0];
    if (before.length === 1 && before[0].nodes.includes(plan.node)) return before[0];
    if (before.length > 1 || !plan.yieldsShared) return extend(before, HERE, [plan.node]);
    before[0].nodes.push(plan.node);
    return before[0];
  }

  const last = visit(planFor(root, { takesShared: false, allowsDisorder: true, isFinal: true }));
  const trailing = finalTolerantNodes(root);
  if (trailing.length > 0) extend([last], HERE, trailing);

  return stages.map(({ where, nodes, reads }, i) => {
    const sources = reads.map((stage) => stages.indexOf(stage) + 1);
    const isNext = sources.length === 0 || (sources.length === 1 && sources[0] === i);
    const from = isNext ? '' : ` from ${sources.join(' and ')}`;
    return `stage ${i + 1}${from} (${where}): ${nodes.map((node) => node.name).join(' > ')}`;
  });
}
