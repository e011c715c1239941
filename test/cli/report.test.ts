import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { chromium, type Browser, type Page } from 'playwright-core';
import { Dataset, inline } from '../../src/index.ts';
import { findProgram, testNeeding } from '../support/servers.ts';
import { AWKWARD_NAME, AWKWARD_SHOWN, millrace, pipeline } from './harness.ts';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome'];
const chosen = process.env.MILLRACE_CHROMIUM;
const test = chosen ? (await import('ava')).default : testNeeding(...PROGRAMS);

/** The least that WCAG's level AA allows for text. */
const LEAST_CONTRAST = 4.5;

const numbers = (): Dataset<number> => Dataset.range(12);
const repeatedly = (count: number, extend: (dataset: Dataset<number>) => Dataset<number>) =>
  Array.from({ length: count }).reduce<Dataset<number>>(extend, numbers());

const SHAPES: Readonly<Record<string, () => Dataset<unknown>>> = {
  branching() {
    const shared = numbers().shuffle(4);
    const slow = shared.map((x) => sleep(15, x), { name: AWKWARD_NAME }).prefetch(2);
    return Dataset.zip({ slow, shared, other: numbers().filter(() => true) }).batch(2);
  },
  pooled: () => numbers().map(inline((x: number) => x)),
  wide: () => Dataset.sampleFrom(Array.from({ length: 30 }, numbers)),
  long: () => repeatedly(80, (dataset) => dataset.map((x) => x, { name: 'long_name'.repeat(9) })),
  nested: () => repeatedly(40, (dataset) => dataset.concat(numbers())),
  empty: () => Dataset.range(0),
};

let browser: Browser;
const nodeCounts = new Map<string, number>();

test.before(async () => {
  for (const [shape, build] of Object.entries(SHAPES)) {
    const args = ['profile', ...pipeline(build), AWKWARD_NAME, '--html', `${shape}.html`];
    await millrace([...args, '--threads', '1']);
    nodeCounts.set(shape, build().toGraph().nodes.length);
  }
  browser = await chromium.launch({
    executablePath: chosen ?? findProgram(...PROGRAMS),
    args: ['--disable-gpu', '--disable-quic'],
  });
});

test.after.always(() => browser?.close());

/** A page, and whatever it logs, throws, asks or fetches besides the reports themselves. */
async function watchedPage(): Promise<{ page: Page; incidents: string[] }> {
  const page = await browser.newPage();
  const incidents: string[] = [];
  page.on('console', (message) => incidents.push(message.text()));
  page.on('pageerror', ({ message }) => incidents.push(message));
  page.on('dialog', (dialog) => void (incidents.push(dialog.message()), dialog.dismiss()));
  page.on('request', (request) => {
    if (!request.isNavigationRequest()) incidents.push(request.url());
  });
  return { page, incidents };
}

const open = (page: Page, shape: string): Promise<unknown> =>
  page.goto(pathToFileURL(resolve(`${shape}.html`)).href);

/** For each piece of text: itself, its size, its colour and the colour behind it. */
const TEXTS = `[...document.body.querySelectorAll('*')]
  .filter((element) => element.checkVisibility())
  .filter((element) => [...element.childNodes].some((node) => node.data?.trim()))
  .map((element) => {
    let behind = element;
    while (getComputedStyle(behind).backgroundColor === 'rgba(0, 0, 0, 0)') behind = behind.parentElement;
    const { fontSize, color } = getComputedStyle(element);
    return [element.textContent, parseFloat(fontSize), color, getComputedStyle(behind).backgroundColor];
  })`;

const OVERLAPPING_CARDS = `[...document.querySelectorAll('.card')]
  .map((card) => card.getBoundingClientRect())
  .filter((a, _, all) => all.some((b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length`;

const OVERFLOWS = `[document.documentElement, document.querySelector('.diagram')]
  .map((element) => element.scrollWidth - element.clientWidth)`;

function luminance(color: string): number {
  const [red, green, blue] = color.match(/\d+/g)!.map((channel) => {
    const part = Number(channel) / 255;
    return part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(...colors: string[]): number {
  const levels = colors.map((color) => luminance(color) + 0.05);
  return Math.max(...levels) / Math.min(...levels);
}

test('the report has its parts, and a name with markup stays text in each', async (t) => {
  const { page, incidents } = await watchedPage();
  await open(page, 'branching');
  for (const place of ['.verdict em', '.card.culprit b', '.row.culprit b', 'tr.culprit th']) {
    t.is(await page.locator(place).textContent(), AWKWARD_SHOWN, place);
  }
  for (const text of [await page.title(), await page.locator('.verdict ul').textContent()]) {
    t.true(text!.includes(AWKWARD_SHOWN), text!);
  }
  t.is(await page.locator('img, script').count(), 0);
  t.deepEqual(await page.locator('figcaption b').allTextContents(), [
    'Throughput',
    'Threads',
    'Buffers',
    'Read-ahead',
  ]);
  t.true((await page.locator('figure .key').allTextContents()).includes('prefetch #4'));
  const throughput = await page.locator('polygon').first().boundingBox();
  t.true(throughput!.width > 300 && throughput!.height > 40);
  t.deepEqual(incidents, []);
});

test('every text is readable in light and in dark', async (t) => {
  const { page, incidents } = await watchedPage();
  for (const shape of ['branching', 'pooled']) {
    await open(page, shape);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      const texts = await page.evaluate<[string, number, string, string][]>(TEXTS);
      t.true(texts.length > 50);
      t.is(luminance(texts[0][3]) > 0.5, colorScheme === 'light');
      t.deepEqual(
        texts.filter(([, size, ...colors]) => size < 11 || contrast(...colors) < LEAST_CONTRAST),
        [],
      );
    }
  }
  t.deepEqual(incidents, []);
});

test('any shape of pipeline is drawn whole, in a wide window and in a narrow one', async (t) => {
  const { page, incidents } = await watchedPage();
  for (const [shape, nodes] of nodeCounts) {
    await open(page, shape);
    t.is(await page.locator('.card:not(.again, .consumer)').count(), nodes, shape);
    for (const width of [1600, 340]) {
      await page.setViewportSize({ width, height: 800 });
      t.deepEqual(await page.evaluate(OVERFLOWS), [0, 0], `${shape} at ${width}`);
      t.is(await page.evaluate(OVERLAPPING_CARDS), 0, `${shape} at ${width}`);
    }
  }
  t.deepEqual(incidents, []);
});
