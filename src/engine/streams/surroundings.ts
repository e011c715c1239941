import { Failure } from '../../graph/chunk.ts';
import type { Context } from '../../graph/context.ts';
import { writtenOf } from '../../graph/derive.ts';
import { Journal } from '../../graph/journal.ts';
import { nodesOf } from '../../graph/node.ts';
import type {
  Channel,
  CursorContext,
  Input,
  InputOptions,
  Node,
  Order,
  Origin,
  Share,
  Tolerance,
} from '../../graph/operator.ts';
import type { Packed } from '../../graph/packed.ts';
import type { Key } from '../../random/seeds.ts';
import type { Increment } from '../../stats/tally.ts';
import { culpritOf, locate } from '../blame.ts';
import { CallContext, drawsUnder, type CallSite } from '../call-context.ts';
import { planAside, type CallsPlan, type CursorPlan } from '../planner.ts';
import { openChannel } from '../pool/channel.ts';
import {
  innerScope,
  inputScope,
  nodeKey,
  originOf,
  siteKey,
  type Effect,
  type Needs,
  type Scope,
} from '../scope.ts';
import type { Inputs } from './inputs.ts';
import type { Opener } from './opening.ts';
import { discard } from './stream.ts';

/** The engine as one cursor sees it. */
export class Surroundings implements CursorContext {
  readonly #plan: CursorPlan;
  readonly #scope: Scope;
  readonly #inputs: Inputs;
  readonly #opener: Opener;
  readonly #getPosition: () => number;
  #site: CallSite | undefined;

  constructor(
    plan: CursorPlan,
    scope: Scope,
    inputs: Inputs,
    opener: Opener,
    getPosition: () => number,
  ) {
    this.#plan = plan;
    this.#scope = scope;
    this.#inputs = inputs;
    this.#opener = opener;
    this.#getPosition = getPosition;
  }

  get position(): number {
    return this.#getPosition();
  }

  get epoch(): bigint {
    return this.#scope.epoch;
  }

  get key(): Key {
    return nodeKey(this.#scope, this.#plan.node);
  }

  get signal(): AbortSignal {
    return this.#scope.run.signal;
  }

  get chunkBytes(): number {
    return this.#scope.run.scheduler.chunkBytes;
  }

  get budget(): number {
    return this.#scope.run.scheduler.share;
  }

  get failuresAreDropped(): boolean {
    return this.#plan.failuresAreDropped;
  }

  get mayGiveRows(): boolean {
    return this.#plan.yieldsRows;
  }

  get share(): Share | undefined {
    return this.#plan.node.share;
  }

  get order(): Order | undefined {
    return this.#scope.order;
  }

  get needs(): Needs | undefined {
    return this.#scope.needs;
  }

  get knownIdentity(): string | undefined {
    return this.#inputs.journal.inherited?.identity;
  }

  identify(identity: string): void {
    this.#inputs.journal.identify(identity);
  }

  noteFile(path: string, version: string): void {
    this.#scope.onFile?.(path, version);
  }

  origin(): Origin {
    return originOf(this.#scope, writtenOf(this.#plan.node).inputs[0]);
  }

  commonOrigin(): Origin | undefined {
    const { node } = this.#plan;
    if (!this.#scope.hasPeers || node.share !== undefined) return undefined;
    const draws = nodesOf(node).some(
      ({ operator, params }) => operator.traits?.draws && !operator.isFixed?.(params),
    );
    return draws ? { ...this.origin(), epoch: 0n, round: 0 } : undefined;
  }

  openInput(which = 0, options: InputOptions = {}): Input {
    const { node, inputs } = this.#plan;
    const scope = inputScope(this.#scope, writtenOf(node).inputs[which], options);
    const input = this.#inputs.open(options.repetition?.round ?? which, (journal, mark) =>
      this.#opener.open(inputs[which], { scope, journal, mark }),
    );
    input.isJournaled = node.operator.traits?.goesByPosition !== true;
    input.canLeaveGaps = node.operator.tolerance !== undefined;
    return input;
  }

  openInner(result: unknown, position: number): Input {
    return this.#inputs.open(innerKey(position), (journal, mark) =>
      this.#opener.openInner(this.#plan, result, position, { scope: this.#scope, journal, mark }),
    );
  }

  openAside(root: Node): Input {
    const outer = { ...this.#scope, onFile: undefined };
    const scope = innerScope(outer, this.#plan.node, root, () => 0n, 0);
    const plan = planAside(root, this.mayGiveRows);
    return this.#opener.open(plan, { scope, journal: new Journal(), mark: undefined });
  }

  openChannel(): Channel {
    return openChannel(this.#plan.inputs[0] as CallsPlan, this.#scope);
  }

  callContext(index: number): Context {
    this.#site ??= {
      epoch: this.#scope.round,
      args: undefined,
      state: undefined,
      signal: this.signal,
      drawsFor: drawsUnder(() => siteKey(this.#scope, this.#plan.node)),
    };
    return new CallContext(this.#site, index);
  }

  fail(thrown: unknown, index?: number): Failure {
    return new Failure(locate(thrown, culpritOf(this.#plan.node), index));
  }

  discard(elements: Packed): void {
    discard(this.#scope.run, elements);
  }

  report(failure: Failure, onError: Tolerance['onError']): void {
    const { run, host } = this.#scope;
    if (!failure.isDismissed && host === undefined) run.books.tallyOf(this.#plan.node).dropped++;
    run.reports.add(failure, onError);
  }

  whenConsumed(effect: Effect): void {
    this.#scope.effects.push(effect);
  }

  absorbTallies(root: Node, increments: readonly Increment[]): void {
    const { books } = this.#scope.run;
    nodesOf(root).forEach((node, place) => {
      books.remote.add(writtenOf(node));
      books.tallyOf(node).absorb(increments[place] ?? {});
    });
  }

  perRun<T extends object>(create: () => T): T {
    return this.#scope.run.once(this.#plan.node.params as object, create);
  }
}

/** Key 0 is the outer input's. */
export const innerKey = (position: number): number => position + 1;
