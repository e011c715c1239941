import { invalidArgument, show } from '../../errors.ts';
import { mapFields } from '../../tensor/structure.ts';
import {
  optionalAttr,
  requiredAttr,
  shapeOf,
  typesAttr,
  valueTypeOf,
} from '../proto/attributes.ts';
import type { NodeDef } from '../proto/schema.ts';
import type { Step, ValueType } from './routine.ts';
import { SIGNATURES, type Operand, type Signature } from './signatures.ts';

/** How many values a node must read. */
export function arityOf(node: NodeDef): number {
  const { inputs } = SIGNATURES.get(node.op)!;
  if (inputs[0] !== 'N') return operandsOf(node, inputs, 0).length;
  return Math.max(1, Number(requiredAttr(node, 'N', 'i').toString()));
}

function operandsOf(node: NodeDef, inputs: readonly Operand[], count: number): Operand[] {
  return inputs.flatMap((operand): Operand[] => {
    if (operand === 'N') return new Array<Operand>(count).fill('dataset');
    if (operand === 'Targuments' || operand === 'Toutput_types') {
      return typesAttr(node, operand) ?? [];
    }
    return [operand];
  });
}

/** Checks the types that a node reads, and gives the type of its output if it has one. */
export function checkTypes(node: NodeDef, found: readonly ValueType[]): ValueType | undefined {
  const { inputs, allows, output } = SIGNATURES.get(node.op)!;
  const operands = operandsOf(node, inputs, found.length);
  const declared = optionalAttr(node, node.op === 'Cast' ? 'SrcT' : 'T', 'type');
  const common = declared === undefined ? found[operands.indexOf('T')] : valueTypeOf(declared);
  if (allows?.includes(common) === false)
    throw invalidArgument(`${node.op} cannot take ${common}.`);
  operands.forEach((operand, i) => {
    const fits = operand === 'shape' ? ['int32', 'int64'] : [operand === 'T' ? common : operand];
    // Nothing reads a resource, so anything may stand in for one.
    if (operand === 'resource' || fits.includes(found[i])) return;
    throw invalidArgument(`input ${i} of ${node.op} is ${found[i]}, not ${fits.join(' or ')}.`);
  });
  const type = output?.[1];
  if (type === 'dtype') return valueTypeOf(requiredAttr(node, 'value', 'tensor').dtype);
  if (type === 'DstT') return checkCast(common, valueTypeOf(requiredAttr(node, type, 'type')));
  return type === 'T' ? common : type;
}

function checkCast(from: ValueType, to: ValueType): ValueType {
  if (from === to || (from !== 'bytes' && !['bytes', 'dataset', 'resource'].includes(to)))
    return to;
  throw invalidArgument(`Cast cannot turn ${from} into ${to}.`);
}

/** The attrs that a step keeps, besides its constant and its function. */
export function settingsOf(node: NodeDef): Pick<Step, 'components' | 'shapes' | 'flags'> {
  const flags = flagsOf(node, SIGNATURES.get(node.op)!);
  const components = typesAttr(node, 'Toutput_types') ?? typesAttr(node, 'output_types');
  const shapes = optionalAttr(node, 'output_shapes', 'list')?.shape.map(shapeOf);
  if (components && shapes && components.length !== shapes.length) {
    throw invalidArgument(`it has ${components.length} output_types and ${shapes.length} shapes.`);
  }
  return { ...(components && { components }), ...(shapes && { shapes }), ...(flags && { flags }) };
}

function flagsOf(node: NodeDef, { flags }: Signature): Step['flags'] {
  if (flags) return mapFields(flags, (usual, name) => optionalAttr(node, name, 'b') ?? usual);
  const deterministic = Buffer.from(optionalAttr(node, 'deterministic', 's') ?? []).toString();
  if (deterministic === 'false') return { deterministic: false };
  if (['', 'default', 'true'].includes(deterministic)) return undefined;
  throw invalidArgument(
    `deterministic must be default, true or false, not ${show(deterministic)}.`,
  );
}
