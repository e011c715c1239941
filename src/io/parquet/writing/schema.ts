import { cannotWrite, fieldOf, itemOf, mixedTypes, ROOT } from './fields.ts';
import type { Field, FieldType, LeafType, Position } from './fields.ts';
import type { SchemaElement } from './metadata.ts';

type Annotation = Omit<SchemaElement, 'name'>;

/** Integers have only the older annotation, since the library writes a logical type's width wrongly. */
export const LEAF_ELEMENTS: Readonly<Record<LeafType, Annotation>> = {
  float32: { type: 'FLOAT' },
  float64: { type: 'DOUBLE' },
  int8: { type: 'INT32', converted_type: 'INT_8' },
  int16: { type: 'INT32', converted_type: 'INT_16' },
  int32: { type: 'INT32' },
  int64: { type: 'INT64' },
  uint8: { type: 'INT32', converted_type: 'UINT_8' },
  uint16: { type: 'INT32', converted_type: 'UINT_16' },
  uint32: { type: 'INT32', converted_type: 'UINT_32' },
  uint64: { type: 'INT64', converted_type: 'UINT_64' },
  bool: { type: 'BOOLEAN' },
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  bytes: { type: 'BYTE_ARRAY' },
  timestamp: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MILLIS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' },
  },
  null: { type: 'INT32', logical_type: { type: 'NULL' } },
};

/** A field of the whole file, which takes in what each row group has there. */
export class Schema {
  readonly position: Position;
  /** The names on the way to it, as the footer spells them. */
  readonly names: readonly string[];
  readonly children = new Map<string, Schema>();
  type: FieldType = 'null';
  #element = 0;

  constructor(position = ROOT, names: readonly string[] = []) {
    this.position = position;
    this.names = names;
  }

  merge({ type, element, children }: Field): void {
    if (type === 'null') return;
    if (this.type === 'null') {
      this.type = type;
      this.#element = element;
    }
    if (type !== this.type) {
      throw cannotWrite(element, this.position.path, mixedTypes(type, this.type));
    }
    for (const child of children) this.#child(child.name).merge(child);
  }

  /** This field and those below it, as the footer lists them. */
  elements(): SchemaElement[] {
    const { type } = this;
    if (type === 'struct' && this.children.size === 0) {
      const problem = 'is a record with no fields, which Parquet cannot hold.';
      throw cannotWrite(this.#element, this.position.path, problem);
    }
    const below = [...this.children.values()].flatMap((child) => child.elements());
    const name = this.names.at(-1);
    if (name === undefined) return [{ name: 'schema', num_children: this.children.size }, ...below];
    const own = { name, repetition_type: 'OPTIONAL' } as const;
    if (type === 'struct') return [{ ...own, num_children: this.children.size }, ...below];
    if (type !== 'list') return [{ ...own, ...LEAF_ELEMENTS[type] }];
    return [
      { ...own, num_children: 1, converted_type: 'LIST', logical_type: { type: 'LIST' } },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      ...below,
    ];
  }

  #child(name: string): Schema {
    if (!this.children.has(name)) {
      const child =
        this.type === 'list'
          ? new Schema(itemOf(this.position), [...this.names, 'list', name])
          : new Schema(fieldOf(this.position, name), [...this.names, name]);
      this.children.set(name, child);
    }
    return this.children.get(name)!;
  }
}
