import type { FileMetaData } from 'hyparquet';
import { checkLimit, ensure } from '../columnar/limits.ts';
import { select } from '../columnar/selection.ts';
import { chunkOf, type Chunk } from './footer.ts';
import { leavesOf, shapeOfSchema, type Shape } from './schema.ts';

/** Rows of one row group that are decoded together. */
export interface Run {
  readonly group: number;
  readonly chunks: readonly Chunk[];
  readonly first: number;
  readonly last: number;
}

/** How the chosen columns of a file are read. */
export interface Plan {
  readonly names: readonly string[];
  readonly shapes: readonly Shape[];
  readonly runs: readonly Run[];
  /** Each stands for its run in a place, and lies about as far into the file as the run's rows do. */
  readonly offsets: readonly number[];
}

// Checkpoints hold the offsets of runs, so these never change.
const RUN_ROWS = 64 * 1024;
const RUN_BYTES = 8 * 1024 * 1024;
/** Each run decodes a page of every leaf, so wide files get longer runs. */
const RUN_BYTES_A_LEAF = 128 * 1024;
const BYTES_A_VALUE = 4;

const MAX_RUNS = 2 ** 20;

export function makePlan(footer: FileMetaData, size: number, columns?: readonly string[]): Plan {
  const schema = shapeOfSchema(footer.schema);
  const selected = select(schema.names, columns);
  const shapes = selected.map(({ index }) => schema.fields[index]);
  const leaves = shapes.flatMap(leavesOf);
  const leafCount = leavesOf(schema).length;
  const groups = footer.row_groups;
  const total = groups.reduce((sum, group) => sum + group.num_rows, 0n);
  // Some writers leave the total at 0.
  ensure(total === footer.num_rows || footer.num_rows === 0n, 'its counts of rows differ');

  const runs: Run[] = [];
  const offsets: number[] = [];
  let offset = 0;
  groups.forEach(({ columns: stored, num_rows: storedRows }, group) => {
    const rows = Number(storedRows);
    // With no columns there is nothing to bear out a count of rows.
    if (rows === 0 || leafCount === 0) return;
    ensure(rows > 0 && stored.length === leafCount, 'a row group does not match the schema');
    const chunks = leaves.map((leaf) => chunkOf(stored[leaf.index], leaf, rows, size));
    const bytes = chunks.reduce((sum, { start, end }) => sum + end - start, 0);
    const count = Math.min(countRuns(chunks, rows), rows, bytes);
    checkLimit(runs.length + count, MAX_RUNS, 'runs of rows');
    const share = (whole: number, parts: number) => Math.floor((whole * parts) / count);
    for (let i = 0; i < count; i++) {
      const [first, last] = [share(rows, i), share(rows, i + 1)];
      runs.push({ group, chunks, first, last });
      offsets.push(offset + share(bytes, i));
    }
    offset += bytes;
  });
  return { names: selected.map(({ name }) => name), shapes, runs, offsets };
}

function countRuns(chunks: readonly Chunk[], rows: number): number {
  const bytes = chunks.reduce(
    (sum, chunk) => sum + Math.max(chunk.uncompressedBytes, chunk.values * BYTES_A_VALUE),
    0,
  );
  const runBytes = Math.max(RUN_BYTES, chunks.length * RUN_BYTES_A_LEAF);
  return Math.ceil(Math.max(rows / RUN_ROWS, bytes / runBytes));
}
