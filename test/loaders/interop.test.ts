import { mkdir, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import test from 'ava';
import { compile, createProject, ROOT, runNode, write } from './project.ts';

const PROGRAM = `
import { Dataset, Tensor, type MillraceError } from 'millrace';
import { toOnnx, toTfjs } from 'millrace/interop';

const x = Tensor.from([1, 2], 'float32');
for (const use of [() => toOnnx({ x }).x.dims[0], () => toTfjs(Dataset.of({ xs: x })).size]) {
  try {
    console.log(use());
  } catch (error) {
    const { code, message } = error as MillraceError;
    console.log(code, message.split('Run: ')[1]);
  }
}
`;

const NO_ONNX = 'ERR_UNSUPPORTED npm install onnxruntime-node';
const NO_TFJS = 'ERR_UNSUPPORTED npm install @tensorflow/tfjs';

for (const [installed, expected] of [
  [undefined, [NO_ONNX, NO_TFJS]],
  ['onnxruntime-node', ['2', NO_TFJS]],
  ['@tensorflow/tfjs', [NO_ONNX, '1']],
] as const) {
  test(`millrace/interop compiles and runs with ${installed ?? 'neither package'}`, async (t) => {
    const project = await createProject();
    t.teardown(() => rm(project, { recursive: true, force: true }));
    if (installed !== undefined) {
      const link = join(project, 'node_modules', installed);
      await mkdir(dirname(link), { recursive: true });
      await symlink(join(ROOT, 'node_modules', installed), link, 'junction');
    }
    await write(join(project, 'main.mts'), PROGRAM);
    // Each package's own declarations need this. Ours must not.
    await compile(project, ['main.mts'], { skipLibCheck: installed !== undefined });
    t.deepEqual((await runNode(project, ['main.mjs'])).trimEnd().split('\n'), [...expected]);
  });
}
