import type { Stats } from '../../../stats/types.ts';
import { formatBytes, formatCompact, formatPercent, formatRate } from '../../output/units.ts';
import type { Measured } from '../measure.ts';
import { pacedPeriodsOf, periodsOf, type Period } from '../series.ts';
import { chart, roundUp, type Chart } from './chart.ts';
import { html, type Markup } from './markup.ts';

/** As many as there are colours. */
const MOST_BUFFERS = 6;

/** The charts over time. */
export function timeline(measured: Measured): Markup {
  const { threads, memory } = measured.stats;
  const periods = periodsOf(measured);
  const paced = pacedPeriodsOf(measured);
  const mostHeld = Math.max(1024, ...periods.map(({ heldBytes }) => heldBytes));
  const charts: Chart[] = [
    {
      title: 'Throughput',
      caption: 'elements that reach the consumer',
      lines: [{ valueOf: ({ rate }) => rate }],
      periods: paced,
      top: roundUp(Math.max(...paced.map(({ rate }) => rate))),
      format: formatRate,
    },
    {
      title: 'Threads',
      caption: threads.allowed > 0 ? `busy in the pool, of ${threads.allowed}` : 'the pool is off',
      lines: [{ valueOf: ({ busyThreads }) => busyThreads }],
      periods,
      top: Math.max(1, threads.allowed),
      format: formatCompact,
    },
    buffers(measured.stats, periods),
    {
      title: 'Read-ahead',
      caption: `held, of ${formatBytes(memory.budget)}`,
      lines: [{ valueOf: ({ heldBytes }) => heldBytes }],
      periods,
      top: 2 ** Math.ceil(Math.log2(mostHeld)),
      format: formatBytes,
    },
  ];
  return html`<div class="charts">${charts.map(chart)}</div>`;
}

function buffers({ nodes }: Stats, periods: readonly Period[]): Chart {
  const all = [...nodes.keys()].filter((node) =>
    periods.some(({ fills }) => fills[node] !== undefined),
  );
  const shown = all
    .toSorted((a, b) => nodes[b].delayMs - nodes[a].delayMs)
    .slice(0, MOST_BUFFERS)
    .toSorted((a, b) => a - b);
  const which = shown.length < all.length ? `, for the ${shown.length} most waited for` : '';
  return {
    title: 'Buffers',
    caption: all.length === 0 ? 'this pipeline has none' : `how full each is${which}`,
    lines: shown.map((node) => ({ name: nodes[node].name, valueOf: ({ fills }) => fills[node] })),
    periods,
    top: 1,
    format: formatPercent,
  };
}
