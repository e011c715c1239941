import { invalidArgument } from '../../errors.ts';
import * as ops from '../../operators/index.ts';
import { isTensorSpec } from '../../tensor/spec.ts';
import {
  checkSameTypes,
  holdsReader,
  typeAt,
  type Step,
  type ValueType,
} from '../program/routine.ts';
import { SIGNATURES } from '../program/signatures.ts';
import {
  declaredSpec,
  Handle,
  tensorTypes,
  wholeNumber,
  type DatasetOp,
  type Site,
  type Slot,
} from './handle.ts';
import { decodePath } from './helpers.ts';
import { plainRecords, recordsNode } from './readers.ts';

const AUTOTUNE = -1;

/** Takes apart the inputs of an op that has a function, and checks that the function fits them. */
function prepare(inputs: readonly Slot[], step: Step, site: Site) {
  const { node, components } = inputs[0] as Handle;
  const routine = site.functions[step.callee!];
  const capturedEnd = inputs.length - (SIGNATURES.get(step.op)!.inputs.length - 2);
  const captured = inputs.slice(1, capturedEnd);
  const taken = routine.parameters.slice(0, routine.parameters.length - captured.length);
  checkSameTypes('its function is given', components, taken);
  const numbers = inputs.slice(capturedEnd).map((value) => wholeNumber('each setting', value));
  if (step.op.startsWith('Parallel') && numbers.at(-1)! < 1 && numbers.at(-1) !== AUTOTUNE) {
    throw invalidArgument(`num_parallel_calls must be above 0, or -1, but is ${numbers.at(-1)}.`);
  }
  const readsFiles = !site.isInner && holdsReader(routine, site.functions);
  return {
    input: readsFiles ? ops.fileNames(node, { name: `${step.name}/files` }) : node,
    routine,
    captured,
    numbers,
    results: routine.results.map((slot): ValueType => typeAt(routine, slot)),
    options: { name: step.name, ordered: site.isInner || step.flags?.deterministic !== false },
  };
}

export const mapDataset: DatasetOp = (inputs, step, site) => {
  const { input, captured, results, options } = prepare(inputs, step, site);
  const spec = declaredSpec(results, step.shapes);
  const fn = site.bind(step, captured, 'element');
  return new Handle(ops.map(input, fn, { ...options, spec }), results);
};

export const filterDataset: DatasetOp = (inputs, step, site) => {
  const { input, captured, results, options } = prepare(inputs, step, site);
  checkSameTypes('its predicate returns', results, ['bool']);
  const kept = ops.filter(input, site.bind(step, captured, 'verdict'), options);
  return new Handle(kept, (inputs[0] as Handle).components);
};

/** Both interleaves, and the flat map, which is one that has no lengths. */
export const interleaveDataset: DatasetOp = (inputs, step, site) => {
  const { input, routine, captured, numbers, results, options } = prepare(inputs, step, site);
  checkSameTypes('its function returns', results, ['dataset']);
  const components = tensorTypes(step.components ?? []);
  const [length = 1, blockLength = 1] = numbers;
  const cycle = { ...(length !== AUTOTUNE && { cycleLength: length }), blockLength };
  const takesScalars = isTensorSpec(input.spec) && input.spec.shape.length === 0;
  const compression = takesScalars && length !== AUTOTUNE && plainRecords(routine, site.functions);
  if (compression) {
    const paths = ops.map(input, decodePath, { name: `${step.name}/paths` });
    const records = recordsNode(paths, { name: step.name, ...cycle, cwd: site.cwd, compression });
    return new Handle(records, ['bytes']);
  }
  const fn = site.bind(step, captured, 'dataset');
  const node =
    numbers.length === 0
      ? ops.flatMap(input, fn, options)
      : ops.interleave(input, fn, { ...options, ...cycle });
  return new Handle(node, components);
};
