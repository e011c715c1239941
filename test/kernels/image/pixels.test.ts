import test from 'ava';
import fc from 'fast-check';
import sharp from 'sharp';
import { decodeImage } from '../../../src/kernels/image/index.ts';
import { Tensor } from '../../../src/tensor/tensor.ts';
import {
  assertClose,
  drawing,
  noise,
  paint,
  reference,
  scene,
  temporaryFile,
  type Size,
} from './pictures.ts';

const jpeg = await scene([150, 200]).jpeg({ quality: 90 }).toBuffer();
const png = await scene([150, 200]).png().toBuffer();
const ROUNDING = { mean: 0.01, max: 0.05 };

/** The triangle filter as its definition has it: the weight of each source pixel, in floats. */
function weightsOf(extent: number, count: number, index: number): number[] {
  const scale = extent / count;
  const weights = Array.from({ length: extent }, (_, pixel) =>
    Math.max(0, 1 - Math.abs(pixel + 0.5 - (index + 0.5) * scale) / Math.max(1, scale)),
  );
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}

test('resizes any size to any other as the exact filter does', async (t) => {
  const extent = fc.integer({ min: 1, max: 40 });
  const property = fc.asyncProperty(
    fc.tuple(extent, extent),
    fc.tuple(extent, extent),
    async (from, to) => {
      const { data } = await decodeImage({ size: to, crop: 'none' })(
        await paint(from, noise).png().toBuffer(),
      );
      const expected: number[] = [];
      for (let row = 0; row < to[0]; row++) {
        const down = weightsOf(from[0], to[0], row);
        for (let column = 0; column < to[1]; column++) {
          const across = weightsOf(from[1], to[1], column);
          for (let channel = 0; channel < 3; channel++) {
            const mix = (y: number): number =>
              across.reduce((sum, weight, x) => sum + weight * noise(x, y, channel), 0);
            expected.push(
              down.reduce((sum, weight, y) => (weight ? sum + weight * mix(y) : sum), 0),
            );
          }
        }
      }
      return expected.every((value, i) => Math.abs(data[i] - value) < 0.1);
    },
  );
  await t.notThrowsAsync(fc.assert(property));
});

test('an image of the right size comes out unchanged', async (t) => {
  const { data } = await decodeImage({ size: [150, 200] })(png);
  assertClose(t, data, await sharp(png).raw().toBuffer(), { mean: 0, max: 0 });
});

for (const [size, window] of [
  [[64, 64], { left: 25, top: 0, width: 150, height: 150 }],
  [[30, 100], { left: 0, top: 45, width: 200, height: 60 }],
  [[90, 30], { left: 75, top: 0, width: 50, height: 150 }],
] as const) {
  test(`crops the centre for a size of ${size.join(' x ')}`, async (t) => {
    const image = await decodeImage({ size })(jpeg);
    t.deepEqual(image.shape, [...size, 3]);
    assertClose(t, image.data, await reference(jpeg, size, window));
  });
}

for (const [format, image] of Object.entries({ jpeg, png })) {
  test(`the context's draws place the window and flip a ${format}`, async (t) => {
    const size: Size = [50, 50];
    const decode = decodeImage({ size, crop: 'random', randomFlip: true });
    for (const [position, left] of [
      [0, 0],
      [0.3, 15],
      [0.9999, 50],
    ]) {
      const plain = await reference(image, size, { left, top: 0, width: 150, height: 150 });
      const flipped = await sharp(plain, { raw: { width: 50, height: 50, channels: 3 } })
        .flop()
        .toBuffer();
      const draws = [position, 0.5, position, 0.49];
      assertClose(t, (await decode(image, drawing(draws))).data, plain);
      assertClose(t, (await decode(image, drawing(draws))).data, flipped);
      t.deepEqual(draws, []);
    }
  });
}

