import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { scene, temporaryFile } from './pictures.ts';

const program = fileURLToPath(new URL('./exit-while-decoding.js', import.meta.url));

for (const format of ['jpeg', 'png'] as const) {
  test(`the process exits with its own code in the middle of decoding a ${format}`, async (t) => {
    const encoder = scene([600, 600]).toFormat(format, { progressive: true });
    const child = spawn(process.execPath, [program, temporaryFile(t, await encoder.toBuffer())]);
    t.teardown(() => void child.kill());
    t.deepEqual(await once(child, 'exit'), [7, null]);
  });
}
