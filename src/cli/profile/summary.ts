import { bottleneckOf } from '../../stats/culprit.ts';
import { shorten, styled, table, wrap, type Text } from '../output/text.ts';
import { countOf, formatBytes, formatDuration, formatRate } from '../output/units.ts';
import { columnsFor } from './columns.ts';
import { formatPoolUse, formatShare, rateOf } from './figures.ts';
import type { Measured } from './measure.ts';

const PROSE_WIDTH = 80;
const NAME_LENGTH = 32;

/** Why no node is to blame. */
export const acquittal = ({ elements }: Measured): string =>
  elements === 0 ? 'The pipeline gave no elements.' : 'The pipeline keeps up with its consumer.';

/** Starting threads and loading modules is charged to the nodes that need them. */
export function caveats({ firstElementMs, stoppedBy, stats }: Measured): string[] {
  if (stoppedBy === 'end' || (firstElementMs ?? Infinity) < stats.elapsedMs / 4) return [];
  const start =
    firstElementMs === null
      ? 'No element came in this time'
      : `The first element took ${formatDuration(firstElementMs)}`;
  return [`${start}, so starting weighs heavily in these figures. Profile for longer.`];
}

/** A profile as a terminal shows it. */
export function summarize(measured: Measured): Text[] {
  const { elements, stats } = measured;
  const { elapsedMs, consumerWaitMs, threads, memory } = stats;
  const culprit = bottleneckOf(stats);
  const columns = columnsFor(stats).filter(({ isKey }) => isKey);
  const heading = ['', 'Node', 'Runs on', ...columns.map(({ title }) => title)];
  const rows = stats.nodes.map((node): Text[] => {
    const name = shorten(node.name, NAME_LENGTH);
    const cells = [name, node.runsOn, ...columns.map(({ cell }) => cell(node, stats) ?? '')];
    return node === culprit ? ['>', ...cells].map((text) => styled('red', text)) : ['', ...cells];
  });
  const busy = formatPoolUse(stats);
  return [
    [
      `${countOf(elements, 'element')} in ${formatDuration(elapsedMs)} `,
      `(${formatRate(rateOf(measured))}). `,
      `The consumer waited ${formatShare(consumerWaitMs, stats)} of the time.`,
    ],
    [
      busy ? `Pool: ${countOf(threads.allowed, 'thread')}, ${busy} busy. ` : 'Pool: off. ',
      `Read-ahead: at most ${formatBytes(memory.peak)}, of ${formatBytes(memory.budget)}.`,
    ],
    '',
    ...table(
      [heading.map((title) => styled('bold', title)), ...rows],
      `lll${'r'.repeat(columns.length)}`,
    ),
    '',
    [
      styled('bold', 'Bottleneck: '),
      stats.bottleneck === null ? `none. ${acquittal(measured)}` : styled('red', stats.bottleneck),
    ],
    ...[...caveats(measured), ...stats.advice].flatMap((advice) =>
      wrap(advice, PROSE_WIDTH - 2).map((line, i) => `${i === 0 ? '-' : ' '} ${line}`),
    ),
  ];
}
