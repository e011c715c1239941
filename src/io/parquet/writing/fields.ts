import { MillraceError, type ErrorCode } from '../../../errors.ts';
import type { DType } from '../../../tensor/dtypes.ts';
import { describePath, extendPath, type FieldPath } from '../../../tensor/structure.ts';
import type { Compression } from '../../compression.ts';
import type { Piece } from '../../writing/shard-format.ts';

/** A field that has had no value so far is of type 'null', and may yet become anything. */
export type LeafType = DType | 'timestamp' | 'null';
export type FieldType = LeafType | 'list' | 'struct';

export type Codec = Exclude<Compression, 'zlib'> | 'snappy';

/** Parquet's two levels for each slot of a field. A slot holds a value, a null or an empty list. */
export interface Levels {
  /** How many steps of the way to the field are there. */
  readonly definitions: Uint8Array;
  /** Which of the lists around it goes on here, and 0 where a row starts. */
  readonly repetitions: Uint8Array;
}

/** Where a field is in the schema. Every field is optional, so this alone fixes its highest levels. */
export interface Position {
  readonly path: FieldPath;
  readonly definition: number;
  readonly repetition: number;
}

export const ROOT: Position = { path: '', definition: 0, repetition: 0 };

/** The name that Parquet gives to the one child of a list. */
export const ITEM = 'element';

export function fieldOf({ path, definition, repetition }: Position, name: string): Position {
  return { path: extendPath(path, name), definition: definition + 1, repetition };
}

export function itemOf({ path, definition, repetition }: Position): Position {
  return { path: `${path}[]`, definition: definition + 2, repetition: repetition + 1 };
}

/** The pages of one leaf in one row group. Offsets count from the start of the bytes that hold them. */
export interface Chunk {
  readonly start: number;
  /** After `start` if a dictionary comes first. */
  readonly dataStart: number;
  readonly end: number;
  readonly slots: number;
  readonly uncompressedBytes: number;
}

/** A field as one row group has it. */
export interface Field {
  readonly name: string;
  readonly type: FieldType;
  /** The first element that has a value here, as a position in the dataset. */
  readonly element: number;
  readonly children: readonly Field[];
  readonly chunk?: Chunk;
  /** Those of any leaf that other row groups have below this field, and this one lacks. */
  readonly levels?: Levels;
}

export interface RowGroup extends Piece {
  readonly rows: number;
  readonly codec: Codec;
  readonly root: Field;
}

export function cannotWrite(
  element: number,
  path: FieldPath,
  problem: string,
  code: ErrorCode = 'ERR_INVALID_ARGUMENT',
): MillraceError {
  const subject = describePath(path, 'it');
  return new MillraceError(
    code,
    `Cannot write element ${element} as Parquet: ${subject} ${problem}`,
    { index: element },
  );
}

export function mixedTypes(type: FieldType, earlier: FieldType): string {
  return (
    `is of type ${type}, but was of type ${earlier} before, and a column has one type. ` +
    'Convert it in an earlier map().'
  );
}
