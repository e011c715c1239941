import { outlineOf } from '../../engine/explain.ts';
import { nodeOf } from '../../graph/node.ts';
import type { Terminal } from '../output/terminal.ts';
import { loadPipeline, type PipelineSource } from '../pipeline.ts';
import { toMermaid } from './mermaid.ts';

export interface ExplainFlags {
  readonly mermaid?: boolean;
}

/** Any other line break is part of a name. */
const BETWEEN_LINES = /\n(?=stage \d|rewrite \w+:)/;

export async function explain(
  source: PipelineSource,
  flags: ExplainFlags,
  terminal: Terminal,
): Promise<void> {
  terminal.reserveStdout();
  const dataset = await loadPipeline(source);
  const outline = outlineOf(nodeOf(dataset)!);
  const mermaid = flags.mermaid ? toMermaid(outline) : undefined;
  const data = {
    cardinality: dataset.cardinality,
    elementSpec: dataset.elementSpec ?? null,
    stages: outline.stages.map(({ runsOn, concurrency, ordered, inputs, nodes }) => ({
      runsOn,
      concurrency,
      ordered,
      inputs,
      nodes: nodes.map(({ name, op }) => ({ name, op })),
    })),
    rewrites: outline.rewrites,
    mermaid: mermaid?.join('\n'),
  };
  await terminal.result(data, () => mermaid ?? dataset.explain().split(BETWEEN_LINES));
}
