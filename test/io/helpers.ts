import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { ExecutionContext } from 'ava';
import { MillraceError } from '../../src/errors.ts';
import { checkLineOptions, type LineOptions, openLines } from '../../src/io/lines/index.ts';
import type { RecordReader } from '../../src/io/record-reader.ts';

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

export async function drain(reader: RecordReader<unknown>, limit = 1000): Promise<unknown[]> {
  const records: unknown[] = [];
  for (let chunk = await reader.read(limit); chunk.length > 0; chunk = await reader.read(limit)) {
    records.push(...chunk);
  }
  return records;
}

export function readAll(path: string, options: LineOptions = {}): Promise<unknown[]> {
  return drain(openLines(path, checkLineOptions(options)));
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
