import { MillraceError, show } from '../../errors.ts';
import { firstAbove } from '../../search.ts';
import { recordColumn, valueColumn } from '../../tensor/table/column.ts';
import { decoding } from '../columnar/limits.ts';
import { problemsIn } from '../columnar/problems.ts';
import { Recent } from '../columnar/recent.ts';
import type { ColumnarOptions } from '../columnar/selection.ts';
import type { OpenFile, Place, Records } from '../reading/format.ts';
import { assemble } from './assemble.ts';
import { ChunkReader, type Leftovers, type Passed, type Tally } from './chunk-reader.ts';
import { readFooter } from './footer.ts';
import type { ParquetLayout } from './format.ts';
import type { Entries } from './page.ts';
import { makePlan, type Plan, type Run } from './plan.ts';
import type { Leaf } from './schema.ts';
import { sourceOf } from './source.ts';

type ParquetFile = OpenFile<ColumnarOptions, ParquetLayout>;

// These only save work: a run gives the same records on a thread that has none of them.
const plans = new Recent<Plan>(32);
const indexes = new Recent<Passed[][]>(32);
const leftovers = new Recent<Leftovers[]>(32 * 1024 * 1024, 30_000);
const turns = new Map<string, Promise<unknown>>();

export async function planOf({ contents, options, layout }: ParquetFile): Promise<Plan> {
  const known = plans.get(layout.id);
  if (known !== undefined) return known;
  const source = await sourceOf(contents);
  const footer = await readFooter(source);
  const plan = decoding('the footer', () => makePlan(footer, source.size, options.columns));
  return plans.set(layout.id, plan);
}

export async function readRun(file: ParquetFile, from: Place): Promise<Records> {
  const { names, shapes, runs, offsets } = await planOf(file);
  const end = (offsets.at(-1) ?? -1) + 1;
  if (from.offset === end) return { column: valueColumn([]), next: from, isLast: true };
  const position = firstAbove(offsets, from.offset) - 1;
  if (offsets[position] !== from.offset) {
    throw new MillraceError('ERR_CHECKPOINT_MISMATCH', `no rows start at offset ${from.offset}.`);
  }
  const run = runs[position];
  const length = run.last - run.first;
  const tally = { bytes: 0 };
  const key = `${file.layout.id}/${run.group}`;
  const entries = await inTurn(key, () => readEntries(file, run, key, tally));
  const fields = shapes.map((shape, i) =>
    decoding(`the column ${show(names[i])}`, () => assemble(shape, length, entries)),
  );
  const column = recordColumn(length, names, fields);
  const isLast = position === runs.length - 1;
  const next = { offset: isLast ? end : offsets[position + 1] };
  return { column, problems: problemsIn(column, tally.bytes, file.options), next, isLast };
}

/** Runs of one row group would decode the same pages twice if they overlapped on a thread. */
async function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
  const turn = turns.get(key)?.then(work, work) ?? work();
  turns.set(key, turn);
  try {
    return await turn;
  } finally {
    if (turns.get(key) === turn) turns.delete(key);
  }
}

async function readEntries(
  file: ParquetFile,
  run: Run,
  key: string,
  tally: Tally,
): Promise<Map<Leaf, Entries>> {
  const { chunks, first, last } = run;
  const source = await sourceOf(file.contents);
  const index = indexes.get(key) ?? chunks.map(() => []);
  const kept = leftovers.get(key) ?? chunks.map((): Leftovers => ({}));
  const entries = new Map<Leaf, Entries>();
  const read = (i: number): Promise<Entries> =>
    new ChunkReader(source, chunks[i], index[i], kept[i], tally).read(first, last);
  // The columns of a remote file wait for their pages together.
  const begun = file.contents.isRemote ? chunks.map((_, i) => read(i)) : [];
  if (begun.length > 0) await Promise.allSettled(begun);
  for (const [i, { leaf }] of chunks.entries()) entries.set(leaf, await (begun.at(i) ?? read(i)));
  if (last === chunks[0].rows) leftovers.delete(key);
  else {
    indexes.set(key, index);
    const weight = kept.reduce((sum, each) => sum + weigh(each), 0);
    leftovers.set(key, kept, weight);
  }
  return entries;
}

function weigh({ dictionary, last }: Leftovers): number {
  const pageBytes = last ? last.head.header.uncompressed_page_size + 4 * last.head.count : 0;
  return pageBytes + (dictionary?.bytes ?? 0);
}
