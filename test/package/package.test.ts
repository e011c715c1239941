import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, realpath, rm, symlink } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { examplesOf, readPages } from '../docs/pages.ts';
import { writeSampleFiles } from '../docs/sample-files.ts';
import { compile, ROOT, write } from '../loaders/project.ts';
import { entryPoints, manifest } from '../support/manifest.ts';
import { binOf, install, pack, run } from './install.ts';

const scratch = await realpath(await mkdtemp(join(tmpdir(), 'millrace-package-')));
const [full, bare] = [join(scratch, 'full'), join(scratch, 'bare')];
const pages = new Map(readPages().map((page) => [page.path, page]));
const examples = examplesOf(pages.get('README.md')!);

let tarball: string;
let installed: Promise<unknown>;

test.before(async () => {
  tarball = await pack(scratch);
  // The linters run meanwhile.
  installed = Promise.all([
    install(full, process.env.MILLRACE_PACKAGE ?? tarball).then(addNodeTypes),
    install(bare, tarball, '--omit=optional').then(() => writeSampleFiles(bare)),
  ]);
  installed.catch(() => undefined);
});

test.after.always(async () => {
  await Promise.allSettled([installed]);
  await rm(scratch, { recursive: true, force: true });
});

async function addNodeTypes(): Promise<void> {
  await mkdir(join(full, 'node_modules/@types'), { recursive: true });
  const types = 'node_modules/@types/node';
  await rm(join(full, types), { recursive: true, force: true });
  await symlink(join(ROOT, types), join(full, types), 'junction');
}

/** A folder of the full installation, with these files and those that examples read. */
async function folderWith(
  name: string,
  type: string,
  files: Record<string, string>,
): Promise<string> {
  await installed;
  const folder = join(full, name);
  await writeSampleFiles(folder);
  await write(join(folder, 'package.json'), JSON.stringify({ type }));
  for (const [file, source] of Object.entries(files)) await write(join(folder, file), source);
  return folder;
}

test('publint has nothing to say', async (t) => {
  const printed = await run(ROOT, [binOf(ROOT, 'publint'), tarball, '--strict']);
  t.regex(printed, /All good/);
});

test('types resolve for every entry point, in every mode', async (t) => {
  // That rule says that `require` cannot load ESM, which every supported Node can.
  const flags = ['--ignore-rules', 'cjs-resolves-to-esm', '--no-definitely-typed'];
  await t.notThrowsAsync(run(ROOT, [binOf(ROOT, 'attw'), tarball, ...flags]));
});

