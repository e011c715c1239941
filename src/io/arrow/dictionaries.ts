import { Type, type DataType } from '@uwdata/flechette';
import type { Column } from '../../tensor/table/column.ts';
import { join } from '../columnar/compose.ts';
import { checkLimit, damaged, decoding, ensure, MAX_DECODED_BYTES } from '../columnar/limits.ts';
import type { Contents } from '../reading/contents.ts';
import { readBatch } from './batch.ts';
import { Converter } from './converter.ts';
import { readMessage, type Message } from './message.ts';

interface Dictionary {
  readonly values: Column;
  readonly bytes: number;
  /** The messages that made it: a whole dictionary, those that added to it, and any that these used. */
  readonly offsets: readonly number[];
}

/** The dictionaries at one point of a file, by their ids. */
export type Dictionaries = ReadonlyMap<number, Dictionary>;

/** The types of the dictionaries that are wanted, by their ids. */
export type DictionaryTypes = ReadonlyMap<number, DataType>;

const DICTIONARY = { id: 0, data: 1, isDelta: 2 };

export function dictionariesIn(type: DataType): [number, DataType][] {
  if (type.typeId === Type.Dictionary) {
    return [[type.id, type.dictionary], ...dictionariesIn(type.dictionary)];
  }
  return 'children' in type ? type.children.flatMap((child) => dictionariesIn(child.type)) : [];
}

export async function readDictionaries(
  contents: Contents,
  types: DictionaryTypes,
  offsets: readonly number[],
): Promise<Dictionaries> {
  let dictionaries: Dictionaries = new Map();
  for (const offset of types.size > 0 ? offsets : []) {
    const message = await readMessage(contents, offset);
    if (message.kind !== 'dictionary') throw damaged('a dictionary is not where it should be');
    dictionaries = await withMessage(contents, types, dictionaries, message);
  }
  return dictionaries;
}

/** The dictionaries after a message has replaced one or added to it. */
export async function withMessage(
  contents: Contents,
  types: DictionaryTypes,
  before: Dictionaries,
  message: Message,
): Promise<Dictionaries> {
  const { id, data, isDelta } = decoding('a dictionary', () => ({
    id: message.header.integer(DICTIONARY.id, 8),
    data: message.header.table(DICTIONARY.data)!,
    isDelta: message.header.integer(DICTIONARY.isDelta, 1) !== 0,
  }));
  const type = types.get(id);
  if (type === undefined) return before;
  const { columns, bytes } = await readBatch(contents, message, data, [type], [0]);
  checkLimit(bytesOf(before) + bytes, MAX_DECODED_BYTES, 'bytes in dictionaries');
  return decoding('a dictionary', () => {
    const base = isDelta ? before.get(id) : undefined;
    ensure(!isDelta || base !== undefined, 'it adds to one that is not there');
    const added = new Converter((other) => before.get(other)?.values, bytes).convert(columns[0]);
    const used = dictionariesIn(type).flatMap(([other]) => before.get(other)?.offsets ?? []);
    return new Map(before).set(id, {
      values: base ? join([base.values, added]) : added,
      bytes: bytes + (base?.bytes ?? 0),
      offsets: [...new Set([...(base?.offsets ?? []), ...used, message.offset])],
    });
  });
}

/** The messages that make these dictionaries again. */
export function offsetsOf(dictionaries: Dictionaries): number[] {
  const all = [...dictionaries.values()].flatMap(({ offsets }) => offsets);
  return [...new Set(all)].sort((a, b) => a - b);
}

export function bytesOf(dictionaries: Dictionaries): number {
  return [...dictionaries.values()].reduce((sum, { bytes }) => sum + bytes, 0);
}
