import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { MillraceError, type ErrorSource } from '../../errors.ts';
import { fileError, isAbsence } from '../../file-error.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import type { Cursor, CursorContext } from '../../graph/operator.ts';
import type { Packed } from '../../graph/packed.ts';
import type { Picks } from '../../graph/picks.ts';
import { isRemote, publicName } from '../../remote/location.ts';
import { RowList } from '../../tensor/table/row-list.ts';
import { Row, valueOf, type Table } from '../../tensor/table/row.ts';
import { tableOf } from '../../tensor/table/table.ts';
import { BlockQueue, type Block, type Sharing } from './block-queue.ts';
import type { Place, Problem } from './format.ts';
import type { Head } from './requests.ts';

export interface FilePosition {
  readonly place: Place;
  /** That of the file the records came from. */
  readonly identity?: string | undefined;
  /** The file's failure has been delivered, so nothing follows. */
  readonly failed?: true;
}

export interface FileParams extends Sharing {
  readonly head: Head;
  readonly givesRows: boolean;
}

/** A block that is being handed on. */
interface Current {
  readonly table: Table;
  readonly problems: ReadonlyMap<number, Problem> | undefined;
  readonly next: Place;
  handed: number;
}

/** The records of one file. It settles between blocks, so a restore reads one block again. */
export class FileCursor implements Cursor<FilePosition> {
  readonly #context: CursorContext;
  readonly #params: FileParams;
  readonly #blocks: BlockQueue | undefined;
  readonly #refusal: MillraceError | undefined;
  #position: FilePosition;
  #current: Current | undefined;

  constructor(context: CursorContext, params: FileParams, saved: FilePosition | undefined) {
    const { head } = params;
    const start = head.preface?.start ?? { offset: 0 };
    const place = saved !== undefined && saved.place.offset >= start.offset ? saved.place : start;
    const known = saved?.identity ?? context.knownIdentity;
    // A file that gives nothing but its failure may be replaced before a restore.
    const isBarren = head.part.failure !== undefined && head.part.blocks.length === 0;
    const identity = known ?? (isBarren ? undefined : head.stamp!.identity);
    this.#context = context;
    this.#params = params;
    this.#refusal = refusalOf(head, known);
    this.#position = { ...saved, place, identity };
    if (identity !== undefined) context.identify(identity);
    context.noteFile(head.path, head.stamp?.version ?? '');
    if (!saved?.failed && !this.#refusal) this.#blocks = new BlockQueue(head, place, params);
  }

  pull(limit: number): Awaitable<Packed> {
    return whenReady(this.#advance(), (hasRows) => {
      if (!hasRows) return this.#end();
      const count = Math.min(limit, this.readyCount());
      const { table, problems, handed } = this.#current!;
      const chunk =
        this.#params.givesRows && problems === undefined
          ? RowList.of(table, handed, count)
          : this.#elementsUpTo(count);
      this.#handOn(count);
      return chunk;
    });
  }

  /** Good records are passed over without being made. */
  skip(wanted: number, picks: Picks | undefined): Awaitable<number> {
    return whenReady(this.#advance(), (hasRows) => {
      if (!hasRows || this.#current!.problems !== undefined) return 0;
      const count = Math.min(wanted, this.readyCount());
      picks?.pass(
        count,
        picks.within(count).map((offset) => this.#elementAt(offset)),
      );
      this.#handOn(count);
      return count;
    });
  }

  hasReady(): boolean {
    return this.#current !== undefined || (this.#blocks?.isReady ?? true);
  }

  readyCount(): number {
    const current = this.#current;
    return current === undefined ? 0 : current.table.column.length - current.handed;
  }

  isSettled(): boolean {
    return !this.#current?.handed;
  }

  state(): FilePosition {
    return this.#position;
  }

  close(): void {
    this.#blocks?.close();
  }

  /** Moves on to a block that has rows left, and says whether there is one. */
  #advance(): Awaitable<boolean> {
    if (this.#refusal !== undefined) throw this.#context.fail(this.#refusal).error;
    return until(() => {
      if (this.#current !== undefined) return true;
      return whenReady(this.#blocks?.shift() ?? null, (block) => {
        if (block === null) return false;
        this.#current = begin(block, this.#params);
        this.#handOn(0);
        return undefined;
      });
    });
  }

  #elementsUpTo(count: number): Chunk {
    const chunk = new Array<unknown>(count);
    for (let offset = 0; offset < count; offset++) chunk[offset] = this.#elementAt(offset);
    return chunk;
  }

  #elementAt(offset: number): unknown {
    const { table, problems, handed } = this.#current!;
    const row = new Row(table, handed + offset);
    const problem = problems?.get(row.index);
    if (problem === undefined) return this.#params.givesRows ? row : valueOf(row);
    const error = new MillraceError(problem.code, problem.message);
    const index = this.#context.position + offset;
    return this.#context.fail(fileError(error, table.sourceOf!(row.index)), index);
  }

  #handOn(count: number): void {
    const current = this.#current!;
    current.handed += count;
    if (current.handed < current.table.column.length) return;
    this.#position = { ...this.#position, place: current.next };
    this.#current = undefined;
  }

  #end(): Chunk {
    const failure = this.#blocks?.failure;
    if (failure === undefined || this.#position.failed) return END;
    this.#position = { ...this.#position, failed: true };
    return [this.#context.fail(failure.error, this.#context.position)];
  }
}

function begin({ from, next, records }: Block, { head, channel }: FileParams): Current {
  const { column, problems, offsets, lines } = records;
  const sourceOf = (row: number): ErrorSource => ({
    path: publicName(head.path),
    ...(lines && { line: from.line! + lines[row] }),
    ...(offsets && { offset: from.offset + offsets[row] }),
  });
  return {
    table: tableOf(column, sourceOf, channel.threads > 0),
    problems: problems?.length ? new Map(problems.map((each) => [each.row, each])) : undefined,
    next,
    handed: 0,
  };
}

/** Why a restore cannot go on in this file, which had the identity `known`. */
function refusalOf(head: Head, known?: string): MillraceError | undefined {
  const { stamp, part } = head;
  if (known === undefined || known === stamp?.identity) return undefined;
  const cause = stamp === undefined ? part.failure!.error : undefined;
  if (cause !== undefined && cause.code !== 'ERR_NOT_FOUND') return cause;
  // A signature that has run out is no reason to give up a checkpoint.
  if (cause !== undefined && isRemote(head.path) && !isAbsence(cause.cause)) return cause;
  const path = publicName(head.path);
  return new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    `Cannot resume: ${path} has ${cause ? 'become unreadable' : 'changed'} since the checkpoint ` +
      'was saved. Put the file back as it was, or start without the checkpoint.',
    { source: { path }, cause: cause?.cause },
  );
}
