import { formatNumber } from '../harness/table.ts';
import { BASELINE, type Bar, type Comparison } from './comparisons.ts';

const WIDTH = 840;
const MARGIN = 16;
const TOP = 44;
const ROW = 18;
const GAP = 12;
const BAR_START = 436;
const LONGEST_BAR = 280;

/** It brings its own background, since a page's theme need not be the one that the browser prefers. */
const STYLE = `
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --rule: #d1d9e0; --ours: #0969da; --peer: #a5aeb8 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --rule: #3d444d; --ours: #4493f8; --peer: #59636e }
}
text { font: 12px Helvetica, Arial, sans-serif; fill: var(--ink) }
line { stroke: var(--rule) }
.paper { fill: var(--paper); stroke: var(--rule) }
.strong { font-weight: bold }
.faint { fill: var(--faint) }
.ours { fill: var(--ours) }
.peer { fill: var(--peer) }
`;

export function drawChart(comparisons: readonly Comparison[]): string {
  const heading = `Speed against the best ${BASELINE} variant. Longer is faster, and each job has its own scale.`;
  const parts = [`<text x="${MARGIN}" y="26" class="strong">${heading}</text>`];
  let height = TOP;
  for (const comparison of comparisons) {
    parts.push(...drawComparison(comparison, height));
    height += comparison.bars.length * ROW + GAP;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}">`,
    `<style>${STYLE}</style>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="6" class="paper"/>`,
    ...parts,
    '</svg>\n',
  ].join('\n');
}

function drawComparison({ title, unit, bars }: Comparison, top: number): string[] {
  const fastest = Math.max(...bars.map(({ rate }) => rate));
  const rule = top - GAP / 2 + 0.5;
  return [
    `<line x1="${MARGIN}" x2="${WIDTH - MARGIN}" y1="${rule}" y2="${rule}"/>`,
    `<text x="${MARGIN}" y="${top + 13}">${escape(title[0].toUpperCase() + title.slice(1))}</text>`,
    `<text x="${MARGIN}" y="${top + ROW + 13}" class="faint">${escape(unit)}</text>`,
    ...bars.flatMap((bar, row) => drawBar(bar, top + row * ROW, bar.rate / fastest)),
  ];
}

function drawBar({ name, rate, ratio, isOurs }: Bar, top: number, share: number): string[] {
  const length = Math.max(1, Math.round(share * LONGEST_BAR));
  const text = `text y="${top + 13}"${isOurs ? ' class="strong"' : ''}`;
  return [
    `<${text} x="${BAR_START - 8}" text-anchor="end">${escape(name)}</text>`,
    `<rect x="${BAR_START}" y="${top + 3}" width="${length}" height="12" class="${isOurs ? 'ours' : 'peer'}"/>`,
    `<${text} x="${BAR_START + length + 6}">${formatNumber(ratio)}x<tspan dx="8" class="faint" font-weight="normal">${formatNumber(rate)}</tspan></text>`,
  ];
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}
