import test from 'ava';
import { list } from 'tar';
import { Tensor } from '../../../src/index.ts';
import { webDatasetFormat } from '../../../src/io/webdataset/format.ts';
import { webDatasetShards } from '../../../src/io/webdataset/shards.ts';
import { asAnswer } from '../../support/answers.ts';
import { createFile } from '../helpers.ts';
import { readBytes, shardOf } from './support.ts';

test('WebDataset shards: keys default to the position, and values follow their field', async (t) => {
  const json = { id: 2n ** 60n, box: Tensor.from([[1, 2]], 'int8'), none: null };
  const groups = [[{ txt: 'é', 'left.cls': 3, gone: undefined }], [{ json, 'raw.json': '{ }' }]];
  t.deepEqual(
    asAnswer(await readBytes(webDatasetFormat, await shardOf(webDatasetShards, groups))),
    [
      { __key__: '000000000', txt: 'é', 'left.cls': '3' },
      {
        __key__: '000000001',
        json: '{"id":1152921504606846976,"box":[[1,2]],"none":null}',
        'raw.json': '{ }',
      },
    ],
  );
});

test('WebDataset shards: another tar reader sees the names, with fixed attributes', async (t) => {
  const keys = ['a', 'b'.repeat(96), 'c'.repeat(97), '水車/'.repeat(50) + 'd'];
  const archive = await shardOf(webDatasetShards, [
    keys.map((key) => ({ __key__: key, txt: 'hi' })),
  ]);
  const entries: unknown[] = [];
  await list({
    file: createFile(t, 'a.tar', archive),
    strict: true,
    onReadEntry: ({ path, size, mode, mtime }) => entries.push([path, size, mode, mtime]),
  });
  t.deepEqual(
    entries,
    keys.map((key) => [`${key}.txt`, 2, 0o644, new Date(0)]),
  );
});

test('WebDataset shards: what would not read back is refused, by element and field', async (t) => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  const keys = ['a.b', '/a', 'a/../b', '', 'a/', '__meta__/a', 'a\0', '\ud800', 7, 'first'];
  const refused: [element: unknown, named: string][] = [
    ...keys.map((key): [unknown, string] => [{ __key__: key, txt: '' }, '"__key__"']),
    [{ JPG: '' }, '"JPG"'],
    [{ 'a/b.c': '' }, '"a/b.c"'],
    [{ txt: '\ud800' }, '"txt"'],
    [{ txt: 1 }, '"txt"'],
    [{ cls: 1.5 }, '"cls"'],
    [{ jpg: null }, '"jpg"'],
    [{ json: [NaN] }, '"json[0]"'],
    [{ json: { map: new Map() } }, '"json.map"'],
    [{ json: cycle }, '"json'],
    [{ __key__: 'a' }, 'no fields'],
    ['text', 'must be a record'],
  ];
  const first = { __key__: 'first', txt: '' };
  for (const [element, named] of refused) {
    for (const groups of [[[first, element]], [[first], [element]]]) {
      await t.throwsAsync(shardOf(webDatasetShards, groups), {
        code: 'ERR_INVALID_ARGUMENT',
        message: (message) => message.includes('element 1 ') && message.includes(named),
      });
    }
  }
});
