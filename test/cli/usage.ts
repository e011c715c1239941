import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { byteSize, duration } from '../../src/cli/flags.ts';
import { render, table } from '../../src/cli/output/text.ts';
import { formatBytes, formatDuration } from '../../src/cli/output/units.ts';
import { Dataset } from '../../src/index.ts';
import { ROOT } from '../loaders/project.ts';
import { AWKWARD_NAME, hasControls, json, lines, millrace, pipeline } from './harness.ts';

const three = pipeline(() => Dataset.range(3));

test('--version and --help go to stdout, and no command is a misuse', async (t) => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as {
    version: string;
  };
  t.deepEqual(await millrace(['--version']), { code: 0, stdout: lines(version), stderr: '' });
  const help = await millrace(['--help']);
  t.regex(help.stdout, /run .*explain .*head .*profile .*checkpoint /s);
  t.like(await millrace([]), { code: 2, stdout: '', stderr: help.stdout });
});

test('docs/cli.md has every flag of its commands', async (t) => {
  const page = readFileSync(join(ROOT, 'docs/cli.md'), 'utf8');
  for (const command of ['run', 'explain', 'head', 'profile', 'checkpoint']) {
    const { stdout } = await millrace([command, '--help']);
    for (const [flag] of stdout.matchAll(/--[a-z-]+/g)) t.true(page.includes(flag), flag);
  }
});

const MISUSES: [args: string[], message: RegExp][] = [
  [['ruin'], /Unknown command 'ruin'\n\(Did you mean run\?\)/],
  [['run'], /Missing required argument 'pipeline'/],
  [['run', 'absent.js'], /There is no file absent\.js\./],
  [['run', '.'], /There is no file \.\./],
  [['run', ...three, '--size=3'], /Unknown option '--size=3'.*put -- before it/s],
  [['run', ...three, '--threads', '1.5'], /whole number of 0 or more/],
  [['run', ...three, '--seed', ''], /whole number/],
  [['run', ...three, '--memory-budget', '1 parsec'], /such as 512MiB/],
  [['run', ...three, '--shard', '2/2'], /index from 0/],
  [['run', ...three, '--even'], /need --shard/],
  [['run', ...three, '--format', 'jsonl'], /need --output/],
  [['run', ...three, '-o', 'out', '--format', 'csv'], /Allowed choices are msgpack/],
  [['run', ...three, '-o', 'out', '--restart'], /cannot be used with/],
  [['run', ...three, '-o', ''], /--output.*empty/],
  [['run', ...three, '--checkpoint', ''], /--checkpoint.*empty/],
  [['profile', ...three, '-d', '0'], /such as 50ms/],
  [['profile', ...three, '--html', '.'], /Cannot write \.: it is a folder/],
  [['profile', ...three, '--html', 'a', '--trace', './a'], /names that file twice/],
  [['head', ...pipeline(() => [1, 2])], /gave \[ 1, 2 \], which is no dataset/],
  [[AWKWARD_NAME], /Unknown command/],
];

test('a misuse exits with 2, and says what is wrong without a stack', async (t) => {
  for (const [args, message] of MISUSES) {
    const { code, stderr, data } = await json<{ error: { code: string } }>(args);
    t.regex(stderr, message);
    t.deepEqual([code, data.error.code], [2, 'ERR_USAGE'], stderr);
    t.false(/^\s+at /m.test(stderr) || hasControls(stderr), stderr);
  }
});

