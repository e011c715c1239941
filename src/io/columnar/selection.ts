import { invalidArgument, show } from '../../errors.ts';
import { checkFileOptions, type FileOptions } from '../file-options.ts';
import { unsupported } from './limits.ts';

export interface ColumnarOptions extends FileOptions {
  readonly columns?: readonly string[] | undefined;
}

/** A column of the file, and the name that records give it. */
export interface Selected {
  readonly name: string;
  readonly index: number;
}

const MAX_NAMES_SHOWN = 100;

export function checkColumnarOptions(options: ColumnarOptions): ColumnarOptions {
  const { columns } = options;
  if (columns === undefined) return checkFileOptions(options);
  if (!isNames(columns)) {
    throw invalidArgument(`columns must be a list of one or more names, but is ${show(columns)}.`);
  }
  const repeated = firstRepeated(columns);
  if (repeated !== undefined) throw invalidArgument(`columns names ${show(repeated)} twice.`);
  return { ...checkFileOptions(options), columns: [...columns] };
}

function isNames(value: unknown): boolean {
  return Array.isArray(value) && value.length > 0 && value.every((n) => typeof n === 'string');
}

export function select(names: readonly string[], wanted?: readonly string[]): Selected[] {
  if (wanted !== undefined) return wanted.map((name) => ({ name, index: find(names, name) }));
  return distinct(names).map((name, index) => ({ name, index }));
}

/** An object would keep only one of two fields with the same name. */
export function distinct(names: readonly string[]): readonly string[] {
  const repeated = firstRepeated(names);
  if (repeated === undefined) return names;
  throw unsupported(
    `it has two fields named ${show(repeated)}. Use the columns option to read the others.`,
  );
}

function firstRepeated(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name).size);
}

function find(names: readonly string[], wanted: string): number {
  const matches = names.includes(wanted)
    ? names.filter((name) => name === wanted)
    : names.filter((name) => name.toLowerCase() === wanted.toLowerCase());
  if (matches.length === 1) return names.indexOf(matches[0]);
  throw invalidArgument(
    matches.length === 0
      ? `it has no column ${show(wanted)}. Its columns are ${list(names)}.`
      : `the column ${show(wanted)} could be any of ${list(matches)}.`,
  );
}

function list(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN).map(show).join(', ');
  const more = names.length - MAX_NAMES_SHOWN;
  return more > 0 ? `${shown} and ${more} more` : shown;
}
