import { performance } from 'node:perf_hooks';
import { threadId } from 'node:worker_threads';
import { MillraceError } from '../../errors.ts';
import { failedInReplay, isFailure, isRejected } from '../../graph/chunk.ts';
import { nodeOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import type { Packed } from '../../graph/packed.ts';
import { pendingImport } from '../../imports.ts';
import { allocateOwned } from '../../tensor/dtypes.ts';
import { valueAt } from '../../tensor/table/column.ts';
import { isRowList, RowList } from '../../tensor/table/row-list.ts';
import { valueOf } from '../../tensor/table/row.ts';
import { spend } from '../../tensor/table/spend.ts';
import { tableOf } from '../../tensor/table/table.ts';
import { failCall, locate, type Culprit } from '../blame.ts';
import { chain, type Chain, type Transform } from '../chain.ts';
import type { Packer } from '../codec/packer.ts';
import { indexAt } from '../codec/parcel.ts';
import { unpack, unpackPacked } from '../codec/unpack.ts';
import { collating, sendable } from '../local-calls.ts';
import {
  sharedClock,
  TASK_MS,
  type CallTask,
  type GatherTask,
  type Head,
  type Portion,
  type PortionTask,
  type Reopening,
  type StepDescription,
  type Usage,
} from '../pool/tasks.ts';
import { loadSteps, whilePulsing } from './kernels.ts';
import { LiveInner } from './live-inner.ts';
import { ownerOf, type Owner } from './owners.ts';
import type { TaskClock } from './task-clock.ts';

/** Elements that turn out far slower than their task was sized for go back to be shared out again. */
const OVERRUN_MS = TASK_MS * 2;
const LONGEST_STRIDE = 32;

function addResult(packer: Packer, result: unknown, culprit: Culprit, index: number): void {
  try {
    packer.add(result, 'the result');
  } catch (error) {
    packer.add(failCall(error, culprit, index, undefined), 'the failure');
  }
}

export function runGather(
  { input, indices, collation, culprit }: GatherTask,
  packer: Packer,
): void {
  const stack = collating(collation, culprit, packer.allocate);
  unpack(input).forEach((list, i) => {
    const index = indexAt(indices, i);
    addResult(packer, stack(list, index), culprit, index);
  });
}

export function runCalls(
  task: CallTask,
  packer: Packer,
  clock: TaskClock,
): Promise<Usage | undefined> {
  const { expecting } = task;
  const owner = ownerOf(task.owner);
  return whilePulsing(task.steps, () => owner.unlessClosed(callAll()));

  async function callAll(): Promise<Usage | undefined> {
    const steps = await loadSteps(task.steps, owner.signal);
    for (let pending; (pending = pendingImport());) await pending;
    // Many such tasks may be queued here, and together they would overrun the memory budget.
    const isMisjudged = expecting !== undefined && expecting.sentAt < owner.surprisedAt;
    // Loading says nothing of the kernels' cost.
    clock.restart();
    if (owner.signal.aborted || isMisjudged) return undefined;
    const fused = chain(steps, true);
    const calls = new Calls(task, owner, fused, packer);
    const goOn = (): Promise<void> | undefined => calls.goOn(clock.startedAt);
    for (let pending; (pending = clock.own(goOn));) await pending;
    if (expecting && packer.bytes > expecting.atMostBytes) owner.surprisedAt = sharedClock();
    return { steps: fused.drain(), stackingMs: calls.stackingMs };
  }
}

/** One task's elements on their way through its kernels, with no promise unless a call gives one. */
class Calls {
  stackingMs = 0;
  readonly #task: CallTask;
  readonly #owner: Owner;
  readonly #chain: Chain;
  readonly #packer: Packer;
  readonly #elements: Packed;
  readonly #stack: Transform | undefined;
  readonly #last: StepDescription;
  #nextCheck = 1;

  constructor(task: CallTask, owner: Owner, fused: Chain, packer: Packer) {
    const { steps, stacking, input } = task;
    this.#task = task;
    this.#owner = owner;
    this.#chain = fused;
    this.#packer = packer;
    this.#elements = unpackPacked(input);
    this.#stack = stacking && collating(stacking.collation, stacking.culprit, allocateOwned);
    this.#last = steps[steps.length - 1];
  }

  /** Gives what to wait for before going on, or undefined once the task is over. */
  goOn(startedAt: number): Promise<void> | undefined {
    if (this.#owner.signal.aborted || this.#tookAll()) return undefined;
    const [elements, packer] = [this.#elements, this.#packer];
    const { indices } = this.#task;
    const { culprit, rules } = this.#last;
    for (let i; (i = packer.count) < elements.length && !this.#hasDoneEnough(startedAt);) {
      const index = indexAt(indices, i);
      // A parcel's rows are one run, from the start of its table.
      const given = Array.isArray(elements) ? elements[i] : valueAt(elements.tables[0].column, i);
      if (this.#stack && this.#tookBatch(given, index)) continue;
      const element = this.#stack ? this.#stacked(given, index) : valueOf(given);
      const result = isRejected(element) ? element : this.#chain.transform(element, index);
      const mustWait =
        typeof result === 'object' &&
        (result instanceof Promise || (rules.yields === 'inner' && nodeOf(result) !== undefined));
      if (mustWait) return this.#addLater(result, element, index);
      addResult(packer, result, culprit, index);
    }
    return undefined;
  }

  /** Says whether a shortcut gave all of the task's results. */
  #tookAll(): boolean {
    const rows = this.#elements;
    if (Array.isArray(rows) || !this.#task.tabulates || this.#packer.count > 0) return false;
    const [table] = rows.tables;
    const results = this.#chain.tryShortcut(rows.length, ({ ofEach }, context) => {
      const column = ofEach?.(table.column, context);
      // As rows, the results can be weighed for the statistics.
      return column && RowList.of(tableOf(column), 0, column.length);
    });
    if (results === undefined) return false;
    this.#packer.addColumn(results.tables[0].column);
    spend(rows);
    return true;
  }

  /** Says whether a shortcut gave the result for this list. */
  #tookBatch(list: unknown, index: number): boolean {
    if (!isRowList(list) || this.#task.stacking!.collation.dtypes !== undefined) return false;
    const [[{ column }], [start]] = [list.tables, list.starts];
    const rows = { column, start, end: start + list.length };
    const result = this.#chain.tryShortcut(1, ({ ofBatch }, context) => ofBatch?.(rows, context));
    if (result === undefined) return false;
    addResult(this.#packer, result, this.#last.culprit, index);
    spend(list);
    return true;
  }

  #stacked(list: unknown, index: number): unknown {
    const start = performance.now();
    const batch = this.#stack!(list, index);
    this.stackingMs += performance.now() - start;
    return batch;
  }

  #hasDoneEnough(startedAt: number): boolean {
    const { count, bytes } = this.#packer;
    if (count > 0 && bytes >= this.#task.byteLimit) return true;
    if (count < this.#nextCheck) return false;
    this.#nextCheck += Math.min(this.#nextCheck, LONGEST_STRIDE);
    return performance.now() - startedAt > OVERRUN_MS;
  }

  async #addLater(pending: unknown, element: unknown, index: number): Promise<void> {
    const { culprit, rules } = this.#last;
    const { signal } = this.#owner;
    const result = await pending;
    // The slab may be another task's by now.
    if (signal.aborted) return;
    const root = rules.yields === 'inner' ? nodeOf(result) : undefined;
    if (root === undefined) return addResult(this.#packer, result, culprit, index);
    const head = await openHead(this.#task, this.#owner, root, element, index);
    if (!signal.aborted) addPortion(this.#packer, head, culprit, index);
  }
}

async function openHead(
  task: CallTask,
  owner: Owner,
  root: Node,
  outer: unknown,
  index: number,
): Promise<Head> {
  const { steps, failuresAreDropped, notes, byteLimit } = task;
  owner.closeInner(index);
  const opening = {
    step: steps[0],
    index,
    failuresAreDropped,
    byteLimit,
    notes: notes?.get(index),
  };
  const inner = new LiveInner(root, opening);
  owner.inners.set(index, inner);
  const portion = await inner.read(task.firstPortion, byteLimit);
  if (portion.isLast) owner.closeInner(index);
  return { outer, owner: task.owner, threadId, op: inner.op, portion };
}

export function runPortion(task: PortionTask, packer: Packer): Promise<void> {
  const owner = ownerOf(task.owner);
  const { step, index, position } = task;
  return whilePulsing([step], () => owner.unlessClosed(readOn()));

  async function readOn(): Promise<void> {
    const [reopening] = unpack(task.input) as (Reopening | undefined)[];
    const inner = reopening === undefined ? owner.inners.get(index) : await reopen(reopening);
    if (inner?.position !== position) return;
    const portion = await inner.read(task.limit, task.byteLimit);
    if (portion.isLast) owner.closeInner(index);
    addPortion(packer, { portion }, step.culprit, index);
  }

  async function reopen({ outer, ...from }: Reopening): Promise<LiveInner> {
    const [call] = await loadSteps([step], owner.signal);
    const result = await call.apply(outer, index);
    owner.signal.throwIfAborted();
    if (isFailure(result)) throw failedInReplay(result);
    const root = nodeOf(result);
    if (root === undefined) {
      const message = 'The function returned a Dataset for this element before, and now an array.';
      throw locate(new MillraceError('ERR_CHECKPOINT_MISMATCH', message), step.culprit, index);
    }
    owner.closeInner(index);
    const inner = new LiveInner(root, { ...task, ...from });
    owner.inners.set(index, inner);
    return inner;
  }
}

/** An element that cannot be sent fails alone, and not with its whole portion. */
function addPortion(
  packer: Packer,
  holder: { portion: Portion },
  culprit: Culprit,
  index: number,
): void {
  try {
    packer.add(holder, 'the portion');
  } catch {
    const elements = holder.portion.elements.map((element) =>
      sendable(element, 'an inner element', culprit, index),
    );
    packer.add({ ...holder, portion: { ...holder.portion, elements } }, 'the portion');
  }
}