test('a module that is no pipeline is refused', async (t) => {
  const index = JSON.stringify(new URL('../../src/index.js', import.meta.url));
  const modules: [source: string, code: number, message: RegExp][] = [
    ['export const a = 1;', 2, /default export of m0.mjs is undefined, which is no dataset/],
    ['export default (a, b) => a;', 2, /gets its arguments as one list/],
    [`export default (await import(${index})).Dataset.range(1);`, 2, /takes no arguments/],
    ['export default (;', 1, /Cannot load m3.mjs: Unexpected token/],
    ["import './absent.mjs';", 1, /Cannot load m4.mjs: Cannot find module/],
    ["\nthrow new Error('oh');", 1, /Cannot load m5.mjs: oh\nIt was thrown in m5.mjs:2\.\n$/],
    ['export default () => { throw null; };', 1, /^error: null\n$/],
  ];
  for (const [i, [source, code, message]] of modules.entries()) {
    writeFileSync(`m${i}.mjs`, source);
    const result = await millrace(['head', `m${i}.mjs`, 'extra']);
    t.regex(result.stderr, message);
    t.like(result, { code, stdout: '' });
  }
});

test('the function gets the remaining arguments, also those after --', async (t) => {
  const echo = pipeline(async (_, args) => Dataset.of(args.join(' ')));
  const { stdout } = await millrace(['head', ...echo, 'a', '-n', '1', 'b', '--', '--json', '-n']);
  t.is(stdout, lines("element 0  string  'a b --json -n'"));
});

test('a failure exits with 1 and names its element, and --debug adds the stack', async (t) => {
  const failing = pipeline(() =>
    Dataset.from(['1', 'x']).map((text) => BigInt(text), { name: 'parse' }),
  );
  const { code, stderr, data } = await json(['head', ...failing]);
  t.is(code, 1);
  t.regex(stderr, /^error: parse \(usage.js:\d+\), element 1 \("x"\): Cannot convert x/);
  t.notRegex(stderr, /^\s+at /m);
  t.like(data.error, {
    code: 'ERR_KERNEL',
    node: 'parse',
    index: 1,
    cause: { name: 'SyntaxError' },
  });
  t.regex((await millrace(['head', ...failing, '--debug'])).stderr, /^\s+at BigInt/m);
});

test('only a terminal that has colours gets them', async (t) => {
  const [colored, plain] = [true, false].map((hasColors) => ({ tty: { columns: 80, hasColors } }));
  t.true((await millrace(['head', ...three], colored)).stdout.includes('\u001B[36mfloat64'));
  t.false(hasControls((await millrace(['head', ...three], plain)).stdout));
});

test("under --json the pipeline's own output goes to stderr", async (t) => {
  const chatty = pipeline(({ stdout }) => Dataset.range(1).map(() => stdout.write('hello\n')));
  t.like(await json(['run', ...chatty]), { stderr: 'hello\n', data: { elements: 1 } });
  t.regex((await millrace(['run', ...chatty])).stdout, /^hello\nDrained/);
});

test('a closed pipe ends a command quietly, and a full disk is a failure', async (t) => {
  const args = ['head', ...pipeline(() => Dataset.counter()), '-n', '1e9'];
  t.like(await millrace(args, { stdoutError: 'EPIPE' }), { code: 0, stderr: '' });
  const full = await millrace(args, { stdoutError: 'ENOSPC' });
  t.like(full, { code: 1, stderr: lines('error: Cannot print the result: ENOSPC') });
});

test('sizes and times are read and shown in their units', (t) => {
  t.deepEqual(['7', '2k', '1.5MiB', '2GB', '1 g'].map(byteSize), [
    7,
    2048,
    1_572_864,
    2e9,
    2 ** 30,
  ]);
  t.deepEqual(['3', '50ms', '.5s', '2m', '1h'].map(duration), [3000, 50, 500, 120_000, 3_600_000]);
  t.deepEqual([0, 1536, 2 ** 28].map(formatBytes), ['0 B', '1.5 KiB', '256 MiB']);
  t.deepEqual([0.00025, 0.25, 999.7, 59_700, 3_725_000].map(formatDuration), [
    '250 ns',
    '250 µs',
    '1 s',
    '1 min 0 s',
    '1 h 2 min',
  ]);
});

test('tables line up in any script', (t) => {
  const rows = [
    ['水車', '1', ''],
    ['a\n', '22', 'x'],
  ];
  t.deepEqual(
    table(rows, 'lrl').map((line) => render(line)),
    ['水車   1', 'a\\n   22  x'],
  );
});
