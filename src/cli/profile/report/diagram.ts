import { bottleneckOf } from '../../../stats/culprit.ts';
import type { NodeStats, Stats, Venue } from '../../../stats/types.ts';
import { formatCompact, formatDuration } from '../../output/units.ts';
import { formatShare, shareOf } from '../figures.ts';
import { html, percent, type Markup } from './markup.ts';

export const VENUE_CLASSES: Readonly<Record<Venue, string>> = {
  'calling thread': 'here',
  pool: 'pool',
  remote: 'remote',
};

/** Brackets within more brackets than this are hard to follow, so such a branch is drawn apart. */
const MOST_NESTING = 2;
/** A pipeline with more nodes gets smaller cards. */
const MOST_FULL_CARDS = 12;

interface Drawing {
  readonly steps: readonly Markup[];
  /** How deep its brackets go. */
  readonly nesting: number;
}

const chain = (steps: readonly Markup[]): Markup => html`<div class="chain">${steps}</div>`;

const step = (card: Markup): Markup => html`<div class="step">${card}</div>`;

const mention = ({ name }: NodeStats): Markup =>
  step(
    html`<div class="card again"><b title="${name}">${name}</b><span>drawn elsewhere</span></div>`,
  );

/** The pipeline as chains of cards that wrap like text, with a bracket where branches join. */
export function diagram(stats: Stats): Markup {
  const { nodes } = stats;
  const culprit = bottleneckOf(stats);
  const drawn = new Set<NodeStats>();
  const apart: Markup[] = [];

  function card(node: NodeStats): Markup {
    const { name, op, runsOn, elements, selfMs, delayMs } = node;
    const kind = name.startsWith(`${op} #`) ? runsOn : `${op} · ${runsOn}`;
    return html`<div class="card ${VENUE_CLASSES[runsOn]} ${node === culprit && 'culprit'}">
      ${node === culprit && html`<span class="badge">bottleneck</span>`}
      <b title="${name}: ${kind}">${name}</b>
      <span class="kind">${kind}</span>
      <span>${formatCompact(elements)} out · ${formatDuration(selfMs)}</span>
      <i class="meter"><i style="width:${percent(shareOf(delayMs, stats))}"></i></i>
    </div>`;
  }

  /** A node, after all that leads to it. */
  function drawUpTo(last: NodeStats): Drawing {
    const steps: Markup[] = [];
    let node = last;
    for (; !drawn.has(node); node = nodes[node.inputs[0]]) {
      drawn.add(node);
      steps.unshift(step(card(node)));
      if (node.inputs.length === 0) return { steps, nesting: 0 };
      if (node.inputs.length === 1) continue;
      const branches = node.inputs.map((input) => drawBranch(nodes[input]));
      const join = html`<div class="join">${branches.map((each) => chain(each.steps))}</div>`;
      const nesting = 1 + branches.reduce((most, each) => Math.max(most, each.nesting), 0);
      return { steps: [join, ...steps], nesting };
    }
    return { steps: [mention(node), ...steps], nesting: 0 };
  }

  function drawBranch(last: NodeStats): Drawing {
    const drawing = drawUpTo(last);
    if (drawing.nesting < MOST_NESTING) return drawing;
    apart.push(chain(drawing.steps));
    return { steps: [mention(last)], nesting: 0 };
  }

  const waited = formatShare(stats.consumerWaitMs, stats);
  const consumer = html`<div class="card consumer">
    <b>consumer</b><span>waited ${waited}</span>
  </div>`;
  const main = chain([...drawUpTo(nodes.at(-1)!).steps, step(consumer)]);
  const density = nodes.length > MOST_FULL_CARDS && 'dense';
  return html`<div class="diagram ${density}" tabindex="0">${apart}${main}</div>`;
}
