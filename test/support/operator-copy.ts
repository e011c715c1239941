import { kernelOf } from '../../src/graph/functions.ts';
import { nodeOf } from '../../src/graph/node.ts';
import { Dataset } from '../../src/index.ts';
import { registry } from '../../src/registry.ts';
import { loadPipeline } from '../../src/serialization/load.ts';
import { storePipeline } from '../../src/serialization/store.ts';

const isClosure = (value: unknown) => typeof value === 'function' && kernelOf(value) === undefined;

export const hasClosure = (dataset: Dataset<unknown>) =>
  dataset.toGraph().nodes.some(({ params }) => Object.values(params).some(isClosure));

/** A copy by way of bytes. Closures cannot travel, so they wait here while all the rest does. */
export function copyOf(dataset: Dataset<unknown>): Dataset<unknown> {
  if (!hasClosure(dataset)) return Dataset.deserialize(dataset.serialize(), { allowInline: true });
  const functions: unknown[] = [];
  const bytes = storePipeline(nodeOf(dataset)!, (fn) => ({
    builtIn: 'waiting',
    args: functions.push(fn) - 1,
  }));
  return Dataset.wrap(
    loadPipeline(bytes, registry, (kernel) => () => functions[kernel.args as number]),
  );
}