test('normalises each channel', async (t) => {
  const mean = [123.7, 116.3, 103.5];
  const std = [58.4, 57.1, 20];
  const plain = await decodeImage({ size: [31, 45] })(jpeg);
  const byChannel = await decodeImage({ size: [31, 45], mean, std })(jpeg);
  const alike = await decodeImage({ size: [31, 45], std: 255 })(jpeg);
  const tolerance = { mean: 1e-5, max: 1e-5 };
  assertClose(
    t,
    byChannel.data,
    plain.data.map((value, i) => (value - mean[i % 3]) / std[i % 3]),
    tolerance,
  );
  assertClose(
    t,
    alike.data,
    plain.data.map((value) => value / 255),
    tolerance,
  );
});

for (const orientation of [1, 6]) {
  test(`every dtype and layout holds the same values at orientation ${orientation}`, async (t) => {
    const image = await scene([150, 200]).withMetadata({ orientation }).jpeg().toBuffer();
    const size: Size = [31, 45];
    const floats: Tensor<'float32'> = await decodeImage({ size })(image);
    const planes = await decodeImage({ size, layout: 'chw' })(image);
    const bytes: Tensor<'uint8'> = await decodeImage({ size, dtype: 'uint8' })(image);
    const bytePlanes = await decodeImage({ size, dtype: 'uint8', layout: 'chw' })(image);
    const area = 31 * 45;
    const expected = floats.data.map((_, i) => floats.data[(i % area) * 3 + Math.floor(i / area)]);
    t.deepEqual(planes, new Tensor('float32', expected, [3, 31, 45]));
    assertClose(t, bytes.data, floats.data, { mean: 0.3, max: 0.5 });
    assertClose(t, bytePlanes.data, expected, { mean: 0.3, max: 0.5 });
  });
}

test('a large reduction does not alias', async (t) => {
  // Sampling every 21st pixel of this would give a chequerboard of black and white.
  const fine = paint([672, 672], (x, y) => ((x + y) % 2) * 255);
  const { data } = await decodeImage({ size: [32, 32] })(
    await fine.jpeg({ quality: 95 }).toBuffer(),
  );
  assertClose(
    t,
    data,
    data.map(() => 127.5),
    { mean: 2, max: 2 },
  );
});

test('a flat colour survives any reduction', async (t) => {
  const white = await paint([1, 50_000], () => 255)
    .png()
    .toBuffer();
  const { data } = await decodeImage({ size: [1, 2], crop: 'none' })(white);
  assertClose(t, data, new Array<number>(6).fill(255), ROUNDING);
});

test('takes a path, a Buffer, or a view of shared memory', async (t) => {
  const decode = decodeImage({ size: [20, 20] });
  for (const image of [jpeg, png]) {
    const shared = new Uint8Array(new SharedArrayBuffer(image.length + 9), 5, image.length);
    shared.set(image);
    const expected = await decode(image);
    t.deepEqual(await decode(temporaryFile(t, image)), expected);
    t.deepEqual(await decode(shared), expected);
  }
});

test('reads a file of several megabytes', async (t) => {
  const image = await scene([700, 1000]).png({ compressionLevel: 0 }).toBuffer();
  const decode = decodeImage({ size: [20, 20] });
  t.true(image.length > 2_000_000);
  t.deepEqual(await decode(temporaryFile(t, image)), await decode(image));
});

test('results own their memory, also when calls overlap', async (t) => {
  const decode = decodeImage({ size: [40, 40] });
  const levels = [10, 60, 110, 160, 210, 250];
  const paths = await Promise.all(
    levels.map(async (level, i) => {
      const image = paint([50 + 100 * i, 80], () => level).toFormat(i % 3 ? 'png' : 'jpeg');
      return temporaryFile(t, await image.toBuffer());
    }),
  );
  const results = await Promise.all(paths.map(async (path) => decode(path)));
  for (const [i, { data }] of results.entries()) {
    t.is(data.buffer.byteLength, data.byteLength);
    assertClose(
      t,
      data,
      data.map(() => levels[i]),
      { mean: 1, max: 1 },
    );
  }
});
