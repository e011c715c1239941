import type { NodeStats, Stats, Venue } from '../../../stats/types.ts';
import { formatCompact, formatDuration, formatPercent } from '../../output/units.ts';
import { bottleneckOf, shareOf } from '../measure.ts';
import { html, percent, type Markup } from './markup.ts';

export const VENUE_CLASSES: Readonly<Record<Venue, string>> = {
  'calling thread': 'here',
  pool: 'pool',
  remote: 'remote',
};

/** The pipeline as chains of cards that wrap like text, with a bracket where branches join. */
export function diagram(stats: Stats): Markup {
  const { nodes } = stats;
  const culprit = bottleneckOf(stats);
  const drawn = new Set<NodeStats>();

  function card(node: NodeStats): Markup {
    const { name, op, runsOn, elements, selfMs, delayMs } = node;
    const kind = name.startsWith(`${op} #`) ? runsOn : `${op} · ${runsOn}`;
    return html`<div class="card ${VENUE_CLASSES[runsOn]} ${node === culprit && 'culprit'}">
      ${node === culprit && html`<span class="badge">bottleneck</span>`}
      <b title="${name}">${name}</b>
      <span>${kind}</span>
      <span>${formatCompact(elements)} out · ${formatDuration(selfMs)}</span>
      <i class="meter"><i style="width:${percent(shareOf(delayMs, stats))}"></i></i>
    </div>`;
  }

  /** The steps that lead to a node, and the node itself. */
  function stepsTo(last: NodeStats): Markup[] {
    const steps: Markup[] = [];
    for (let node = last; ; node = nodes[node.inputs[0]]) {
      if (drawn.has(node)) {
        const again = html`<div class="card again"><b>${node.name}</b><span>as above</span></div>`;
        steps.push(html`<div class="step">${again}</div>`);
        break;
      }
      drawn.add(node);
      steps.push(html`<div class="step">${card(node)}</div>`);
      if (node.inputs.length === 1) continue;
      const branches = node.inputs.map((input) => chain(stepsTo(nodes[input])));
      if (branches.length > 0) steps.push(html`<div class="join">${branches}</div>`);
      break;
    }
    return steps.toReversed();
  }

  const waited = shareOf(stats.consumerWaitMs, stats);
  const consumer = html`<div class="step">
    <div class="card consumer"><b>consumer</b><span>waited ${formatPercent(waited)}</span></div>
  </div>`;
  return html`<div class="diagram" tabindex="0">
    ${chain([...stepsTo(nodes.at(-1)!), consumer])}
  </div>`;
}

const chain = (steps: readonly Markup[]): Markup => html`<div class="chain">${steps}</div>`;
