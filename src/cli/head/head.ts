import { specOf } from '../../tensor/spec.ts';
import { passOptions, type IteratorFlags } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';
import { loadPipeline, type PipelineSource } from '../pipeline.ts';
import { describeElement } from './element.ts';

export interface HeadFlags extends IteratorFlags {
  readonly take: number;
}

export async function head(
  source: PipelineSource,
  flags: HeadFlags,
  terminal: Terminal,
): Promise<void> {
  const options = passOptions(flags);
  const dataset = await loadPipeline(source);
  // With `take` nothing is computed in vain, but it would come before the hosts get their parts.
  const first = options.shard ? dataset : dataset.take(flags.take);
  const elements: object[] = [];
  let count = 0;
  for await (const value of flags.take === 0 ? [] : first.iterator(options)) {
    if (terminal.isJson) elements.push({ spec: specOf(value) ?? null, value: value ?? null });
    else {
      terminal.print(...describeElement(value, count, dataset.elementSpec));
      await terminal.flush();
    }
    if (++count === flags.take || terminal.isClosed) break;
  }
  if (count === 0 && flags.take > 0) terminal.note('The pipeline has no elements.');
  await terminal.result({ elementSpec: dataset.elementSpec ?? null, elements }, () => []);
}
