import test, { type ExecutionContext } from 'ava';
import { Dataset } from '../../src/index.ts';
import { registry } from '../../src/registry.ts';
import { BUILT_IN_KERNELS } from '../../src/serialization/built-in-kernels.ts';
import { decodeGraph } from '../../src/serialization/format.ts';
import { createTree } from '../io/helpers.ts';
import { readSome } from '../support/resume.ts';
import { examples, KERNEL_ROOT, optionsOf, recorded, spell } from './examples.ts';

/** A cache's folder is resolved when it is built, and readers' paths when they are read. */
function elsewhere<T>(t: ExecutionContext, build: () => T): T {
  const home = process.cwd();
  process.chdir(createTree(t));
  try {
    return build();
  } finally {
    process.chdir(home);
  }
}

const load = (t: ExecutionContext, bytes: Uint8Array) =>
  elsewhere(t, () => Dataset.deserialize(bytes, { kernelRoot: KERNEL_ROOT, allowInline: true }));

for (const [name, { bytes, checkpoint, elements }] of recorded) {
  test.serial(`the stored pipeline "${name}" still loads, and takes its checkpoint`, async (t) => {
    const copy = () => load(t, Buffer.from(bytes, 'base64'));
    t.deepEqual((await copy().toArray(optionsOf(name))).map(spell), elements);
    const restore = Buffer.from(checkpoint, 'base64');
    t.deepEqual(
      (await copy().toArray({ ...optionsOf(name, 1), restore })).map(spell),
      elements.slice(1),
    );
  });
}

const distinct = (names: Iterable<string>) => [...new Set(names)].toSorted();

test('every op and every built-in kernel is in a stored pipeline', (t) => {
  const graphs = recorded.map(([, { bytes }]) => decodeGraph(Buffer.from(bytes, 'base64')));
  const ops = graphs.flatMap(({ nodes }) => nodes.map(({ op }) => op));
  t.deepEqual(distinct(ops), distinct(registry.keys()));
  const kernels = graphs.flatMap((graph) => graph.kernels).filter((kernel) => 'builtIn' in kernel);
  t.deepEqual(
    distinct(kernels.map(({ builtIn }) => builtIn)),
    distinct(BUILT_IN_KERNELS.map(({ name }) => name)),
  );
});

for (const [name, build] of Object.entries(examples)) {
  test.serial(`a copy of "${name}" is the same pipeline`, async (t) => {
    const original = elsewhere(t, build);
    const bytes = original.serialize({ kernelRoot: KERNEL_ROOT });
    t.deepEqual(load(t, bytes).serialize({ kernelRoot: KERNEL_ROOT }), bytes);
    const iterator = original.iterator(optionsOf(name));
    const first = await readSome(iterator, 1);
    const restore = iterator.save();
    const rest = await readSome(iterator, Infinity);
    t.deepEqual(await load(t, bytes).toArray(optionsOf(name)), [...first, ...rest]);
    t.deepEqual(await load(t, bytes).toArray({ ...optionsOf(name), restore }), rest);
  });
}
