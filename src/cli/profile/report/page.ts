import { bottleneckOf } from '../../../stats/culprit.ts';
import type { Stats } from '../../../stats/types.ts';
import { countOf, formatBytes, formatDuration, formatRate } from '../../output/units.ts';
import { formatPoolUse, formatShare, rateOf } from '../figures.ts';
import type { Measured } from '../measure.ts';
import { acquittal, caveats } from '../summary.ts';
import { diagram, VENUE_CLASSES } from './diagram.ts';
import { html, Markup } from './markup.ts';
import { STYLE } from './style.ts';
import { timeline } from './timeline.ts';
import { nodeTable, timeBars } from './times.ts';

/** The page has no script and loads nothing, and the browser holds it to that. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

const ENDINGS: Readonly<Record<Measured['stoppedBy'], string>> = {
  end: 'to its end',
  duration: 'until the time was up',
  take: 'as many as were asked for',
  signal: 'until it was interrupted',
};

/** A profile as one self-contained page. */
export function renderReport(title: string, measured: Measured): string {
  const { stats, elements, stoppedBy } = measured;
  const extent = `${countOf(elements, 'element')} in ${formatDuration(stats.elapsedMs)}`;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <link rel="icon" href="data:," />
        <title>${title} · millrace profile</title>
        ${new Markup(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <header>
          <h1>${title}</h1>
          <p class="note">millrace profile · ${extent}, ${ENDINGS[stoppedBy]}</p>
        </header>
        <main>
          ${verdict(measured)} ${figures(measured)}
          <section>
            <div class="title">
              <h2>Pipeline</h2>
              ${venues(stats)}
            </div>
            ${diagram(stats)}
          </section>
          <section>
            <h2>Time by node</h2>
            ${timeBars(stats)}
          </section>
          <section>
            <h2>Over time</h2>
            ${timeline(measured)}
          </section>
          <section>
            <h2>All nodes</h2>
            ${nodeTable(stats)}
          </section>
        </main>
      </body>
    </html>`.source;
}

function verdict(measured: Measured): Markup {
  const { stats } = measured;
  const culprit = bottleneckOf(stats);
  const share = formatShare(culprit?.delayMs ?? 0, stats);
  const advice = [...caveats(measured), ...stats.advice].map(
    (sentence) => html`<li>${sentence}</li>`,
  );
  return html`<section class="verdict ${culprit ? 'culprit' : 'clear'}">
    <h2>${culprit ? html`The bottleneck is <em>${culprit.name}</em>` : 'No bottleneck'}</h2>
    <p>
      ${culprit ? `The consumer spent ${share} of the run waiting for it.` : acquittal(measured)}
    </p>
    ${
      advice.length > 0 &&
      html`<ul>
        ${advice}
      </ul>`
    }
  </section>`;
}

function figures(measured: Measured): Markup {
  const { stats, firstElementMs } = measured;
  const { consumerWaitMs, threads, memory } = stats;
  const busy = formatPoolUse(stats);
  const first =
    firstElementMs === null ? 'none came' : `first after ${formatDuration(firstElementMs)}`;
  const tiles = [
    ['Throughput', formatRate(rateOf(measured)), first],
    ['Consumer waited', formatShare(consumerWaitMs, stats), formatDuration(consumerWaitMs)],
    ['Pool busy', busy ?? 'off', countOf(threads.allowed, 'thread')],
    ['Peak read-ahead', formatBytes(memory.peak), `of ${formatBytes(memory.budget)}`],
  ];
  return html`<div class="figures">
    ${tiles.map(
      ([name, value, note]) =>
        html`<div><span>${name}</span><b>${value}</b><span>${note}</span></div>`,
    )}
  </div>`;
}

function venues({ nodes }: Stats): Markup {
  const keys = [...new Set(nodes.map(({ runsOn }) => runsOn))].map(
    (venue) => html`<span class="key ${VENUE_CLASSES[venue]}">${venue}</span>`,
  );
  return html`<div class="legend">${keys}<span>A bar shows the consumer's wait</span></div>`;
}
