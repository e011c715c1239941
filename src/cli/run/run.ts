import { UsageError, type Interruption } from '../failure.ts';
import { passOptions } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';
import { countOf, formatCount, formatDuration, formatRate } from '../output/units.ts';
import { loadPipeline, type PipelineSource } from '../pipeline.ts';
import { Forecast } from './forecast.ts';
import type { Job, Outcome, RunFlags } from './job.ts';
import { Progress } from './progress.ts';

interface Summary extends Outcome {
  /** The elements that earlier runs had done. */
  readonly resumedAt: number;
  readonly elapsedMs: number;
}

export async function run(
  source: PipelineSource,
  flags: RunFlags,
  terminal: Terminal,
): Promise<void> {
  const { output, format, shardSize, compression, take, total, quiet } = flags;
  if (output === undefined && (format ?? shardSize ?? compression) !== undefined) {
    throw new UsageError('--format, --shard-size and --compression need --output.');
  }
  const options = passOptions(flags);
  const whole = await loadPipeline(source);
  const dataset = take === undefined ? whole : whole.take(take);
  const signal = terminal.trapSignals();
  using forecast = new Forecast(dataset, options, total);
  using progress = new Progress(terminal, forecast, quiet);
  const job: Job = { source, dataset, flags, options, signal, progress };
  const outcome =
    output === undefined
      ? await (await import('./drain.ts')).drain(job)
      : await (await import('./write.ts')).write(job, output);
  const { resumedAt = outcome.elements, elapsedMs } = progress;
  const summary: Summary = { ...outcome, resumedAt, elapsedMs };
  if (outcome.status === 'interrupted')
    terminal.exitCode = (signal.reason as Interruption).exitCode;
  await terminal.result(summary, () => describe(summary));
}

function describe(summary: Summary): string[] {
  const { status, elements, resumedAt, elapsedMs, shards, rejects, output, checkpoint } = summary;
  const all = countOf(elements, 'element');
  if (status === 'already finished') {
    const advice = output === undefined ? 'Add --restart' : 'Remove the folder';
    return [`Nothing to do: ${output ?? checkpoint} shows ${all} done. ${advice} to run again.`];
  }
  if (status === 'interrupted') {
    const from = output === undefined ? 'there' : `the last whole shard in ${output}`;
    const resumes = (output ?? checkpoint) !== undefined;
    return [`Stopped after ${all}.${resumes ? ` The same command goes on from ${from}.` : ''}`];
  }
  const fresh = elements - resumedAt;
  const part = resumedAt === 0 ? '' : `, the last ${formatCount(fresh)}`;
  const pace = `${part} in ${formatDuration(elapsedMs)} (${formatRate((1000 * fresh) / elapsedMs)}).`;
  if (output === undefined) {
    const losses = summary.dropped ? [`Dropped ${countOf(summary.dropped, 'failure')}.`] : [];
    return [`Drained ${all}${pace}`, ...losses];
  }
  const losses = rejects
    ? [`Dropped ${countOf(rejects, 'failure')}: see rejects.jsonl there.`]
    : [];
  return [`Wrote ${all} to ${output} as ${countOf(shards!, 'shard')}${pace}`, ...losses];
}
