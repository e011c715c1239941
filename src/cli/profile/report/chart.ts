import { formatDuration } from '../../output/units.ts';
import type { Period } from '../series.ts';
import { html, percent, type Markup } from './markup.ts';

export interface Line {
  /** For the legend. A chart with one line that has none fills the area under it. */
  readonly name?: string;
  readonly valueOf: (period: Period) => number | undefined;
}

export interface Chart {
  readonly title: string;
  readonly caption: string;
  readonly lines: readonly Line[];
  readonly periods: readonly Period[];
  /** The top of the scale. */
  readonly top: number;
  readonly format: (value: number) => string;
}

/** The side of the drawing, which CSS stretches. Its labels are HTML, so they keep their size. */
const SIZE = 1000;
const MOST_TICKS = 6;

/** The least round number that reaches `value`: one of `factors` times a power of ten. */
export function roundUp(value: number, factors = [1, 2, 3, 4, 6, 8, 10]): number {
  if (!(value > 0)) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * (factors.find((factor) => factor * power >= value) ?? 10);
}

export function chart({ title, caption, lines, periods, top, format }: Chart): Markup {
  const totalMs = periods.at(-1)?.toMs ?? 1;
  const x = (ms: number): string => ((SIZE * ms) / totalMs).toFixed(1);
  const y = (value = 0): string => (SIZE * (1 - value / top)).toFixed(1);
  const paths = lines.map(({ name, valueOf }, i) => {
    const corners = periods.map((each) => {
      const level = y(valueOf(each));
      return `${x(each.fromMs)},${level} ${x(each.toMs)},${level}`;
    });
    const points = corners.join(' ');
    return html`<g class="series-${i}">
      ${name === undefined && html`<polygon points="0,${SIZE} ${points} ${SIZE},${SIZE}" />`}
      <polyline points="${points}" />
    </g>`;
  });
  const tips = periods.map((period) => {
    const values = lines.map(({ name, valueOf }) =>
      [name, format(valueOf(period) ?? 0)].join(' ').trim(),
    );
    const tip = `Until ${formatDuration(period.toMs)}: ${values.join(', ')}`;
    const width = x(period.toMs - period.fromMs);
    return html`<rect x="${x(period.fromMs)}" width="${width}" height="${SIZE}">
      <title>${tip}</title>
    </rect>`;
  });
  const legend = lines.map(
    ({ name }, i) => name !== undefined && html`<span class="key series-${i}">${name}</span>`,
  );
  return html`<figure>
    <figcaption><b>${title}</b> <span>${caption}</span></figcaption>
    <div class="plot">
      <div class="scale">
        ${[top, top / 2, 0].map((level) => html`<span>${format(level)}</span>`)}
      </div>
      <svg
        viewBox="0 0 ${SIZE} ${SIZE}"
        preserveAspectRatio="none"
        role="img"
        aria-label="${title}"
      >
        <path class="grid" d="M0,0H${SIZE}M0,${SIZE / 2}H${SIZE}M0,${SIZE}H${SIZE}" />
        ${paths}${tips}
      </svg>
      <div class="ticks">${ticks(totalMs)}</div>
    </div>
    <div class="legend">${legend}</div>
  </figure>`;
}

function ticks(totalMs: number): Markup[] {
  const gap = roundUp(totalMs / MOST_TICKS, [1, 2, 5]);
  // A label at the very end would stick out.
  const count = Math.floor((0.96 * totalMs) / gap) + 1;
  return Array.from({ length: count }, (_, i) => i * gap).map(
    (ms) => html`<span style="left:${percent(ms / totalMs)}">${formatDuration(ms)}</span>`,
  );
}
