import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import ava from 'ava';
import fc from 'fast-check';
import sharp from 'sharp';
import { decodeWithAddon, loadAddon, type Plan } from '../../../src/kernels/image/addon.ts';
import { planView, type Placement } from '../../../src/kernels/image/geometry.ts';
import { decodeImage, type DecodeImageOptions } from '../../../src/kernels/image/index.ts';
import { checkOptions } from '../../../src/kernels/image/options.ts';
import { decodeWithTurbo, loadTurbo } from '../../../src/kernels/image/turbo.ts';
import {
  assertClose,
  drawing,
  HAS_ADDON,
  noise,
  paint,
  reference,
  scene,
  temporaryFile,
  type Size,
} from './pictures.ts';

const test = HAS_ADDON ? ava : ava.skip;
const addon = loadAddon().module!;

const STORED: Size = [43, 69];
const IMAGE = { height: 43, width: 69, orientation: 1 };
const CENTER: Placement = { position: 'center', flipped: false };
const FIXTURES = 'test/fixtures/jpeg';

const LAYOUTS: Record<string, Buffer> = {
  '4:2:0': await scene(STORED).jpeg().toBuffer(),
  grey: await scene(STORED).toColourspace('b-w').jpeg().toBuffer(),
  progressive: await scene(STORED).jpeg({ progressive: true }).toBuffer(),
  'nearly empty blocks': await scene(STORED).jpeg({ quality: 1 }).toBuffer(),
  'full blocks and long codes': await paint(STORED, noise)
    .jpeg({ quality: 100, chromaSubsampling: '4:4:4', optimiseCoding: false })
    .toBuffer(),
  'long runs of zeros': await paint(STORED, (x, y) => 100 + ((x + y) % 2) * 40)
    .jpeg()
    .toBuffer(),
};
for (const name of readdirSync(FIXTURES).filter((file) => file.endsWith('.jpg'))) {
  LAYOUTS[name] = readFileSync(`${FIXTURES}/${name}`);
}

/** The addon's own answer, with no other decoder behind it. */
function decodeAlone(
  jpeg: Buffer,
  options: DecodeImageOptions,
  placement = CENTER,
  image = IMAGE,
): ArrayLike<number> | undefined {
  const settings = checkOptions(options);
  return decodeWithAddon(addon, jpeg, image, planView(image, settings, placement), settings)?.data;
}

test('the binary was built from these sources', (t) => {
  const names = readdirSync('native').sort();
  const ending = (suffix: string): string[] => names.filter((name) => name.endsWith(suffix));
  const digest = createHash('sha256');
  for (const name of ['build.sh', ...ending('.c'), ...ending('.h')]) {
    digest.update(readFileSync(`native/${name}`));
  }
  t.is(addon.sourceDigest, digest.digest('hex'), 'Run native/build.sh.');
});

for (const [name, jpeg] of Object.entries(LAYOUTS)) {
  test(`any window of a JPEG has exactly libjpeg's pixels: ${name}`, async (t) => {
    const whole = await sharp(jpeg).png().toBuffer();
    for (const size of [STORED, [43, 9], [5, 69]] as const) {
      for (const position of [0, 0.27, 0.53, 0.99]) {
        const options = { size, crop: 'random', dtype: 'uint8' } as const;
        const expected = await decodeImage(options)(whole, drawing([position]));
        const actual = decodeAlone(jpeg, options, { position, flipped: false });
        assertClose(t, actual ?? [], expected.data, { mean: 0, max: 0 });
      }
    }
  });
}

test('a window may begin at any row, however tall the samples', async (t) => {
  const rowBytes = IMAGE.width * 3;
  for (const name of ['4:2:0', 'tall-samples.jpg', 'tall-samples-progressive.jpg']) {
    const whole = await sharp(LAYOUTS[name]).raw().toBuffer();
    for (let row = 0; row < IMAGE.height; row++) {
      const placement = { position: (row + 0.5) / IMAGE.height, flipped: false };
      const actual = decodeAlone(LAYOUTS[name], { size: [1, IMAGE.width] }, placement);
      const expected = whole.subarray(row * rowBytes, (row + 1) * rowBytes);
      assertClose(t, actual ?? [], expected, { mean: 0, max: 0 });
    }
  }
});

test('crops, resizes, turns, flips and normalises as the WASM pass does', async (t) => {
  const jpeg = LAYOUTS['full blocks and long codes'];
  const pngs = await Promise.all(
    [1, 2, 3, 4, 5, 6, 7, 8].map(async (orientation) =>
      sharp(await sharp(jpeg).png().toBuffer())
        .withMetadata({ orientation })
        .toBuffer(),
    ),
  );
  // One side is long enough that nothing is shrunk while it is decoded.
  const sides = fc.tuple(fc.integer({ min: 18, max: 90 }), fc.integer({ min: 1, max: 90 }));
  const options = fc.record({
    size: fc.oneof(
      sides,
      sides.map(([long, other]): Size => [other, long]),
    ),
    crop: fc.constantFrom('random', 'none'),
    layout: fc.constantFrom('hwc', 'chw'),
    randomFlip: fc.constant(true),
    mean: fc.constant([10, 20, 30]),
    std: fc.constant([1, 2, 3]),
  });
  const draw = fc.double({ min: 0, max: 0.999, noNaN: true });
  const property = fc.asyncProperty(
    options,
    fc.integer({ min: 1, max: 8 }),
    draw,
    fc.boolean(),
    async (chosen, orientation, position, flipped) => {
      const draws = [...(chosen.crop === 'random' ? [position] : []), flipped ? 0 : 0.9];
      const { data } = await decodeImage(chosen)(pngs[orientation - 1], drawing(draws));
      const actual = decodeAlone(jpeg, chosen, { position, flipped }, { ...IMAGE, orientation });
      return data.every((value, i) => Math.abs(value - actual![i]) < 0.1);
    },
  );
  await t.notThrowsAsync(fc.assert(property));
});

