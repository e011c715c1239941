import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import * as installed from '../../../src/kernels/image/index.ts';
import {
  assertClose,
  drawing,
  HAS_ADDON,
  scene,
  temporaryFile,
  temporaryFolder,
} from './pictures.ts';

const root = fileURLToPath(new URL('../../../../', import.meta.url));
const options = { size: [40, 40], crop: 'random', randomFlip: true } as const;
const jpeg = await scene([90, 140]).withMetadata({ orientation: 8 }).jpeg().toBuffer();
const png = await scene([90, 140]).png().toBuffer();

/** A decoder from a copy of the package that can find only these dependencies. */
async function decoderWith(
  t: ExecutionContext,
  packages: string[],
  { hasAddon = false } = {},
): Promise<installed.ImageDecoder> {
  const folder = temporaryFolder(t);
  const filter = (path: string): boolean => hasAddon || !path.endsWith('.node');
  cpSync(join(root, 'dist/src'), join(folder, 'src'), { recursive: true, filter });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  for (const name of packages) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(root, 'node_modules', name), link, 'junction');
  }
  const entry = pathToFileURL(join(folder, 'src/kernels/image/index.js'));
  return ((await import(entry.href)) as typeof installed).decodeImage(options);
}

test('without the binding, sharp gives the same picture from the same draws', async (t) => {
  const decode = await decoderWith(t, ['sharp']);
  const result = decode(jpeg, drawing([0.8, 0.2]));
  t.true(result instanceof Promise);
  const expected = await installed.decodeImage(options)(jpeg, drawing([0.8, 0.2]));
  assertClose(t, (await result).data, expected.data);
});

test('without sharp, JPEGs decode and other formats ask for it', async (t) => {
  const decode = await decoderWith(t, ['@julusian/jpeg-turbo']);
  const expected = await installed.decodeImage(options)(jpeg, drawing([0.8, 0.2]));
  assertClose(t, (await decode(jpeg, drawing([0.8, 0.2]))).data, expected.data);
  const path = temporaryFile(t, png);
  const error = t.throws(() => decode(path), { message: /npm install sharp$/ });
  t.like(error, { code: 'ERR_UNSUPPORTED', source: { path } });
  t.throws(() => decode(jpeg.subarray(0, -100)), { code: 'ERR_DATA_LOSS' });
  t.throws(() => decode(jpeg.subarray(0, 100)), { code: 'ERR_DATA_LOSS' });
});

(HAS_ADDON ? test : test.skip)('the addon alone decodes JPEGs, and tells damage', async (t) => {
  const decode = await decoderWith(t, [], { hasAddon: true });
  t.deepEqual((await decode(jpeg)).shape, [40, 40, 3]);
  t.throws(() => decode(jpeg.subarray(0, -100)), { code: 'ERR_DATA_LOSS' });
  t.throws(() => decode(png), { code: 'ERR_UNSUPPORTED', message: /npm install sharp$/ });
});

test('without either, the entry point loads and a JPEG asks for both', async (t) => {
  const decode = await decoderWith(t, []);
  t.throws(() => decode(jpeg), {
    code: 'ERR_UNSUPPORTED',
    message: /npm install sharp @julusian\/jpeg-turbo@2$/,
  });
});
