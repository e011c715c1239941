import { resolve } from 'node:path';
import { whenReady } from '../awaitable.ts';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import { checkCall, type Call } from '../graph/call.ts';
import type { Context } from '../graph/context.ts';
import { createNode, NODE, nodeOf } from '../graph/node.ts';
import {
  defineOperator,
  type Cursor,
  type CursorContext,
  type Node,
  type Operator,
} from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { checkCycle, type CycleOptions } from '../operators/interleave.ts';
import { CycleCursor, type Cycle, type CycleState } from '../operators/support/cycle.ts';
import type { ElementSpec } from '../tensor/spec.ts';
import { checkCwd, inputFileList, type Patterns } from './file-list.ts';
import type { FileOptions } from './file-options.ts';
import type { FilePosition, Place } from './file-reader.ts';
import { toPath } from './pattern.ts';
import type { RecordReader } from './record-reader.ts';

export interface ReaderOptions extends NodeOptions, CycleOptions, FileOptions {
  /** The folder that relative paths start from. */
  readonly cwd?: string | URL;
}

/** What a format's kernel needs to open a file. */
export interface FileArgs<Options> {
  readonly name: string;
  readonly cwd: string;
  readonly options: Options;
}

type FileKernel<Options> = Kernel<unknown, unknown, FileArgs<Options>>;

interface Format<Options extends FileOptions, Position extends FilePosition<Place>> {
  readonly op: string;
  /** The options that it takes besides those of every reader. */
  readonly known: readonly string[];
  readonly start: Position;
  check(options: Options): Options;
  spec(options: Options): ElementSpec;
  open(path: string, options: Options, position: Position): RecordReader<Position>;
}

const KNOWN = ['cwd', 'cycleLength', 'blockLength', 'compression', 'maxRecordBytes'];

function recordCursor<Position extends FilePosition<Place>>(
  context: CursorContext,
  reader: RecordReader<Position>,
): Cursor<Position> {
  const toElement = (record: unknown, offset: number): unknown =>
    record instanceof MillraceError ? context.fail(record, context.position + offset) : record;
  return {
    pull: (limit) =>
      whenReady(reader.read(limit), (records) => {
        // A file that gave nothing but its failure may be replaced before a restore.
        const { identity, failed } = reader.position();
        if (identity !== undefined && !failed) context.identify(identity);
        return records.map(toElement);
      }),
    state: () => reader.position(),
    close: () => reader.close(),
  };
}

/** A reader is an interleave of its files, by a kernel that opens each one as a dataset. */
export class Reader<Options extends FileOptions, Position extends FilePosition<Place>> {
  readonly #format: Format<Options, Position>;
  readonly #files: Operator<Cycle & { call: Call; options: Options }>;
  readonly #records: Operator<{ path: string; options: Options }>;

  constructor(format: Format<Options, Position>) {
    this.#format = format;
    this.#files = defineOperator<Cycle & { call: Call; options: Options }, CycleState>({
      op: format.op,
      spec: ({ options }) => format.spec(options),
      // The limit is left out so that it can be raised to get past a large record.
      identity: ({ cycleLength, blockLength, options }) => ({
        cycleLength,
        blockLength,
        options: { ...options, maxRecordBytes: undefined },
      }),
      call: ({ call }) => call,
      open: (context, cycle, state) => new CycleCursor(context, cycle, state),
    });
    this.#records = defineOperator<{ path: string; options: Options }, Position>({
      op: 'records',
      open: (context, { path, options }, position = format.start) => {
        const identity = position.identity ?? context.knownIdentity;
        return recordCursor(context, format.open(path, options, { ...position, identity }));
      },
    });
  }

  /** The body of the format's kernel. */
  readonly openFile = (file: unknown, { args }: Context<FileArgs<Options>>): object => {
    if (typeof file !== 'string') throw invalidArgument(`Expected a path, but got ${show(file)}.`);
    const params = { path: resolve(args.cwd, toPath(file)), options: args.options };
    return {
      [NODE]: createNode(this.#records, { options: { name: args.name }, params: () => params }),
    };
  };

  node(kernel: FileKernel<Options>, files: unknown, given: ReaderOptions & Options): Node {
    return createNode(this.#files, {
      inputs: [nodeOf(files) ?? inputFileList(files as Patterns, given?.cwd)],
      options: given,
      known: [...KNOWN, ...this.#format.known],
      params: (name) => {
        const options = this.#format.check(given);
        const open = kernel.with({ name, cwd: checkCwd(given.cwd), options });
        return { ...checkCycle(given, 1), options, call: checkCall(open, 'inner', {}) };
      },
    });
  }
}
