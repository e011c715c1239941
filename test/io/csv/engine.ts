import test from 'ava';
import { readCsv } from '../../../src/index.ts';
import { csvFormat } from '../../../src/io/csv/format.ts';
import { localStorage } from '../../../src/io/local-storage.ts';
import { PlainContents } from '../../../src/io/reading/contents.ts';
import { createFile } from '../helpers.ts';

const columns = { id: 'int32', text: 'string' } as const;

/** Rows whose quoted lines look like rows themselves. */
function createTable(count: number, repeats: number) {
  const rows = Array.from({ length: count }, (_, id) => ({
    id,
    text: '7,"река" 🌊\r\n8,weir\n'.repeat(repeats + (id % 3)),
  }));
  const lines = rows.map(({ id, text }) => `${id},"${text.replaceAll('"', '""')}"\n`);
  return { rows, lines, text: `id,text\n${lines.join('')}` };
}

test('quoted line breaks across blocks restore at every row', async (t) => {
  const { rows, text } = createTable(20, 500);
  const dataset = readCsv(createFile(t, 'data.csv', text), { columns });
  let restore: Uint8Array | undefined;
  for (const row of [...rows, undefined]) {
    const iterator = dataset.iterator({ threads: 0, restore });
    t.deepEqual((await iterator.next()).value, row);
    restore = iterator.save();
    await iterator.return();
  }
});

test('the pool reads a large file into batches of the declared dtypes', async (t) => {
  const { rows, text } = createTable(20_000, 4);
  const dataset = readCsv(createFile(t, 'data.csv', text), { columns });
  t.deepEqual(dataset.elementSpec, {
    id: { dtype: 'int32', shape: [] },
    text: { dtype: 'string', shape: [] },
  });
  const batches = await dataset.batch(1024).toArray({ threads: 2 });
  t.is(batches[0].id.dtype, 'int32');
  t.is(batches.flatMap(({ id }) => [...id.data]).join(), rows.map(({ id }) => id).join());
  t.true(batches.flatMap(({ text }) => text.data).every((text, id) => text === rows[id].text));
});

test('a row is located from anywhere in the one before', async (t) => {
  const { lines, text } = createTable(4, 2);
  const path = createFile(t, 'data.csv', text);
  const contents = new PlainContents(path, await localStorage.open(path));
  t.teardown(() => contents.close());
  const options = csvFormat.check({});
  const { layout, start } = await csvFormat.open(contents, options);
  const second = start.offset + Buffer.byteLength(lines[0]);
  for (let offset = start.offset + 1; offset <= second; offset++) {
    const found = await csvFormat.locate!({ contents, options, layout }, offset, contents.size);
    t.deepEqual(found, { offset: second, line: 0 });
  }
});
