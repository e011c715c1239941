import { bottleneckOf } from '../../../stats/culprit.ts';
import type { Stats } from '../../../stats/types.ts';
import { countOf, formatDuration, formatPercent } from '../../output/units.ts';
import { columnsFor } from '../columns.ts';
import { shareOf } from '../figures.ts';
import { VENUE_CLASSES } from './diagram.ts';
import { html, percent, type Markup } from './markup.ts';

const MOST_BARS = 8;

const bar = (fraction: number, label: string): Markup =>
  html`<span class="bar">
    <i class="meter"><i style="width:${percent(fraction)}"></i></i><span>${label}</span>
  </span>`;

/** Bars for the nodes that cost the consumer most. */
export function timeBars(stats: Stats): Markup {
  const culprit = bottleneckOf(stats);
  const ranked = stats.nodes.toSorted((a, b) => b.delayMs - a.delayMs || b.selfMs - a.selfMs);
  const longest = ranked.reduce((most, { selfMs }) => Math.max(most, selfMs), Number.MIN_VALUE);
  const rows = ranked.slice(0, MOST_BARS).map((node) => {
    const share = shareOf(node.delayMs, stats);
    return html`<div class="row ${VENUE_CLASSES[node.runsOn]} ${node === culprit && 'culprit'}">
      <b title="${node.name}">${node.name}</b>
      ${bar(share, formatPercent(share))} ${bar(node.selfMs / longest, formatDuration(node.selfMs))}
    </div>`;
  });
  const rest = ranked.length - rows.length;
  return html`<div class="bars">
      <div class="row heading">
        <b></b><span>The consumer waited for it</span><span>Own time, on all threads</span>
      </div>
      ${rows}
    </div>
    ${rest > 0 && html`<p class="note">The table below has ${countOf(rest, 'more node')}.</p>`}`;
}

/** Every figure of every node. */
export function nodeTable(stats: Stats): Markup {
  const culprit = bottleneckOf(stats);
  const columns = columnsFor(stats);
  const rows = stats.nodes.map(
    (node) =>
      html`<tr class="${node === culprit && 'culprit'}">
        <th scope="row">${node.name}</th>
        <td class="words">${node.runsOn}</td>
        ${columns.map(({ cell }) => html`<td>${cell(node, stats)}</td>`)}
      </tr>`,
  );
  return html`<div class="table" tabindex="0">
    <table>
      <thead>
        <tr>
          <th class="words">Node</th>
          <th class="words">Runs on</th>
          ${columns.map(({ title, meaning }) => html`<th title="${meaning}">${title}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
  </div>`;
}
