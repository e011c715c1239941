import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ExecutionContext } from 'ava';
import { MillraceError } from '../../src/errors.ts';
import { fileError } from '../../src/file-error.ts';
import type { FileOptions } from '../../src/io/file-options.ts';
import { linesFormat, type LineOptions } from '../../src/io/lines/format.ts';
import type { Format, Place } from '../../src/io/reading/format.ts';
import { isLastPart } from '../../src/io/reading/part.ts';
import { readHead, readPart } from '../../src/io/reading/requests.ts';
import { valueAt } from '../../src/tensor/table/column.ts';

/** A folder that is removed after the test, with an empty file at each of `paths`. */
export function createTree(t: ExecutionContext, paths: readonly string[] = []): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'millrace-')));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  for (const path of paths) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), '');
  }
  return folder;
}

export function createFile(
  t: ExecutionContext,
  name: string,
  contents: string | Uint8Array,
): string {
  const path = join(createTree(t), name);
  writeFileSync(path, contents);
  return path;
}

interface Cutting {
  readonly span?: number;
  /** Starts each span by the format's guess, and keeps it only if the one before ended there. */
  readonly isSplit?: boolean;
}

/** A file's records with no engine. A failure is an error in its record's place. */
export async function readThrough<Options extends FileOptions, Layout, At extends Place>(
  format: Format<Options, Layout, At>,
  path: string,
  given = {} as Options,
  { span = 100_000, isSplit = false }: Cutting = {},
): Promise<unknown[]> {
  const options = format.check(given);
  const { stamp, preface, isCompressed, part: first } = await readHead(format, path, options);
  if (preface === undefined) return [first.failure!.error];
  const closer = new AbortController();
  const file = { path, stamp: stamp!, layout: preface.layout, lane: 'test' };
  const read = (from: Place | number, stop: number) =>
    readPart(format, { ...file, from, stop }, options, closer.signal);
  const records: unknown[] = [];
  for (let place = preface.start, cut = place.offset; ; cut += span) {
    cut += Math.floor(Math.max(0, place.offset - cut) / span) * span;
    const mayGuess = isSplit && format.locate && !isCompressed && cut > preface.start.offset;
    let part = mayGuess ? await read(cut, cut + span) : undefined;
    if (!isDeepStrictEqual({ ...part?.start, line: 0 }, { ...place, line: 0 })) part = undefined;
    if (!part?.blocks.length) part = await read(place, cut + span);
    const shift = (place.line ?? 0) - (part.start?.line ?? 0);
    for (const { column, problems = [], offsets, lines, next } of part.blocks) {
      const values = Array.from({ length: column.length }, (_, row) => valueAt(column, row));
      for (const { row, code, message } of problems) {
        values[row] = fileError(new MillraceError(code, message), {
          path,
          ...(lines && { line: place.line! + lines[row] }),
          ...(offsets && { offset: place.offset + offsets[row] }),
        });
      }
      for (const value of values) records.push(value);
      place = shift === 0 ? next : { ...next, line: next.line! + shift };
    }
    if (part.failure) records.push(part.failure.error);
    if (!isLastPart(part)) continue;
    // A checkpoint may be saved just after a file's last record, and is restored at that place.
    const beyond = part.failure ? undefined : await read(place, place.offset + span);
    if (beyond?.failure || beyond?.blocks.some(({ column }) => column.length > 0)) {
      throw new Error(`There is more after the end: ${beyond.failure?.error.message}`);
    }
    break;
  }
  closer.abort();
  return records;
}

export function readAll(path: string, options: LineOptions = {}): Promise<unknown[]> {
  return readThrough(linesFormat, path, options);
}

/** A record in a form that is easy to compare: a failure becomes its code and its place. */
export function summarize(record: unknown): unknown {
  if (!(record instanceof MillraceError)) return record;
  return { code: record.code, line: record.source?.line, offset: record.source?.offset };
}

export function failureOf(record: unknown): MillraceError {
  if (record instanceof MillraceError) return record;
  throw new Error(`Expected a failure, but got ${String(record)}`);
}

/** Lines of uneven length that are not all ASCII. */
export function numberedLines(count: number): string[] {
  return Array.from(
    { length: count },
    (_, index) =>
      `${index} река ${(Math.imul(index, 2_654_435_761) >>> (index % 32)).toString(36)}`,
  );
}

export function toText(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}
