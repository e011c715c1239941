import type { SchemaElement } from 'hyparquet';
import { show } from '../../errors.ts';
import { checkLimit, ensure, MAX_DEPTH } from '../columnar/limits.ts';

/** Counts of the fields from the root down to one. */
interface Levels {
  /** Those that are optional or repeated. */
  readonly definition: number;
  /** Those that are repeated. */
  readonly repetition: number;
}

/** A field that holds values, and has a chunk in each row group. */
export interface Leaf extends Levels {
  readonly kind: 'leaf';
  readonly element: SchemaElement;
  /** Its place among a row group's chunks. */
  readonly index: number;
  readonly label: string;
}

export interface Wrapper extends Levels {
  readonly kind: 'optional' | 'repeated';
  readonly inner: Shape;
}

export interface Group {
  /** A pair is an entry of a map. */
  readonly kind: 'struct' | 'pair';
  readonly names: readonly string[];
  readonly fields: readonly Shape[];
}

/** How values are put together from leaves. */
export type Shape = Leaf | Wrapper | Group;

interface Tree {
  readonly element: SchemaElement;
  readonly children: readonly Tree[];
  readonly firstLeaf: number;
}

/** The file's columns. */
export function shapeOfSchema(elements: readonly SchemaElement[]): Group {
  let next = 0;
  let leaves = 0;
  const grow = (depth: number): Tree => {
    // A list takes two levels of the schema.
    checkLimit(Math.floor(depth / 2), MAX_DEPTH, 'levels of nesting');
    const element = elements[next++];
    ensure(typeof element?.name === 'string', 'the schema lacks a field');
    const firstLeaf = leaves;
    const children: Tree[] = [];
    while (children.length < (element.num_children ?? 0)) children.push(grow(depth + 1));
    if (children.length === 0 && depth > 0) {
      ensure(element.type !== undefined, 'a field has no type');
      leaves++;
    }
    return { element, children, firstLeaf };
  };
  const { children } = grow(0);
  ensure(next === elements.length, 'the schema has stray fields');
  const top = { definition: 0, repetition: 0 };
  return {
    kind: 'struct',
    names: children.map(({ element }) => element.name),
    fields: children.map((child) => fieldShape(child, top, child.element.name)),
  };
}

export function leavesOf(shape: Shape): Leaf[] {
  if (shape.kind === 'leaf') return [shape];
  return 'inner' in shape ? leavesOf(shape.inner) : shape.fields.flatMap(leavesOf);
}

function fieldShape(tree: Tree, above: Levels, column: string, contentOf = valueShape): Shape {
  const { repetition_type: repetitionType } = tree.element;
  ensure(repetitionType !== undefined, 'a field has no repetition');
  if (repetitionType === 'REQUIRED') return contentOf(tree, above, column);
  const isRepeated = repetitionType === 'REPEATED';
  const levels = {
    definition: above.definition + 1,
    repetition: above.repetition + Number(isRepeated),
  };
  const inner = contentOf(tree, levels, column);
  return { kind: isRepeated ? 'repeated' : 'optional', ...levels, inner };
}

function valueShape(tree: Tree, levels: Levels, column: string): Shape {
  const { element, children, firstLeaf } = tree;
  if (children.length === 0) {
    const label = `the column ${show(column)}`;
    return { kind: 'leaf', ...levels, element, index: firstLeaf, label };
  }
  const [child] = children;
  if (children.length === 1 && child.element.repetition_type === 'REPEATED') {
    const annotation = element.logical_type?.type ?? element.converted_type;
    if (annotation === 'LIST') {
      return fieldShape(child, levels, column, isItem(child, element) ? valueShape : onlyChild);
    }
    if (annotation === 'MAP' || annotation === 'MAP_KEY_VALUE') {
      return fieldShape(child, levels, column, child.children.length === 1 ? onlyChild : entry);
    }
  }
  return groupShape('struct', tree, levels, column);
}

/** Older writers repeat a list's item itself, where newer ones repeat a group around it. */
function isItem({ element, children }: Tree, list: SchemaElement): boolean {
  return (
    children.length !== 1 ||
    children[0].element.repetition_type === 'REPEATED' ||
    element.name === 'array' ||
    element.name === `${list.name}_tuple`
  );
}

function onlyChild({ children }: Tree, levels: Levels, column: string): Shape {
  return fieldShape(children[0], levels, column);
}

function entry(tree: Tree, levels: Levels, column: string): Shape {
  ensure(tree.children.length === 2, 'a map has no key and value');
  return groupShape('pair', tree, levels, column);
}

function groupShape(kind: Group['kind'], tree: Tree, levels: Levels, column: string): Group {
  return {
    kind,
    names: tree.children.map(({ element }) => element.name),
    fields: tree.children.map((child) => fieldShape(child, levels, column)),
  };
}