test('shrinking while decoding keeps the window in place, and the tolerance', async (t) => {
  const large = await scene([150, 200]).resize(807, 601, { fit: 'fill' }).jpeg().toBuffer();
  const whole = await sharp(large).png({ compressionLevel: 0 }).toBuffer();
  const window = { left: 103, top: 0, width: 601, height: 601 };
  for (const side of [150, 75, 37]) {
    const decode = decodeImage({ size: [side, side] });
    const { data } = await decode(large);
    assertClose(t, data, (await decode(whole)).data, { mean: 1, max: 10 });
    assertClose(t, data, await reference(large, [side, side], window));
  }
});

test('stripes too fine for the result keep at most a fifth of their contrast', async (t) => {
  const decode = decodeImage({ size: [2, 64], crop: 'none' });
  for (const reduction of [4, 8, 16]) {
    for (const stripesPerPixel of [1, 1.25, 1.5, 1.6, 1.75, 1.9]) {
      const stripes = paint([2 * reduction, 64 * reduction], (x) =>
        Math.round(128 + 100 * Math.sin((2 * Math.PI * stripesPerPixel * x) / reduction)),
      );
      const { data } = await decode(await stripes.jpeg({ quality: 98 }).toBuffer());
      const inner = data.subarray(3, 63 * 3);
      t.true(Math.max(...inner) - Math.min(...inner) <= 40, `${reduction}, ${stripesPerPixel}`);
    }
  }
});

test('a flat colour stays exact', async (t) => {
  const white = await paint([333, 500], () => 255)
    .jpeg()
    .toBuffer();
  for (const side of [1, 37, 224, 400]) {
    const { data } = await decodeImage({ size: [side, side] })(white);
    t.deepEqual(new Set(data), new Set([255]));
  }
});

test('accepts no damaged JPEG that libjpeg warns of, even outside the window', (t) => {
  const turbo = loadTurbo().module!;
  const pixels = Buffer.alloc(43 * 69 * 3);
  const verdicts = new Set<boolean>();
  for (const name of ['4:2:0', 'restarts.jpg', 'three-scans.jpg', 'progressive']) {
    const jpeg = LAYOUTS[name];
    const wronglyAccepted = [...jpeg.keys()].filter((offset) => {
      const value = [0xff, jpeg[offset] ^ 0x10, 0][offset % 3];
      const changed = Buffer.from(jpeg).fill(value, offset, offset + 1);
      const isAccepted = decodeAlone(changed, { size: [1, 18] }) !== undefined;
      verdicts.add(isAccepted);
      return isAccepted && !decodeWithTurbo(turbo, changed, pixels);
    });
    t.deepEqual(wronglyAccepted, [], name);
  }
  t.is(verdicts.size, 2);
});

test('refuses a plan that does not fit the image or the target', (t) => {
  const settings = checkOptions({ size: [8, 8] });
  const view = planView(IMAGE, settings, CENTER);
  const plan: Plan = { ...IMAGE, ...settings, view, shrink: 1, isPlanar: false };
  const target = new Float32Array(8 * 8 * 3);
  const jpeg = LAYOUTS['4:2:0'];
  t.true(addon.decode(jpeg, plan, target));
  t.false(addon.decode(jpeg, plan, target.subarray(1)));
  t.false(addon.decode(jpeg, { ...plan, width: 70 }, target));
  t.false(addon.decode(jpeg, { ...plan, shrink: 0 }, target));
  const rows = { ...view.rows, start: 1 };
  t.false(addon.decode(jpeg, { ...plan, view: { ...view, rows } }, target));
});

test('a thread can be ended in the middle of a decode', async (t) => {
  const path = temporaryFile(t, await paint([600, 600], noise).jpeg().toBuffer());
  const entry = new URL('../../../src/kernels/image/index.js', import.meta.url).href;
  const program = `import(${JSON.stringify(entry)}).then(({ decodeImage }) => {
    const { parentPort, workerData } = require('node:worker_threads');
    const decode = decodeImage({ size: [8, 8] });
    parentPort.postMessage(decode(workerData).shape);
    for (;;) decode(workerData);
  })`;
  const worker = new Worker(program, { eval: true, workerData: path });
  t.deepEqual(await once(worker, 'message'), [[8, 8, 3]]);
  t.is(await worker.terminate(), 1);
});
