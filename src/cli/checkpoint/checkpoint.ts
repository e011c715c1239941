import { describeError, ExitCode } from '../failure.ts';
import type { Terminal } from '../output/terminal.ts';
import { styled, table, type Text } from '../output/text.ts';
import { countOf, formatBytes, formatCount } from '../output/units.ts';
import { loadPipeline, type PipelineSource } from '../pipeline.ts';
import type { Contents } from './contents.ts';
import { findCheckpoints, type Finding, type Found } from './find.ts';
import { tryOn, type Trial } from './trial.ts';

/** Beyond this, a long chain would be indented off the screen. */
const MOST_INDENTS = 16;

export async function checkpoint(
  path: string,
  source: PipelineSource | undefined,
  terminal: Terminal,
): Promise<void> {
  const finding = await findCheckpoints(path);
  const { checkpoints, written } = finding;
  const chosen = checkpoints.find(({ error }) => error === undefined);
  const trial = source && (await tryOn(await loadPipeline(source), finding, chosen));
  const damage = [written, ...checkpoints].flatMap((part) => part?.error ?? []);
  const sound = damage.length === 0;
  if (!sound || trial?.fits === false) terminal.exitCode = ExitCode.failed;
  const data = {
    path,
    sound,
    written: written && withPlainError(written),
    checkpoints: checkpoints.map((found) => ({ ...withPlainError(found), bytes: undefined })),
    pipeline: trial && withPlainError(trial),
  };
  await terminal.result(data, () => [
    ...describeFolder(finding),
    ...(checkpoints.length > 1 ? listCheckpoints(checkpoints, chosen) : []),
    ...(chosen === undefined ? [] : describeCheckpoint(chosen)),
    ...damage.map(({ message }) => [styled('red', 'Not sound: '), message]),
    ...(sound ? [styled('green', checkpoints.length > 1 ? 'All are sound.' : 'It is sound.')] : []),
    ...(trial === undefined ? [] : [describeTrial(trial, source!.module)]),
  ]);
}

function withPlainError(part: { readonly error?: Error | undefined }): object {
  return { ...part, error: part.error && describeError(part.error) };
}

function describeFolder({ written }: Finding): Text[] {
  if (written?.format === undefined) return [];
  const { finished, format, elements, shards, rejects } = written;
  const kind = finished ? 'A finished' : 'An unfinished';
  const dropped = rejects ? `, with ${countOf(rejects, 'reject')}` : '';
  const held = `${countOf(elements!, 'element')} in ${countOf(shards!, 'shard')}`;
  return [`${kind} job has written ${held} of ${format}${dropped}.`, ''];
}

function listCheckpoints(checkpoints: readonly Found[], chosen: Found | undefined): Text[] {
  const rows = checkpoints.map((found): Text[] => [
    found.path,
    found.contents === undefined ? '' : formatCount(found.contents.epoch),
    found.contents === undefined ? '' : formatCount(found.contents.position),
    found.error ? styled('red', 'not sound') : found === chosen ? 'latest' : '',
  ]);
  const heading = ['File', 'Epoch', 'Position', ''].map((title) => styled('bold', title));
  return [...table([heading, ...rows], 'lrrl'), ''];
}

function describeCheckpoint({ path, size, contents }: Found): Text[] {
  const facts = [
    ['File', path],
    ['Size', formatBytes(size)],
    ...(contents ? factsOf(contents) : [['Holds', "a program's own bytes, and no iterator's"]]),
  ];
  const rows = facts.map(([name, value]) => [styled('bold', name), value]);
  return [...table(rows, 'll'), '', ...(contents ? [...listPlaces(contents), ''] : [])];
}

function factsOf({ version, epoch, position, shard, dropped, pipeline }: Contents): string[][] {
  const steps = pipeline.map(({ op, kernel }) => (kernel === null ? op : `${op}(${kernel})`));
  return [
    ['Version', String(version)],
    ['Pipeline', steps.join(' > ')],
    ['Epoch', formatCount(epoch)],
    ['Position', `${countOf(position, 'element')} delivered`],
    ...(dropped > 0 ? [['Dropped', `${countOf(dropped, 'failure')} at the end`]] : []),
    ...(shard ? [['Shard', `${shard.index}/${shard.count}, by ${shard.policy}`]] : []),
  ];
}

function listPlaces({ operators }: Contents): Text[] {
  const rows = operators.map(({ op, depth, position, skip, stateBytes }) => [
    '  '.repeat(Math.min(depth, MOST_INDENTS)) + op,
    formatCount(position),
    skip > 0 ? formatCount(skip) : '',
    stateBytes > 0 ? formatBytes(stateBytes) : '',
  ]);
  const heading = ['Operator', 'Opens at', 'Then skips', 'State'];
  return table([heading.map((title) => styled('bold', title)), ...rows], 'lrrr');
}

function describeTrial({ fits, hasMore, error }: Trial, module: string): Text {
  if (!fits) return [styled('red', `${module} cannot go on from it: `), error!.message];
  return styled(
    'green',
    `It fits ${module}, which has ${hasMore ? 'more' : 'nothing more'} to give.`,
  );
}
