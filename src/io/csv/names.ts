import { invalidArgument, show } from '../../errors.ts';

const MOST_LISTED = 50;

const fold = (name: string) => name.trim().normalize().toLowerCase().replaceAll(/\s+/g, ' ');

/** A distinct name for each field: `column_3` for an empty one, and `id_2` for a second `id`. */
export function distinctNames(header: readonly string[]): string[] {
  const taken = new Set(header);
  const counts = new Map<string, number>();
  return header.map((given, field) => {
    const base = given || `column_${field + 1}`;
    let count = counts.get(base) ?? 0;
    if (given !== '' && count === 0) {
      counts.set(base, 1);
      return given;
    }
    let name = base;
    while (taken.has(name)) name = `${base}_${(count = Math.max(count, 1) + 1)}`;
    if (given !== '') counts.set(base, count);
    taken.add(name);
    return name;
  });
}

/** For each wanted name, the fields that have it. Another letter case counts if none has it exactly. */
function matchNames(wanted: readonly string[], header: readonly string[]): number[][] {
  const exact = new Map<string, number[]>(wanted.map((name) => [name, []]));
  const loose = new Map<string, number[]>(wanted.map((name) => [fold(name), []]));
  header.forEach((given, field) => {
    const name = given === '' && !exact.has('') ? `column_${field + 1}` : given;
    (exact.get(name) ?? loose.get(fold(name)))?.push(field);
  });
  return wanted.map((name) => {
    const fields = exact.get(name)!;
    // Emptying the list keeps a field from serving two names.
    return fields.length > 0 ? fields : loose.get(fold(name))!.splice(0);
  });
}

export function hasNames(wanted: readonly string[], header: readonly string[]): boolean {
  return (
    header.length >= wanted.length && matchNames(wanted, header).every(({ length }) => length > 0)
  );
}

/** The field of each wanted name. */
export function selectFields(wanted: readonly string[], header: readonly string[]): number[] {
  const matches = matchNames(wanted, header);
  const missing = wanted.filter((_, index) => matches[index].length === 0);
  if (missing.length > 0) {
    throw invalidArgument(
      `the header has no column ${list(missing)}. Its names are ${list(header)}. ` +
        'If that is not the header, set skipLines, delimiter or header: false.',
    );
  }
  return matches.map((fields, index) => {
    if (fields.length === 1) return fields[0];
    throw invalidArgument(
      `fields ${fields[0] + 1} and ${fields[1] + 1} of the header are both named ` +
        `${show(wanted[index])}. Name the fields by position, with header: false and skipLines.`,
    );
  });
}

function list(names: readonly string[]): string {
  const more = names.length > MOST_LISTED ? ` and ${names.length - MOST_LISTED} more` : '';
  return names.slice(0, MOST_LISTED).map(show).join(', ') + more;
}
