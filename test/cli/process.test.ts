import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, realpath, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import test from 'ava';
import { ROOT, write } from '../loaders/project.ts';

const MAIN = join(ROOT, 'dist/src/cli/main.js');

const MODULES = {
  'endless.cjs': "module.exports = require('millrace').Dataset.counter();",
  'stops.mjs': `
    import { Dataset } from 'millrace';
    const hang = () => new Promise(() => setInterval(() => console.error('waiting'), 20));
    export default () => Dataset.range(4).concat(Dataset.range(5).map((x) => (process.env.HANG ? hang() : x)));`,
  'stalls.mjs': `
    import { Dataset } from 'millrace';
    export default Dataset.range(1).map(() => new Promise(() => {}));`,
  'strays.mjs': `
    import { Dataset } from 'millrace';
    export default Dataset.counter().map((x) => void (x || Promise.reject(new Error('stray'))));`,
};

let project: string;

test.before(async () => {
  project = await realpath(await mkdtemp(join(tmpdir(), 'millrace-cli-')));
  await mkdir(join(project, 'node_modules'));
  await symlink(ROOT, join(project, 'node_modules/millrace'), 'junction');
  for (const [path, source] of Object.entries(MODULES)) await write(join(project, path), source);
});

test.after.always(() => rm(project, { recursive: true, force: true }));

function start(args: readonly string[], env: NodeJS.ProcessEnv = {}) {
  const options = { cwd: project, env: { ...process.env, ...env } };
  const child = spawn(process.execPath, [MAIN, ...args], options);
  return { child, ended: once(child, 'close') };
}

async function run(args: readonly string[]) {
  const { child, ended } = start(args);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    ended,
  ]);
  return { code: code as number, stdout, stderr };
}

for (const [signal, code] of [
  ['SIGINT', 130],
  ['SIGTERM', 143],
] as const) {
  test(`${signal} saves the place, also when it comes twice at once`, async (t) => {
    const args = ['run', 'stops.mjs', signal, '--json'];
    const { child, ended } = start(args, { HANG: '1' });
    await once(child.stderr, 'data');
    child.kill(signal);
    await once(child.stdout, 'data');
    child.kill(signal);
    // The module's timer never ends, and the command ends all the same.
    t.deepEqual(await ended, [code, null]);
    t.like(JSON.parse((await run(args)).stdout), { status: 'finished', resumedAt: 4, elements: 9 });
  });
}

test('a later Ctrl-C ends it at once', async (t) => {
  const { child, ended } = start(['run', 'stops.mjs', '--no-checkpoint'], { HANG: '1' });
  child.stderr.on('data', () => child.kill('SIGINT'));
  t.deepEqual(await ended, [null, 'SIGINT']);
});

test('it ends quietly when its reader has gone', async (t) => {
  const { child, ended } = start(['head', 'endless.cjs', '-n', '1e9']);
  child.stdout.once('data', () => child.stdout.destroy());
  t.deepEqual(await Promise.all([text(child.stderr), ended]), ['', [0, null]]);
});

test('a promise that nothing settles, or that nothing catches, is a failure in plain words', async (t) => {
  const [stalled, strayed] = await Promise.all([
    run(['run', 'stalls.mjs']),
    run(['run', 'strays.mjs']),
  ]);
  t.deepEqual([stalled.code, strayed.code], [1, 1]);
  t.regex(stalled.stderr, /^error: .* a promise that nothing is left to settle\.\n$/);
  t.is(strayed.stderr, 'error: stray\nIt was thrown in strays.mjs:3.\n');
});
