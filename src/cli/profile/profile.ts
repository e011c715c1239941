import { access, constants, mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { messageOf } from '../../errors.ts';
import { ifPresent } from '../../io/writing/disk.ts';
import { UsageError, type Interruption } from '../failure.ts';
import { passOptions, type IteratorFlags } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';
import { countOf } from '../output/units.ts';
import { loadPipeline, type PipelineSource } from '../pipeline.ts';
import { Progress } from '../run/progress.ts';
import { measure, type Limits } from './measure.ts';
import { renderReport } from './report/page.ts';
import { summarize } from './summary.ts';
import { SpanLog, spellTrace } from './trace.ts';

export interface ProfileFlags extends IteratorFlags, Limits {
  readonly html?: string;
  readonly trace?: string;
  readonly quiet?: boolean;
}

export async function profile(
  source: PipelineSource,
  flags: ProfileFlags,
  terminal: Terminal,
): Promise<void> {
  const { html, trace } = flags;
  const options = passOptions(flags);
  const dataset = await loadPipeline(source);
  await prepareFiles(
    [html, trace].filter((path) => path !== undefined),
    source,
  );
  const signal = terminal.trapSignals();
  using log = trace === undefined ? undefined : new SpanLog();
  const iterator = dataset.iterator(options);
  using progress = new Progress(terminal, undefined, flags.quiet);
  progress.watch(iterator);
  const measured = await measure(iterator, flags, signal);
  progress.stop();

  const title = [source.module, ...source.args].join(' ');
  if (html !== undefined) await writeFile(html, renderReport(title, measured));
  if (log !== undefined) await writeFile(trace!, spellTrace(title, log.spans, measured));
  if (log?.isFull)
    terminal.note(`The trace has only the first ${countOf(log.spans.length, 'task')}.`);
  if (signal.aborted) terminal.exitCode = (signal.reason as Interruption).exitCode;
  const { stoppedBy, elements, firstElementMs, stats } = measured;
  const files = [html && `Report: ${html}`, trace && `Trace: ${trace}`].filter(
    (line) => line !== undefined,
  );
  await terminal.result({ stoppedBy, elements, firstElementMs, ...stats, html, trace }, () => [
    ...summarize(measured),
    ...(files.length > 0 ? ['', ...files] : []),
  ]);
}

/** Before the run, so that a wrong path does not cost the measurement. */
async function prepareFiles(paths: readonly string[], { module }: PipelineSource): Promise<void> {
  const taken = new Set([resolve(module)]);
  for (const path of paths) {
    try {
      if (taken.has(resolve(path))) throw new Error('the command names that file twice.');
      taken.add(resolve(path));
      await mkdir(dirname(path), { recursive: true });
      const existing = await ifPresent(stat(resolve(path)));
      if (existing?.isDirectory()) throw new Error('it is a folder.');
      await access(existing ? path : dirname(path), constants.W_OK);
    } catch (thrown) {
      throw new UsageError(`Cannot write ${path}: ${messageOf(thrown)}`);
    }
  }
}
