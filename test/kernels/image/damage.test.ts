import { dirname } from 'node:path';
import test from 'ava';
import { MillraceError, type ErrorCode } from '../../../src/errors.ts';
import { decodeImage, type ImageInput } from '../../../src/kernels/image/index.ts';
import { assertClose, scene, temporaryFile } from './pictures.ts';

const decode = decodeImage({ size: [16, 16] });
// Tall, so that a cut near the end lies below the centre square.
const jpeg = await scene([400, 80]).jpeg().toBuffer();
const progressive = await scene([400, 80]).jpeg({ progressive: true }).toBuffer();
const png = await scene([400, 80]).png().toBuffer();
const webp = await scene([400, 80]).webp().toBuffer();

const END = Buffer.from([0xff, 0xd9]);
const scan = jpeg.indexOf(Buffer.from([0xff, 0xda]));
const cut = (image: Buffer): Buffer => image.subarray(0, Math.floor(image.length * 0.9));
const insert = (offset: number, bytes: Buffer): Buffer =>
  Buffer.concat([jpeg.subarray(0, offset), bytes, jpeg.subarray(offset)]);

/** JPEGs that libjpeg warns of, though every pixel is there. */
const FLAWED: Record<string, Buffer> = {
  'stray bytes in its header': insert(scan, Buffer.from([1, 0xff, 0, 2])),
  'padding after its pixels': insert(jpeg.length - END.length, Buffer.alloc(40, 1)),
  'a wrong coefficient range': Buffer.from(jpeg).fill(0, scan + 12, scan + 13),
  'an unknown JFIF version': insert(2, Buffer.from('ffe000104a46494600020100000100010000', 'hex')),
};

const BAD_FILES: Record<string, [contents: Buffer | string, code: ErrorCode]> = {
  'an empty file': ['', 'ERR_DATA_LOSS'],
  'a web page': ['<html><body>Not found</body></html>', 'ERR_UNSUPPORTED'],
  'a cut JPEG': [cut(jpeg), 'ERR_DATA_LOSS'],
  'a cut JPEG with an end marker': [Buffer.concat([cut(jpeg), END]), 'ERR_DATA_LOSS'],
  'a cut JPEG that also has a harmless flaw': [
    Buffer.concat([cut(FLAWED['stray bytes in its header']), END]),
    'ERR_DATA_LOSS',
  ],
  'a JPEG cut in its header': [jpeg.subarray(0, 100), 'ERR_DATA_LOSS'],
  'a cut progressive JPEG': [cut(progressive), 'ERR_DATA_LOSS'],
  'a cut PNG': [cut(png), 'ERR_DATA_LOSS'],
  'a cut WebP': [cut(webp), 'ERR_DATA_LOSS'],
};

async function outcomeOf(input: ImageInput, decoder = decode): Promise<MillraceError | undefined> {
  try {
    await decoder(input);
    return undefined;
  } catch (error) {
    if (error instanceof MillraceError) return error;
    throw error;
  }
}

for (const [name, [contents, code]] of Object.entries(BAD_FILES)) {
  test(`${name} fails and names its path`, async (t) => {
    const path = temporaryFile(t, contents);
    const error = await outcomeOf(path);
    t.like(error, { code, source: { path } });
    t.true(error?.message.includes(path));
    t.is(await outcomeOf(jpeg), undefined);
  });
}

for (const [name, image] of Object.entries(FLAWED)) {
  test(`a JPEG with ${name} decodes, and is left as it was`, async (t) => {
    const before = Buffer.from(image);
    assertClose(t, (await decode(image)).data, (await decode(jpeg)).data);
    t.deepEqual(image, before);
  });
}

test('the verdict on an image does not depend on what else is being decoded', async (t) => {
  const images = [...Object.values(FLAWED), png, Buffer.concat([cut(jpeg), END]), cut(jpeg)];
  const expected = images.map((_, i) => (i < images.length - 2 ? undefined : 'ERR_DATA_LOSS'));
  const round = (): Promise<(ErrorCode | undefined)[]> =>
    Promise.all(images.map(async (image) => (await outcomeOf(image))?.code));
  for (const codes of await Promise.all(Array.from({ length: 20 }, round)))
    t.deepEqual(codes, expected);
});

test('a JPEG cut at any byte fails', async (t) => {
  const small = await scene([16, 16]).jpeg().toBuffer();
  for (let length = 0; length < small.length - END.length; length++) {
    t.truthy(await outcomeOf(small.subarray(0, length)), `${length} bytes`);
  }
});

test('a changed byte in a header gives an image or a MillraceError', async (t) => {
  const small = await scene([16, 16])
    .withExif({ IFD0: { Make: 'x' } })
    .jpeg()
    .toBuffer();
  const limited = decodeImage({ size: [4, 4], maxPixels: 10_000 });
  for (let offset = 0; offset < small.length; offset++) {
    const changed = Buffer.from(small).fill(offset % 2 ? 0 : 0xff, offset, offset + 1);
    await t.notThrowsAsync(outcomeOf(changed, limited));
  }
});

test('a path that is missing or a folder fails and is named', async (t) => {
  const folder = dirname(temporaryFile(t, ''));
  const path = `${folder}/missing.jpg`;
  t.like(await outcomeOf(path), { code: 'ERR_NOT_FOUND', source: { path } });
  t.like(await outcomeOf(folder), { code: 'ERR_INVALID_ARGUMENT', source: { path: folder } });
});

test('an element that is neither a path nor bytes is refused', async (t) => {
  const error = await outcomeOf({ path: 'a.jpg' } as unknown as ImageInput);
  t.is(error?.code, 'ERR_INVALID_ARGUMENT');
  t.regex(error?.message ?? '', /path or as bytes, but got { path: 'a.jpg' }/);
});

for (const [format, image] of Object.entries({ jpeg, png })) {
  test(`a ${format} past maxPixels fails`, async (t) => {
    const path = temporaryFile(t, image);
    const error = await outcomeOf(path, decodeImage({ size: [8, 8], maxPixels: 31_999 }));
    t.like(error, { code: 'ERR_LIMIT', source: { path } });
    t.regex(error?.message ?? '', /80 x 400 pixels, and the limit is 31999/);
    t.is(await outcomeOf(path, decodeImage({ size: [8, 8], maxPixels: 32_000 })), undefined);
  });
}

test('a header that claims a huge image fails by default', async (t) => {
  const frame = jpeg.indexOf(Buffer.from([0xff, 0xc0]));
  const huge = Buffer.from(jpeg).fill(0xf0, frame + 5, frame + 9);
  t.is((await outcomeOf(huge))?.code, 'ERR_LIMIT');
});

test('a JPEG may have 500 scans, whatever follows its end', async (t) => {
  const marker = Buffer.from([0xff, 0xda]);
  const first = progressive.indexOf(marker);
  const firstScan = progressive.subarray(
    first,
    progressive.indexOf(Buffer.from([0xff, 0xc4]), first),
  );
  // With its last bit no longer held back, libjpeg takes the scan any number of times.
  const whole = Buffer.from(firstScan).fill(0, 13, 14);
  const withScans = (count: number): Buffer =>
    Buffer.concat([progressive.subarray(0, first), ...Array<Buffer>(count).fill(whole), END]);
  t.is(await outcomeOf(Buffer.concat([withScans(500), whole])), undefined);
  t.like(await outcomeOf(withScans(501)), { code: 'ERR_LIMIT' });
});
