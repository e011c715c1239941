import { messageOf, MillraceError } from '../../errors.ts';
import { codeOf } from '../../file-error.ts';
import { allocateOwned, type Allocator } from '../../tensor/dtypes.ts';
import { markLoose } from '../../tensor/loose.ts';
import { valueColumn, type Column } from '../../tensor/table/column.ts';
import { gather } from '../../tensor/table/gather.ts';
import { RowList } from '../../tensor/table/row-list.ts';
import { Row } from '../../tensor/table/row.ts';
import { select } from '../../tensor/table/selection.ts';
import type { FileOptions } from '../file-options.ts';
import { PlainContents } from '../reading/contents.ts';
import type { Format, OpenFile, Place, Problem } from '../reading/format.ts';
import type { Stamp } from '../storage.ts';
import { openFile } from '../stored-files.ts';
import { parseSplice, splice, type Scattered } from './splice.ts';

/** The records from a place on, of which those at `rows` are wanted. */
interface Visit {
  readonly from: Place;
  readonly stop: number;
  readonly rows: readonly number[];
}

export interface FileVisits {
  readonly path: string;
  readonly stamp: Stamp;
  readonly layout: unknown;
  readonly visits: (Visit | Scattered)[];
}

/** Asks any thread for scattered records. */
export interface PickRequest {
  readonly files: readonly FileVisits[];
}

export interface Picked {
  /** The good records, in the order that they were asked for. */
  readonly column: Column;
  /** Their rows count all of the records that were asked for. */
  readonly problems: readonly Problem[];
}

type Outcome = Row | Omit<Problem, 'row'>;

const problemOf = (error: unknown): Outcome => ({ code: codeOf(error), message: messageOf(error) });

const allocateLoose: Allocator = (dtype, length) => markLoose(allocateOwned(dtype, length));

/** It never rejects: whatever goes wrong is a problem of the records that it affects. */
export async function readPicked<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  { files }: PickRequest,
  options: Options,
  signal?: AbortSignal,
): Promise<Picked> {
  const rows: Row[] = [];
  const problems: Problem[] = [];
  const visit = (file: FileVisits): Promise<Outcome[]> => visitFile(format, file, options, signal);
  // Local files take turns, since each holds a descriptor.
  const begun = files.map((file) => file.stamp.edition && visit(file));
  for (const [i, file] of files.entries()) {
    for (const outcome of await (begun[i] ?? visit(file))) {
      if (outcome instanceof Row) rows.push(outcome);
      else problems.push({ ...outcome, row: rows.length + problems.length });
    }
  }
  const column =
    rows.length > 0 ? gather(select(RowList.from(rows)), allocateLoose) : valueColumn([]);
  return { column, problems };
}

/** The reads overlap, which is what makes a disk quick at them. */
async function visitFile<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  { path, stamp, layout, visits }: FileVisits,
  options: Options,
  signal: AbortSignal | undefined,
): Promise<Outcome[]> {
  const opening = openFile(path, stamp, signal);
  const file = { options, layout: layout as Layout };

  async function read(visit: Visit): Promise<Outcome[]> {
    try {
      const contents = new PlainContents(path, await opening);
      return await readVisit(format, { ...file, contents }, visit);
    } catch (error) {
      return visit.rows.map(() => problemOf(error));
    }
  }

  async function readScattered(records: Scattered): Promise<Outcome[]> {
    const { from, starts, ends } = records;
    try {
      const rows = await parseSplice(format, file, await splice(path, await opening, records));
      const outcomes: Outcome[] = [];
      for (const [i, offset] of starts.entries()) {
        outcomes[i] =
          rows[i] ?? (await read({ from: { ...from, offset }, stop: ends[i], rows: [0] }))[0];
      }
      return outcomes;
    } catch (error) {
      return starts.map(() => problemOf(error));
    }
  }

  const outcomes = await Promise.all(
    visits.map((visit) => ('rows' in visit ? read(visit) : readScattered(visit))),
  );
  (await opening.catch(() => undefined))?.close();
  return outcomes.flat();
}

async function readVisit<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  file: OpenFile<Options, Layout>,
  { from, stop, rows }: Visit,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (let [place, first] = [from, 0]; ;) {
    const { column, problems, next, isLast } = await format.read(file, place, stop);
    const table = { column, rowBytes: 0, sourceOf: undefined };
    const bad = new Map(problems?.map((problem) => [problem.row, problem]));
    while (rows[outcomes.length] < first + column.length) {
      const row = rows[outcomes.length] - first;
      outcomes.push(bad.get(row) ?? new Row(table, row));
    }
    if (outcomes.length === rows.length) return outcomes;
    if (isLast || next.offset >= stop) {
      throw new MillraceError('ERR_DATA_LOSS', 'the file changed while it was being read.');
    }
    [place, first] = [next, first + column.length];
  }
}
