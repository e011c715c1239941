import { invalidArgument, MillraceError, show } from '../../errors.ts';
import type { Shape, ValueType } from '../program/routine.ts';
import { DATA_TYPES, type AttrKinds, type NodeDef, type ShapeProto } from './schema.ts';

const VALUE_TYPES: Readonly<Record<string, ValueType | undefined>> = {
  FLOAT: 'float32',
  DOUBLE: 'float64',
  INT8: 'int8',
  INT16: 'int16',
  INT32: 'int32',
  INT64: 'int64',
  UINT8: 'uint8',
  UINT16: 'uint16',
  UINT32: 'uint32',
  UINT64: 'uint64',
  BOOL: 'bool',
  STRING: 'bytes',
  RESOURCE: 'resource',
  VARIANT: 'dataset',
};

/** TensorFlow's own limit. */
export const MAX_RANK = 254;

export function valueTypeOf(number: number): ValueType {
  if (number === 0) throw invalidArgument('a dtype is missing.');
  const name = DATA_TYPES[number] as string | undefined;
  const type = name && VALUE_TYPES[name];
  if (type) return type;
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    `the dtype ${name ? `DT_${name}` : number} is not supported. Cast it after the import.`,
  );
}

export function shapeOf({ dim, unknown_rank }: ShapeProto): Shape {
  if (unknown_rank) return null;
  if (dim.length > MAX_RANK) {
    throw new MillraceError('ERR_LIMIT', `a shape has over ${MAX_RANK} dimensions.`);
  }
  const sizes = dim.map(({ size }) => Number(size.toString()));
  if (sizes.some((size) => size < -1)) throw invalidArgument(`${show(sizes)} is not a shape.`);
  if (!sizes.every(Number.isSafeInteger)) {
    throw new MillraceError('ERR_LIMIT', `the shape ${show(sizes)} is too large.`);
  }
  return sizes.map((size) => (size === -1 ? null : size));
}

export function optionalAttr<Kind extends keyof AttrKinds>(
  { attr }: NodeDef,
  name: string,
  kind: Kind,
): AttrKinds[Kind] | undefined {
  const value = Object.hasOwn(attr, name) ? attr[name] : undefined;
  if (value?.kind === undefined) return undefined;
  if (value.kind === kind) return value[kind];
  throw invalidArgument(`its attr "${name}" holds "${value.kind}", but must hold "${kind}".`);
}

export function requiredAttr<Kind extends keyof AttrKinds>(
  node: NodeDef,
  name: string,
  kind: Kind,
): AttrKinds[Kind] {
  const value = optionalAttr(node, name, kind);
  if (value !== undefined) return value;
  throw invalidArgument(`${node.op} needs the attr "${name}".`);
}

export function typesAttr(node: NodeDef, name: string): ValueType[] | undefined {
  return optionalAttr(node, name, 'list')?.type.map(valueTypeOf);
}
