import { execFile } from 'node:child_process';
import test from 'ava';

const PRELUDE = `
  import { Dataset, readLines } from '${import.meta.resolve('../../../src/index.js')}';
  import * as kernels from '${import.meta.resolve('../../support/kernels.js')}';
  const lines = readLines(${JSON.stringify('test/fixtures/conformance/cases.jsonl')}).repeat();
  const busy = lines.map((line) => line.length).map(kernels.filled.with({ length: 50000 })).batch(4).prefetch();
  const faulty = (faults) => Dataset.range(9).map(kernels.faulty.with(faults), { concurrency: 2 });
`;

function run(script: string, ...flags: string[]) {
  return new Promise((resolve) => {
    const env = { ...process.env, MILLRACE_THREADS: '2' };
    execFile(
      process.execPath,
      [...flags, '--input-type=module', '-e', PRELUDE + script],
      { env },
      (error, stdout, stderr) =>
        resolve({ status: error?.code ?? error?.signal ?? 0, stdout: stdout.trim(), stderr }),
    );
  });
}

const endings: Record<string, [script: string, status: number]> = {
  'the end': ['await busy.take(9).toArray();', 0],
  break: ['for await (const _ of busy) break;', 0],
  'a throw': [
    'try { for await (const _ of busy) throw new Error(); } catch { process.exitCode = 4; }',
    4,
  ],
  'an abort': [
    `const stop = new AbortController();
     try { for await (const _ of busy.iterator({ signal: stop.signal })) stop.abort(); } catch { process.exitCode = 5; }`,
    5,
  ],
  'process.exit()': ["for await (const _ of busy) { console.log('done'); process.exit(6); }", 6],
  'an iterator that is left open': ['await busy.iterator().next();', 0],
  'break while a call never settles': ['for await (const _ of faulty({ hang: 1 })) break;', 0],
  'break while a call spins': ['for await (const _ of faulty({ spin: 1 })) break;', 0],
  'a lost thread': ['await faulty({ exit: 1 }).ignoreErrors().toArray();', 0],
};

for (const [name, [script, status]] of Object.entries(endings)) {
  test.serial(
    `after ${name}, the process ends by itself with its status and nothing on stderr`,
    async (t) => {
      t.deepEqual(await run(`${script} console.log('done');`), {
        status,
        stdout: 'done',
        stderr: '',
      });
    },
  );
}

test.serial('a thread that runs out of memory is replaced, and its element is named', async (t) => {
  const script = `
    const onError = ({ code, index, cause }) => console.log(code, index, cause.code);
    console.log((await faulty({ grow: 4 }).ignoreErrors({ onError }).toArray()).join());`;
  t.deepEqual(await run(script, '--max-old-space-size=64'), {
    status: 0,
    stdout: 'ERR_WORKER_LOST 4 ERR_WORKER_OUT_OF_MEMORY\n0,1,2,3,5,6,7,8',
    stderr: '',
  });
});

(process.platform === 'linux' ? test.serial : test.serial.skip)(
  'a thread that is lost while another pipeline loads its parser leaves no module open',
  async (t) => {
    const script = `
      const { closePool, readParquet } = await import('${import.meta.resolve('../../../src/index.js')}');
      const { readdirSync, readlinkSync, existsSync } = await import('node:fs');
      for (let round = 0; round < 6; round++) {
        await faulty({}).toArray();
        await Promise.all([
          readParquet('test/fixtures/formats/parquet/flat_none.parquet').toArray(),
          faulty({ exit: round }).ignoreErrors().toArray(),
        ]);
        await closePool();
      }
      const links = readdirSync('/proc/self/fd').map((number) => '/proc/self/fd/' + number);
      const paths = links.filter((link) => existsSync(link)).map((link) => readlinkSync(link));
      console.log(paths.filter((path) => path.endsWith('.js')).join());`;
    t.deepEqual(await run(script), { status: 0, stdout: '', stderr: '' });
  },
);
