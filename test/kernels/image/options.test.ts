import test from 'ava';
import { kernelOf } from '../../../src/graph/functions.ts';
import { decodeImage, type DecodeImageOptions } from '../../../src/kernels/image/index.ts';
import { scene } from './pictures.ts';

const size = [8, 8] as const;

const BAD_OPTIONS: [options: unknown, message: RegExp][] = [
  [undefined, /takes options/],
  ['photo.jpg', /takes options/],
  [{}, /size to be \[height, width\]/],
  [{ size: 224 }, /size to be \[height, width\].*got 224/],
  [{ size: [8, 0] }, /size to be/],
  [{ size: [8, 8.5] }, /size to be/],
  [{ size: [8, 8, 3] }, /size to be/],
  [{ size: [5000, 5000] }, /at most 16777216 pixels/],
  [{ size, crop: 'centre' }, /one of 'center', 'random', 'none', but got 'centre'/],
  [{ size, randomFlip: 0.5 }, /randomFlip to be one of false, true/],
  [{ size, mean: [1, 2] }, /mean to be a finite number, or a list of three/],
  [{ size, mean: NaN }, /mean to be/],
  [{ size, std: [1, 0, 1] }, /std to be a number above 0/],
  [{ size, dtype: 'int32' }, /one of 'float32', 'uint8'/],
  [{ size, dtype: 'uint8', std: 255 }, /cannot normalise into uint8/],
  [{ size, layout: 'nchw' }, /one of 'hwc', 'chw'/],
  [{ size, maxPixels: 0 }, /maxPixels to be/],
  [{ size, flip: true }, /no option 'flip'.*randomFlip/],
];

test('bad options are refused at once', (t) => {
  for (const [options, message] of BAD_OPTIONS) {
    t.throws(() => decodeImage(options as DecodeImageOptions), {
      code: 'ERR_INVALID_ARGUMENT',
      message,
    });
  }
});

test('another thread can rebuild the kernel from its module and its arguments', async (t) => {
  const decode = decodeImage({ size, mean: [1, 2, 3], layout: 'chw' });
  const { definition, args } = kernelOf(decode)!;
  const { moduleUrl } = definition.origin as { moduleUrl: string };
  const exported = Object.values((await import(moduleUrl)) as Record<string, typeof decode>);
  const found = exported.find((value) => kernelOf(value)?.definition === definition);
  const image = await scene([20, 30]).jpeg().toBuffer();
  t.deepEqual(await found?.with(structuredClone(args) as never)(image), await decode(image));
});
