import { cp, readdir, readFile, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import test from 'ava';
import { compile, createProject, ROOT, runNode, write } from './project.ts';

interface Loader {
  readonly name: string;
  readonly folder: string;
  readonly flags: readonly string[];
  readonly extension: string;
}

const FIXTURES = join(ROOT, 'test/fixtures/loaders');
const PACKAGE_TYPES = ['module', 'commonjs'];
const stripsTypes = Boolean((process.features as { typescript?: unknown }).typescript);

const compiled: Loader[] = PACKAGE_TYPES.map((type) => ({
  name: `tsc, ${type}`,
  folder: `compiled-${type}`,
  flags: [],
  extension: '.js',
}));
const throughTsx: Loader[] = PACKAGE_TYPES.flatMap((type) => [
  {
    name: `tsx, ${type}`,
    folder: type,
    flags: ['../node_modules/tsx/dist/cli.mjs'],
    extension: '.ts',
  },
  { name: `--import tsx, ${type}`, folder: type, flags: ['--import', 'tsx'], extension: '.ts' },
]);
const stripping: Loader[] = stripsTypes
  ? [{ name: 'type stripping', folder: 'module', flags: [], extension: '.ts' }]
  : [];

let project: string;

async function writePackage(folder: string, type: string): Promise<void> {
  await write(join(project, folder, 'package.json'), JSON.stringify({ type }));
  for (const name of await readdir(join(FIXTURES, 'typescript'))) {
    const source = await readFile(join(FIXTURES, 'typescript', name), 'utf8');
    const ownModule = type === 'module' ? 'import.meta.url' : '__filename';
    await write(join(project, folder, name), source.replaceAll('import.meta.url', ownModule));
  }
}

async function run(
  { folder, flags }: Pick<Loader, 'folder' | 'flags'>,
  script: string,
): Promise<unknown> {
  return JSON.parse(await runNode(join(project, folder), [...flags, script]));
}

test.before(async () => {
  project = await createProject();
  for (const type of PACKAGE_TYPES) {
    await writePackage(type, type);
    await writePackage(`compiled-${type}`, type);
  }
  await cp(join(FIXTURES, 'plain'), join(project, 'plain'), { recursive: true });
  await compile(
    project,
    compiled.flatMap(({ folder }) => [`${folder}/main.ts`, `${folder}/entry.ts`]),
  );
});

test.after.always(() => rm(project, { recursive: true, force: true }));

const IN_ENTRY =
  /^ERR_INVALID_ARGUMENT map #2.* in the entry script .*Move it to a module of its own/;

const MISTAKES = {
  notExported:
    /^ERR_INVALID_ARGUMENT map #2.* not exported from .*kernels\.[jt]s.*Write `export const/,
  inEntry: IN_ENTRY,
  capturesVariable: /^ERR_KERNEL map #2.* factor is not defined inside inline\(\).*context\.args/,
  capturesImport: /^ERR_KERNEL map #2.* is not defined inside inline\(\).*await import\(\)/,
  notCloneable: /^ERR_INVALID_ARGUMENT map #2.*"describe" is .* cannot be cloned\. Use plain data/,
};

for (const loader of [...compiled, ...throughTsx, ...stripping]) {
  test(`${loader.name}: kernels run in the pool, and mistakes say what to do`, async (t) => {
    const outcomes = (await run(loader, `main${loader.extension}`)) as Record<string, unknown>;
    t.deepEqual(
      outcomes.bound,
      [1, 11, 21].map((value, index) => ({ value, index, epoch: 7, setups: 1, inPool: true })),
    );
    t.deepEqual(outcomes.byDefault, [0, -1, -2]);
    t.is(new Set(outcomes.drawnInPool as number[]).size, 3);
    t.deepEqual(outcomes.drawnInPool, outcomes.drawnHere);
    t.deepEqual(
      outcomes.inlined,
      [0, 2, 4].map((value) => [value, true]),
    );
    for (const [mistake, advice] of Object.entries(MISTAKES)) {
      t.regex(String(outcomes[mistake]), advice, mistake);
    }
  });
}

for (const loader of [throughTsx[0], throughTsx[3]]) {
  test(`${loader.name}: a kernel may use enums and imports without an extension`, async (t) => {
    t.deepEqual(await run(loader, 'tsx-only.ts'), [0, 12, 24]);
  });
}

for (const loader of [compiled[0], throughTsx[1], ...stripping]) {
  test(`${loader.name}: an entry script is recognised through a link`, async (t) => {
    const link = join(project, loader.folder, `link-${loader.flags.length}${loader.extension}`);
    await symlink(`entry${loader.extension}`, link);
    t.regex(String(await run(loader, link)), IN_ENTRY);
  });
}

for (const loader of [compiled[1], throughTsx[2]]) {
  test(`${loader.name}: an entry script is recognised without its extension`, async (t) => {
    t.regex(String(await run(loader, 'entry')), IN_ENTRY);
  });
}

test('plain CommonJS requires the package and exports kernels in an object', async (t) => {
  const elements = await run({ folder: 'plain', flags: [] }, 'main.cjs');
  t.deepEqual(
    elements,
    [101, 111, 121].map((value) => [value, true]),
  );
});

test('a program given with -e starts the pool under a loader, whatever its other flags', async (t) => {
  const program = `
    import { isMainThread } from 'node:worker_threads';
    import { Dataset, inline } from 'millrace';
    const where = inline(async () => [
      (await import('node:worker_threads')).isMainThread,
      globalThis.isPreloaded,
    ]);
    console.log(JSON.stringify([isMainThread, ...(await Dataset.of(0).map(where).toArray())]));`;
  const preload = 'data:text/javascript,globalThis.isPreloaded = true';
  for (const inputType of [['--input-type=module'], ['--input-type', 'module']]) {
    const flags = ['--max-old-space-size=512', '--import', 'tsx', `--import=${preload}`];
    const printed = await runNode(project, [...flags, ...inputType, '-e', program]);
    t.deepEqual(JSON.parse(printed), [true, [false, true]]);
  }
});

test('a one-kernel pipeline loads only the core, and no package on its pool thread', async (t) => {
  const log = join(project, 'loaded.txt');
  await cp(join(FIXTURES, 'light'), join(project, 'light'), { recursive: true });
  const printed = await runNode(join(project, 'light'), ['main.mjs', log]);
  t.deepEqual(JSON.parse(printed), { atImport: [], inPool: [] });
  const urls = (await readFile(log, 'utf8')).split('\n');
  const own = urls.flatMap((url) => url.split('/millrace/dist/src/').slice(1));
  t.deepEqual([...new Set(own)].toSorted(), ['core.js', 'index.js']);
});
