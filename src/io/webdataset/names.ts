/** The field of a sample that holds its key. */
export const KEY_FIELD = '__key__';

export interface MemberName {
  readonly key: string;
  readonly field: string;
}

/** A top folder or file such as `__meta__`, which by convention is not data. */
const RESERVED = /^__[^/]*__(?:\/|$)/;

/** What a file's path in the archive stands for, or undefined if it is no part of a sample. */
export function splitName(path: string): MemberName | undefined {
  const base = path.lastIndexOf('/') + 1;
  const dot = path.indexOf('.', base);
  if (dot <= base || RESERVED.test(path)) return undefined;
  return { key: path.slice(0, dot), field: path.slice(dot + 1).toLowerCase() };
}
