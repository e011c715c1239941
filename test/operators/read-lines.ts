import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { ExecutionContext } from 'ava';
import { Dataset, readLines } from '../../src/index.ts';
import { createTree } from '../io/helpers.ts';
import { bytes } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const CONTENTS = {
  'a.txt': 'one\r\n\ntwo',
  'b.txt': 'three\nfour\n',
  'empty.txt': '',
  'packed.gz': gzipSync('five\nsix\n'),
  'latin[1].text': Buffer.from('café\n', 'latin1'),
};

function createFiles(t: ExecutionContext) {
  const cwd = createTree(t);
  for (const [name, contents] of Object.entries(CONTENTS)) writeFileSync(join(cwd, name), contents);
  return { cwd };
}

function endless(t: ExecutionContext) {
  const path = join(createTree(t), 'long.txt');
  writeFileSync(path, 'line\n'.repeat(100_000));
  return readLines(path).repeat();
}

testOperator('readLines', {
  'reads file after file': {
    build: (t) => readLines('*.txt', { ...createFiles(t), name: 'corpus' }),
    named: 'corpus',
    yields: ['one', '', 'two', 'three', 'four'],
    spec: 'string',
  },
  'keeps the order of a list, and unpacks by extension': {
    build: (t) => readLines(['packed.gz', 'b.txt'], createFiles(t)),
    yields: ['five', 'six', 'three', 'four'],
    spec: 'string',
  },
  'interleaves files': {
    build: (t) => readLines('*.txt', { ...createFiles(t), cycleLength: 2, blockLength: 2 }),
    yields: ['one', '', 'three', 'four', 'two'],
    spec: 'string',
  },
  'reads a dataset of paths as bytes': {
    build: (t) => readLines(live(['b.txt']), { ...createFiles(t), encoding: 'bytes' }),
    yields: [bytes('three'), bytes('four')],
    spec: 'bytes',
  },
  'decodes a file whose name looks like a glob': {
    build: (t) => readLines('latin[1].text', { ...createFiles(t), encoding: 'latin1' }),
    yields: ['café'],
    spec: 'string',
  },
  'closes a file that is partly read': {
    build: endless,
    op: 'repeat',
    yields: ['line'],
    spec: 'string',
    cardinality: Infinity,
  },
  'fails a line over the limit': {
    build: (t) => readLines('b.txt', { ...createFiles(t), maxRecordBytes: 4 }),
    yields: [],
    fails: { code: 'ERR_LIMIT', message: /b\.txt/ },
    thenYields: ['four'],
    spec: 'string',
  },
  'fails a missing file among the paths': {
    build: (t) => readLines(Dataset.from(['gone.txt', 'b.txt']), createFiles(t)),
    yields: [],
    fails: { code: 'ERR_NOT_FOUND', message: /gone\.txt/ },
    thenYields: ['three', 'four'],
    spec: 'string',
  },
  'fails a path that is no string': {
    build: () => readLines(Dataset.of(5) as never),
    yields: [],
    fails: { message: /Expected a path, but got 5/ },
    spec: 'string',
  },
  'refuses an unknown encoding': {
    build: () => readLines('a.txt', { encoding: 'utf-9' }),
    throws: /^readLines #2: .*utf-9/,
  },
  'refuses a misspelt option': {
    build: () => readLines('a.txt', { gzip: true } as never),
    throws: /no option "gzip"/,
  },
});
