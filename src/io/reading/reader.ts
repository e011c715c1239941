import { invalidArgument, show } from '../../errors.ts';
import { checkCall, type Call } from '../../graph/call.ts';
import type { Context } from '../../graph/context.ts';
import { asDataset, createNode, nodeOf } from '../../graph/node.ts';
import {
  defineOperator,
  type Cursor,
  type CursorContext,
  type Node,
  type Operator,
} from '../../graph/operator.ts';
import type { NodeOptions } from '../../graph/params.ts';
import type { Kernel } from '../../kernels/kernel.ts';
import { checkCycle, type CycleOptions } from '../../operators/interleave.ts';
import { CycleCursor, type Cycle, type CycleState } from '../../operators/support/cycle.ts';
import { isRemote, locate } from '../../remote/location.ts';
import { inputFileList, listName, namesRemoteFiles, type Patterns } from '../file-list.ts';
import type { FileOptions } from '../file-options.ts';
import { checkCwd, toLocation } from '../locations.ts';
import type { Indexes } from '../random-access/catalog.ts';
import { RandomCursor, type Checksums } from '../random-access/cursor.ts';
import { readPicked, type Picked, type PickRequest } from '../random-access/picking.ts';
import type { Sharing } from './block-queue.ts';
import { FileCursor, type FileParams, type FilePosition } from './file-cursor.ts';
import type { Format, Place } from './format.ts';
import { BLOCK_SPAN } from './part.ts';
import type { Part } from './part.ts';
import { readHead, readPart, type Head, type PartRequest } from './requests.ts';

export interface ReaderOptions extends NodeOptions, CycleOptions, FileOptions {
  /** The folder that relative paths start from. */
  readonly cwd?: string | URL;
}

/** What a format's kernel needs to read any file. */
export interface FileArgs<Options> {
  readonly cwd: string;
  readonly options: Options;
}

interface Params<Options> extends Cycle {
  readonly name: string;
  readonly call: Call;
  readonly options: Options;
  readonly indexes: Indexes;
}

const KNOWN = ['cwd', 'cycleLength', 'blockLength', 'compression', 'maxRecordBytes'];

/** Opening a remote file is mostly waiting, so more are opened at once than there are threads. */
const REMOTE_OPENINGS = 16;

const records = defineOperator<FileParams, FilePosition>({
  op: 'records',
  open: (context, params, position) => new FileCursor(context, params, position),
});

const isRequest = (argument: unknown): argument is PartRequest =>
  (argument as PartRequest | undefined)?.stamp !== undefined;

const isPickRequest = (argument: unknown): argument is PickRequest =>
  (argument as PickRequest | undefined)?.files?.[0]?.stamp !== undefined;

/**
 * A reader is an interleave of its files. Its kernel opens each one ahead of its turn, and is then
 * called for one part of it after another.
 */
export class Reader<Options extends FileOptions, Layout, At extends Place> {
  readonly #format: Format<Options, Layout>;
  readonly #operator: Operator<Params<Options>>;

  constructor(format: Format<Options, Layout, At>) {
    this.#format = format;
    this.#operator = defineOperator<Params<Options>, CycleState | Checksums>({
      op: format.op,
      traits: {
        makesRows: true,
        isSeparable: true,
        takesFiles: true,
        indexesFiles: !format.isSequential,
      },
      interleaves: ({ cycleLength }) => cycleLength > 1,
      spec: ({ options }) => format.spec(options),
      // The limit is left out so that it can be raised to get past a large record.
      identity: ({ cycleLength, blockLength, options }) => ({
        cycleLength,
        blockLength,
        options: { ...options, maxRecordBytes: undefined },
      }),
      call: ({ call }) => call,
      open: (context, params, state) =>
        context.order
          ? new RandomCursor(context, this.#share(context, 1), params.indexes, state as Checksums)
          : this.#openInTurn(context, params, state as CycleState),
    });
  }

  /** The body of the format's kernel. */
  readonly readPart = (
    file: unknown,
    { args, signal }: Context<FileArgs<Options>>,
  ): Promise<Head | Part | Picked> => {
    if (isPickRequest(file)) return readPicked(this.#format, file, args.options, signal);
    if (isRequest(file)) return readPart(this.#format, file, args.options, signal);
    if (typeof file !== 'string') throw invalidArgument(`Expected a path, but got ${show(file)}.`);
    return readHead(this.#format, locate(args.cwd, toLocation(file)), args.options, signal);
  };

  node(
    kernel: Kernel<unknown, unknown, FileArgs<Options>>,
    files: unknown,
    given: ReaderOptions & Options,
  ): Node {
    const { op } = this.#format;
    const input =
      nodeOf(files) ?? inputFileList(files as Patterns, given?.cwd, listName(op, given));
    return createNode(this.#operator, {
      inputs: [input],
      options: given,
      known: [...KNOWN, ...this.#format.known],
      params: (name) => {
        const options = this.#format.check(given);
        const cwd = checkCwd(given.cwd);
        const concurrency = isRemote(cwd) || namesRemoteFiles(input) ? REMOTE_OPENINGS : undefined;
        const call = checkCall(kernel.with({ cwd, options }), 'result', { concurrency });
        return { ...checkCycle(given, 1), name, options, call, indexes: new Map() };
      },
    });
  }

  #share(context: CursorContext, files: number): Sharing {
    const canLocate = this.#format.locate !== undefined;
    const pace = context.perRun(() => ({ span: BLOCK_SPAN }));
    return { channel: context.openChannel(), files, canLocate, pace };
  }

  #openInTurn(
    context: CursorContext,
    params: Params<Options>,
    state: CycleState | undefined,
  ): Cursor<CycleState> {
    const shared = { ...this.#share(context, params.cycleLength), givesRows: context.mayGiveRows };
    const toDataset = (head: unknown): object =>
      asDataset(
        createNode(records, {
          options: { name: params.name },
          params: () => ({ ...shared, head: head as Head }),
        }),
      );
    const cursor = new CycleCursor(context, params, state, toDataset);
    return Object.assign(cursor, { close: () => shared.channel.close() });
  }
}
