import { readFileSync } from 'node:fs';
import test from 'ava';
import sharp, { type Sharp } from 'sharp';
import { loadAddon } from '../../../src/kernels/image/addon.ts';
import { readOrientation } from '../../../src/kernels/image/exif.ts';
import { decodeImage } from '../../../src/kernels/image/index.ts';
import { assertClose, drawing, paint, reference, scene, type Size } from './pictures.ts';

const size: Size = [48, 64];
const stretch = decodeImage({ size, crop: 'none' });
const source = (): Sharp => scene([123, 181]);

const ORDINARY_JPEGS: Record<string, Sharp> = {
  '4:2:0': source().jpeg(),
  '4:4:4': source().jpeg({ quality: 95, chromaSubsampling: '4:4:4' }),
  progressive: source().jpeg({ progressive: true }),
  greyscale: source().toColourspace('b-w').jpeg(),
  'profile-tagged': source().withIccProfile('p3').jpeg(),
};

for (const [name, encoder] of Object.entries(ORDINARY_JPEGS)) {
  test(`decodes a ${name} JPEG synchronously`, async (t) => {
    const image = await encoder.toBuffer();
    const result = stretch(image);
    t.false(result instanceof Promise);
    assertClose(t, (await result).data, await reference(image, size));
  });
}

const OTHER_FORMATS: Record<string, Sharp> = {
  PNG: source().png(),
  'PNG with a profile': source().withIccProfile('p3').png(),
  'PNG with alpha': source().ensureAlpha(0.8).png(),
  '16-bit PNG': source().toColourspace('rgb16').png(),
  'palette PNG': source().png({ palette: true, effort: 1 }),
  'grey PNG': source().toColourspace('b-w').png(),
  'grey PNG with alpha': source().toColourspace('b-w').ensureAlpha().png(),
  '16-bit grey PNG': source().toColourspace('grey16').png(),
  WebP: source().webp(),
  GIF: source().gif({ effort: 1 }),
  TIFF: source().tiff({ compression: 'lzw' }),
  AVIF: source().avif({ effort: 0 }),
};

for (const [name, encoder] of Object.entries(OTHER_FORMATS)) {
  test(`decodes a ${name} to RGB`, async (t) => {
    const image = await encoder.toBuffer();
    assertClose(t, (await stretch(image)).data, await reference(image, size));
  });
}

test('converts a CMYK JPEG to RGB', async (t) => {
  const image = await source().toColourspace('cmyk').jpeg().toBuffer();
  t.is((await sharp(image).metadata()).space, 'cmyk');
  assertClose(t, (await stretch(image)).data, await reference(image, size));
});

test('converts an 8-bit Lab TIFF to RGB', async (t) => {
  const { data } = await decodeImage({ size: [1, 1] })('test/fixtures/images/lab.tif');
  assertClose(t, data, [200, 100, 50]);
});

for (const [name, message] of [
  ['12-bit.jpg', /12 bits a sample/],
  ['flat.heic', /HEIC/],
] as const) {
  test(`${name} is unsupported, and not called damaged`, async (t) => {
    const image = readFileSync(`test/fixtures/images/${name}`);
    await t.throwsAsync(async () => stretch(image), { code: 'ERR_UNSUPPORTED', message });
  });
}

for (const format of ['jpeg', 'webp'] as const) {
  for (let orientation = 1; orientation <= 8; orientation++) {
    test(`turns a ${format} of orientation ${orientation} upright before it crops and flips`, async (t) => {
      const image = await scene([120, 180])
        .withMetadata({ orientation })
        .toFormat(format)
        .toBuffer();
      const isTall = orientation >= 5;
      const window = isTall
        ? { left: 0, top: 9, width: 120, height: 90 }
        : { left: 2, top: 0, width: 160, height: 120 };
      const upright = await reference(image, size, window);
      const flipped = await sharp(upright, { raw: { width: 64, height: 48, channels: 3 } })
        .flop()
        .toBuffer();
      const decode = decodeImage({ size, crop: 'random', randomFlip: true });
      assertClose(t, (await decode(image, drawing([0.1, 0.9]))).data, upright);
      assertClose(t, (await decode(image, drawing([0.1, 0.1]))).data, flipped);
    });
  }
}

test('reads big-endian EXIF, and passes over EXIF that is cut or out of range', (t) => {
  const exif = (orientation: string): Buffer =>
    Buffer.from(
      `457869660000` + `4d4d002a00000008` + `0001` + `0112000300000001${orientation}0000`,
      'hex',
    );
  const whole = exif('0006');
  t.is(readOrientation(whole), 6);
  t.is(readOrientation(exif('0009')), undefined);
  for (let length = 0; length < whole.length; length++) {
    t.is(readOrientation(whole.subarray(0, length)), undefined);
  }
});

test('reduces a very large photo without shifting it', async (t) => {
  // Neither side is a multiple of 8, so decoding at an eighth of the size leaves pixels over.
  const large = scene([250, 300]).resize(3207, 2703, { fit: 'fill', kernel: 'nearest' });
  const image = await large
    .withMetadata({ orientation: 6 })
    .jpeg({ optimiseCoding: false })
    .toBuffer();
  const result = decodeImage({ size: [112, 112] })(image);
  t.is(result instanceof Promise, loadAddon().module === undefined);
  const window = { left: 0, top: 252, width: 2703, height: 2703 };
  assertClose(t, (await result).data, await reference(image, [112, 112], window), {
    mean: 1.2,
    max: 10,
  });
});

test('drops alpha and keeps the colour under it, at any size', async (t) => {
  const clear = paint([2, 2], (_x, _y, channel) => [200, 100, 50, 0][channel], 4);
  const small = await clear.png().toBuffer();
  const create = { width: 3000, height: 3000, channels: 4, background: '#c8643200' } as const;
  const large = await sharp({ create }).png({ compressionLevel: 1 }).toBuffer();
  for (const image of [small, large]) {
    t.deepEqual([...(await decodeImage({ size: [1, 1] })(image)).data], [200, 100, 50]);
  }
});