/** CommonJS has no `import.meta`, and no `await` outside a function. tsc makes the rest `require`. */
function asCommonJs(source: string): string {
  const own = source.replaceAll('import.meta.url', '__filename');
  if (/^export /m.test(own)) return own;
  return own.replace(/^([^]*from '[^']+';\n)([^]*)$/, '$1void (async () => {$2})();');
}

const ALL_ENTRY_POINTS = `
${entryPoints.map(({ name }, i) => `import * as entry${i} from '${name}';`).join('\n')}
const entries = [${entryPoints.map((_, i) => `entry${i}`).join()}];
console.log(entries.filter((entry) => Object.keys(entry).length > 0).length);
`;

for (const type of ['module', 'commonjs']) {
  test(`the README's examples and every entry point compile and run as ${type}`, async (t) => {
    const adapt = type === 'module' ? (source: string) => source : asCommonJs;
    const files = Object.fromEntries(examples.map(({ file, source }) => [file, adapt(source)]));
    files['entries.ts'] = ALL_ENTRY_POINTS;
    const folder = await folderWith(type, type, files);
    await compile(folder, Object.keys(files));
    const start = (file: string) => run(folder, ['node', file.replace(/\.ts$/, '.js')]);
    t.is(await start('entries.ts'), `${entryPoints.length}\n`);
    let printed = '';
    for (const { file, output } of examples) {
      const own = await start(file);
      if (output !== undefined) t.is(own, output, file);
      printed += own;
    }
    t.regex(printed, /224, 224, 3/);
  });
}

for (const [type, pipeline] of Object.entries({
  module: "import { Dataset, inline } from 'millrace';\nexport default",
  commonjs: "const { Dataset, inline } = require('millrace');\nmodule.exports =",
})) {
  test(`the command runs a pipeline that is ${type}`, async (t) => {
    const folder = await folderWith(`command-${type}`, type, {
      'squares.js': `${pipeline} Dataset.range(4).map(inline((x) => x * x));`,
    });
    const millrace = (...args: string[]) => run(folder, [binOf(full, 'millrace'), ...args]);
    await millrace('run', 'squares.js', '--output', 'squares', '--format', 'jsonl');
    t.is(await readFile(join(folder, 'squares/part-00000.jsonl'), 'utf8'), '0\n1\n4\n9\n');
    t.is(await millrace('--version'), `${manifest.version}\n`);
  });
}

const BUNDLED = {
  'kernels.ts': `
    import { kernel } from 'millrace';
    import { isMainThread } from 'node:worker_threads';
    import { factor } from './factor.js';
    export const scale = kernel(import.meta.url, (x: number) => [x * factor, isMainThread]);`,
  'factor.ts': 'export const factor = 10;',
  'train.ts': `
    import { Dataset, inline } from 'millrace';
    import { scale } from './kernels.js';
    const dataset = Dataset.range(2).map(inline((x: number) => x + 1)).map(scale);
    void dataset.toArray().then((elements) => console.log(JSON.stringify(elements)));`,
};

for (const [type, format] of [
  ['module', 'esm'],
  ['commonjs', 'cjs'],
]) {
  test(`the documented esbuild command for ${format} keeps kernels in the pool`, async (t) => {
    const commands = pages
      .get('docs/installing.md')!
      .text.match(/(?<=^npx esbuild )(?:.*\\\n)*.*/gm)!;
    const args = commands.find((each) => each.includes(`--format=${format}`))!.split(/[\s\\]+/);
    const folder = await folderWith(`bundled-${format}`, type, BUNDLED);
    await run(folder, [binOf(ROOT, 'esbuild'), ...args]);
    t.is(await run(folder, ['node', 'out/train.js']), '[[10,false],[20,false]]\n');
  });
}

async function runBare(file: string, argument: string, env?: NodeJS.ProcessEnv): Promise<unknown> {
  await installed;
  await cp(join(ROOT, 'test/fixtures/package', file), join(bare, file));
  return JSON.parse(await run(bare, ['node', file, argument], env));
}

test('the core works without the optional packages', async (t) => {
  t.deepEqual(await runBare('core.mjs', join(ROOT, 'test/fixtures/formats')), {
    msgpack: 4,
    jsonl: 4,
    tfrecord: 4,
    parquet: 4,
    webdataset: 4,
    arrow: 2,
    snappy: 2,
    graph: 2,
  });
});

const ADDON = join(ROOT, `native/prebuilt/jpeg-${process.platform}-${process.arch}.node`);

test('each missing package gives its install command', async (t) => {
  // It stands for the broker and for S3, should a package turn up after all.
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  t.teardown(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const env = {
    AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}`,
    AWS_ACCESS_KEY_ID: 'a',
    AWS_SECRET_ACCESS_KEY: 'b',
  };
  const advice = (packages: string) => `ERR_UNSUPPORTED: npm install ${packages}`;
  t.deepEqual(await runBare('missing.mjs', String(port), env), {
    jpeg: existsSync(ADDON) ? 'works' : advice('sharp @julusian/jpeg-turbo@2'),
    png: advice('sharp'),
    toTfjs: advice('@tensorflow/tfjs'),
    toOnnx: advice('onnxruntime-node'),
    readS3: advice('@aws-sdk/client-s3'),
    writeS3: advice('@aws-sdk/client-s3'),
    distribute: advice('bullmq ioredis'),
    distributeWrite: advice('bullmq ioredis'),
  });
  const worker = ['worker', '--redis', `redis://127.0.0.1:${port}`, '--kernels', '.'];
  await t.throwsAsync(run(bare, [binOf(bare, 'millrace'), ...worker]), {
    message: /npm install bullmq ioredis/,
  });
});

test('without tsx, a pipeline in TypeScript runs or asks for it', async (t) => {
  await installed;
  const source = "import { Dataset } from 'millrace';\nexport default Dataset.of<number>(77);";
  await write(join(bare, 'typed.mts'), source);
  const running = run(bare, [binOf(bare, 'millrace'), 'head', 'typed.mts']);
  if ((process.features as { typescript?: unknown }).typescript) t.regex(await running, /77/);
  else await t.throwsAsync(running, { message: /npm install --save-dev tsx/ });
});
