import { tableFromIPC, Type, Version, type Field } from '@uwdata/flechette';
import { checkLimit, decoding, ensure, MAX_DEPTH, unsupported } from '../columnar/limits.ts';
import type { Table } from './flatbuffer.ts';

// The layouts are those of Schema.fbs in the Arrow specification.
const SCHEMA = { endianness: 0, fields: 1, metadata: 2 };
const FIELD = { name: 0, typeId: 2, type: 3, children: 5, metadata: 6 };
const UNION_TYPE_IDS = 1;
const TIME_ZONE = 1;

/** The fields of a schema, from a message or a footer. */
export function fieldsOf(schema: Table, version: number): Field[] {
  return decoding('the schema', () => {
    if (version < Version.V4) throw unsupported('it is from before Arrow 0.8.');
    if (schema.integer(SCHEMA.endianness, 2) !== 0) throw unsupported('it is big-endian.');
    checkSize(schema);
    return tableFromIPC([asMessage(schema)]).schema.fields;
  });
}

/** flechette trusts lengths and follows any offset, so a small schema could stand for a vast one. */
function checkSize(schema: Table): void {
  // Writers may store equal strings once.
  let room = 16 * schema.bytes.length;
  const spend = (bytes: number) => ensure((room -= bytes) >= 0, 'its parts overlap');
  const visitMetadata = (entry: Table) =>
    spend(64 + entry.extent(0, 1).length + entry.extent(1, 1).length);
  const visitField = (field: Table, depth: number): void => {
    checkLimit(depth, MAX_DEPTH, 'levels of nesting');
    spend(64 + field.extent(FIELD.name, 1).length);
    const typeId = field.integer(FIELD.typeId, 1);
    if (typeId > Type.LargeListView) throw unsupported('it has a type of a later Arrow version.');
    const type = field.table(FIELD.type)!;
    if (typeId === Type.Union) spend(type.extent(UNION_TYPE_IDS, 4).length);
    if (typeId === Type.Timestamp) spend(type.extent(TIME_ZONE, 1).length);
    field.tables(FIELD.metadata).forEach(visitMetadata);
    for (const child of field.tables(FIELD.children)) visitField(child, depth + 1);
  };
  schema.tables(SCHEMA.metadata).forEach(visitMetadata);
  for (const field of schema.tables(SCHEMA.fields)) visitField(field, 0);
}

/** A stream of only this schema, since flechette reads a footer only together with all the data. */
function asMessage({ bytes, position }: Table): Buffer {
  const words = [
    bytes.length + 28, // the length of what follows
    16, // where the message's table is
    10 | (12 << 16), // its directory: two sizes, then the offsets of version, kind and header
    8 | (10 << 16),
    4,
    12, // the table: the way back to its directory, then header, version and kind
    position + 8,
    Version.V5 | (1 << 16),
  ];
  return Buffer.concat([new Uint8Array(Int32Array.from(words).buffer), bytes]);
}
