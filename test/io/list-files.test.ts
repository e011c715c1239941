import fs, { mkdirSync, symlinkSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { listFiles, listInputFiles } from '../../src/io/list-files.ts';
import { CASES, TREE, WIDE_CASES, WIDE_TREE } from './globs.ts';
import { createTree } from './helpers.ts';

for (const [tree, cases] of [
  [TREE, CASES],
  [WIDE_TREE, WIDE_CASES],
] as const) {
  for (const [patterns, files] of cases) {
    test(`matches ${patterns.join(' and ')}`, async (t) => {
      const cwd = createTree(t, tree);
      t.deepEqual(
        await listFiles(patterns, { cwd, allowEmpty: true }),
        files.map((file) => join(cwd, file)),
      );
    });
  }
}

test('punctuation that is no wildcard stands for itself anywhere in a glob', async (t) => {
  for (const mark of [
    '(',
    ')',
    '(a)',
    '(a|b)',
    '+',
    '+(a)',
    '!',
    '@(a)',
    '$',
    '^',
    '"',
    "'",
    '`',
    ',',
  ]) {
    const cwd = createTree(t, [`x/${mark}/${mark}1${mark}`, 'x/a/a1a']);
    for (const glob of [`*/${mark}/${mark}[0-9]${mark}`, `{x,y}/${mark}/*${mark}`]) {
      t.deepEqual(await listFiles([glob], { cwd }), [join(cwd, 'x', mark, `${mark}1${mark}`)]);
    }
  }
});

test('wildcards match names with line breaks', async (t) => {
  const names = ['\na/\rb', 'a\r/b\n', 'a\u2028/\u2029'];
  const cwd = join(
    createTree(
      t,
      names.map((name) => `x\n/${name}`),
    ),
    'x\n',
  );
  const paths = names.map((name) => join(cwd, name));
  for (const glob of ['**', '*/*', '**/?*']) t.deepEqual(await listFiles([glob], { cwd }), paths);
  t.deepEqual(await listFiles(['{\na,none}/{\rb,none}'], { cwd }), paths.slice(0, 1));
});

test('an alternative may start with an exclamation mark, or be an absolute path', async (t) => {
  const cwd = createTree(t, ['!a', '!b/1', 'a']);
  const paths = ['!a', '!b/1', 'a'].map((name) => join(cwd, name));
  t.deepEqual(await listFiles(['{a,!a}', '{!b,c}/*'], { cwd }), paths);
  t.deepEqual(await listFiles([`{${cwd},none}/a*`], { cwd }), paths.slice(2));
});

test('sorts by UTF-8 bytes, not UTF-16 units', async (t) => {
  const names = ['10', '9', 'Z', 'a', 'Ａ', '😀'];
  const cwd = createTree(t, names);
  t.deepEqual(
    await listFiles(['*'], { cwd }),
    names.map((name) => join(cwd, name)),
  );
});

test('paths are absolute however the place was given', async (t) => {
  const folder = join(createTree(t, ['my (data) [1]/a.txt']), 'my (data) [1]');
  const expected = [join(folder, 'a.txt')];
  t.deepEqual(await listFiles(['*'], { cwd: relative('.', folder) }), expected);
  t.deepEqual(await listFiles(['*'], { cwd: pathToFileURL(folder).href }), expected);
  t.deepEqual(await listFiles([join(folder, '*')], { cwd: 'elsewhere' }), expected);
  t.deepEqual(await listFiles([join(relative('.', folder), '*')]), expected);
});

test('no match gives the pattern and the folder', async (t) => {
  const cwd = createTree(t, TREE);
  await t.throwsAsync(listFiles(['*.jpg', '*.png'], { cwd }), {
    code: 'ERR_NOT_FOUND',
    message: `No file matches "*.jpg" or "*.png" in ${cwd}.`,
  });
  await t.throwsAsync(listFiles(['train/'], { cwd }), { message: /a folder: write "train\/\*\*"/ });
  for (const list of [listFiles, listInputFiles]) {
    const from = (name: string) => list(['*'], { cwd: join(cwd, name) });
    await t.throwsAsync(from('missing'), { code: 'ERR_NOT_FOUND', message: /cwd does not exist/ });
    await t.throwsAsync(from('a.txt'), { code: 'ERR_NOT_FOUND', message: /cwd is not a folder/ });
  }
});

test('refuses what is no pattern', async (t) => {
  const cwd = createTree(t);
  for (const pattern of ['', 'a\0b', 'file:///a%2Fb', '{1..99999}']) {
    await t.throwsAsync(listFiles([pattern], { cwd }), { code: 'ERR_INVALID_ARGUMENT' });
  }
  await t.throwsAsync(listFiles(['ftp://host/*'], { cwd }), { code: 'ERR_UNSUPPORTED' });
});

test('follows links, and passes over those that are broken or lead back', async (t) => {
  const cwd = createTree(t, ['a/1', 'b/2']);
  const links = {
    'a/self': '.',
    'a/up': '..',
    'a/to-b': '../b',
    'b/to-a': '../a',
    broken: 'missing',
    circle: 'circle',
    file: 'a/1',
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(cwd, path));
  const list = async (glob: string): Promise<string[]> =>
    (await listFiles([glob], { cwd })).map((path) => relative(cwd, path));
  t.deepEqual(await list('**'), ['a/1', 'a/to-b/2', 'b/2', 'b/to-a/1', 'file']);
  t.deepEqual(await list('a/**'), ['a/1', 'a/to-b/2', 'a/up/b/2', 'a/up/file']);
});

test('a folder that cannot be read fails the listing', async (t) => {
  const cwd = createTree(t, TREE);
  const name = 'x'.repeat(300);
  await t.throwsAsync(listFiles([`{train,${name}1,${name}2}/*`], { cwd, allowEmpty: true }), {
    code: 'ERR_NOT_FOUND',
    message: /^Cannot read .*ENAMETOOLONG/,
  });
});

test('a folder whose name is not UTF-8 fails the listing', async (t) => {
  const cwd = createTree(t, ['a']);
  mkdirSync(Buffer.concat([Buffer.from(join(cwd, 'caf')), Buffer.of(0xe9)]));
  await t.throwsAsync(listFiles(['**'], { cwd }), { message: /^Cannot read .*caf\uFFFD/ });
});

test.serial('a link whose target cannot be reached fails the listing', async (t) => {
  const cwd = createTree(t, ['a']);
  symlinkSync('a', join(cwd, 'link'));
  const { stat } = fs;
  const replaceStat = (by: unknown) => {
    Object.assign(fs, { stat: by });
    syncBuiltinESMExports();
  };
  t.teardown(() => replaceStat(stat));
  replaceStat((_path: string, reply: (error: Error) => void) =>
    reply(Object.assign(new Error('stale handle'), { code: 'ESTALE' })),
  );
  await t.throwsAsync(listFiles(['*'], { cwd }), { message: /link: stale handle/ });
});

test('an abort rejects with its reason, before or during the listing', async (t) => {
  const cwd = createTree(t, TREE);
  const reason = new Error('enough');
  await t.throwsAsync(listFiles(['**'], { cwd, signal: AbortSignal.abort(reason) }), {
    is: reason,
  });
  const controller = new AbortController();
  const listing = listFiles(['**'], { cwd, signal: controller.signal });
  setImmediate(() => controller.abort(reason));
  await t.throwsAsync(listing, { is: reason });
});

test("a reader's entries keep their order and their repeats", async (t) => {
  const cwd = createTree(t, TREE);
  const url = pathToFileURL(join(cwd, 'copy (2).txt')).href;
  const urlGlob = new URL('train/*.rec', url).href;
  t.deepEqual(
    await listInputFiles(['img[1].md', '?.txt', url, urlGlob, 'a.txt'], { cwd }),
    ['img[1].md', 'B.txt', 'a.txt', 'copy (2).txt', 'train/0.rec', 'a.txt'].map((file) =>
      join(cwd, file),
    ),
  );
});

test("each of a reader's entries must match", async (t) => {
  await t.throwsAsync(listInputFiles(['a.txt', 'typo.txt'], { cwd: createTree(t, TREE) }), {
    code: 'ERR_NOT_FOUND',
    message: /"typo\.txt"/,
  });
});
