import type { NodeStats } from './types.ts';

/** What is known of the bottleneck. */
export interface Suspect {
  readonly node: NodeStats;
  readonly kind: 'closure' | 'kernel' | 'reader' | 'other';
  /** A good part of its time goes in waiting for something outside the process. */
  readonly waits: boolean;
  /** A good part goes in computing. */
  readonly computes: boolean;
  /** Most of its time is spent on the calling thread. */
  readonly isLocal: boolean;
  /** Its concurrency is not 'auto'. */
  readonly isLimited: boolean;
  readonly cycleLength: number | undefined;
  /** The ops between it and the consumer. */
  readonly downstream: readonly string[];
  /** The slowest step in the datasets that it opens, or among those that it runs remotely. */
  readonly within: string | undefined;
}

export interface Situation {
  readonly threads: number;
  readonly cores: number;
  readonly poolIsFull: boolean;
  readonly isBudgetFull: boolean;
  readonly epoch: number;
  /** The consumer and the pipeline each take a good part of the time, and nothing overlaps them. */
  readonly takeTurns: boolean;
  /** The node with the next longest delay. */
  readonly runnerUp: NodeStats | undefined;
}

type Rule = (suspect: Suspect, situation: Situation) => string | false;

/** The most promising first. */
const RULES: readonly Rule[] = [
  ({ node, within }) =>
    node.op === 'distribute' &&
    `${node.name} waits for its workers. Start more of them` +
      (within === undefined ? '.' : `, or speed up ${within}, where they spend the most time.`),

  ({ node, within }) =>
    node.op !== 'distribute' &&
    within !== undefined &&
    `Most of the time of ${node.name} goes to ${within}, in the datasets that it opens.`,

  ({ node, kind, computes }) =>
    kind === 'closure' &&
    computes &&
    `${node.name} is a closure, so it computes on the calling thread alone. ` +
      'Make it a kernel() or an inline(), and it runs on every core.',

  ({ node, kind, waits, isLimited }, { poolIsFull, threads }) =>
    (kind === 'closure' ? waits : kind === 'kernel' && threads > 0) &&
    (kind === 'closure' || !poolIsFull || node.concurrency! < threads) &&
    isLimited &&
    node.op !== 'interleave' &&
    `${node.name} is held back by its concurrency of ${node.concurrency}. ` +
      "Raise it, or pass { concurrency: 'auto' }.",

  ({ node, kind, waits, isLocal, cycleLength }, { poolIsFull, threads }) =>
    cycleLength !== undefined &&
    !poolIsFull &&
    (kind === 'closure' ? waits : !isLocal && (waits || cycleLength < threads)) &&
    `${node.name} has a cycleLength of ${cycleLength}, and threads are idle. Add ` +
      (kind === 'reader'
        ? 'files to the cycle by raising it: a compressed file is read by one thread at a time.'
        : 'datasets to the cycle by raising it, and end each in prefetch().') +
      ' That changes the order of the elements.',

  ({ node, kind, computes, isLimited, cycleLength }, { isBudgetFull }) =>
    (kind === 'closure' || kind === 'kernel') &&
    !computes &&
    !isLimited &&
    !isBudgetFull &&
    cycleLength === undefined &&
    `${node.name} waits, with up to ${node.concurrency} calls in flight. ` +
      'What it waits for is the limit, so ask that for less, or for more at a time.',

  ({ node, kind }, { threads, cores, poolIsFull }) =>
    (kind === 'kernel' || kind === 'reader') &&
    threads < cores &&
    (poolIsFull || threads === 0) &&
    `${node.name} has ${threads} pool threads on ${cores} cores. Raise threads, or leave it out.`,

  ({ node, isLocal }, { isBudgetFull, poolIsFull }) =>
    isBudgetFull &&
    !poolIsFull &&
    !isLocal &&
    `${node.name} has no room for more of its large elements. Raise memoryBudget.`,

  ({ node, kind, isLocal }, { threads }) =>
    (kind === 'kernel' || kind === 'reader') &&
    isLocal &&
    threads > 0 &&
    `Moving the elements of ${node.name} between threads costs more than making them. ` +
      (kind === 'reader'
        ? 'Read fewer fields, or put batch() straight after it.'
        : 'Give it batches, or make it a closure.'),

  ({ node, kind, downstream }, { epoch }) =>
    kind !== 'other' &&
    (epoch > 0 || downstream.includes('repeat')) &&
    !downstream.includes('cache') &&
    `${node.name} runs again in every epoch. If it gives the same each time, add cache() after it, ` +
      'with a folder if its elements do not fit in memory.',

  ({ node, isLocal }, { poolIsFull, threads, cores }) =>
    poolIsFull &&
    !isLocal &&
    threads >= cores &&
    `The pool keeps every core busy, most of all with ${node.name}. Make that cheaper, ` +
      'filter before it, or spread it over more machines with distribute().',

  ({ node, kind, computes }) =>
    kind === 'other' &&
    node.op !== 'distribute' &&
    node.op !== 'listFiles' &&
    (!computes
      ? `${node.name} waits for one element at a time. ` +
        "Move what is slow in it to a map() with { concurrency: 'auto' }."
      : node.runsOn === 'calling thread' &&
        `${node.name} works on the calling thread. Move what is slow in it to a kernel, ` +
          'or give it fewer or smaller elements.'),

  ({ node }) =>
    node.op === 'listFiles' &&
    `${node.name} lists its files once, before the first element. A narrower pattern is quicker.`,

  ({ waits }, { takeTurns }) =>
    takeTurns &&
    waits &&
    'The pipeline and its consumer take turns. End the pipeline in prefetch(), and they overlap.',
];

/** A runner-up with this part of the bottleneck's delay soon takes its place. */
const CLOSE_BEHIND = 0.5;

export function adviceFor(suspect: Suspect, situation: Situation): string[] {
  const [{ node, kind }, { runnerUp, threads }] = [suspect, situation];
  if ((kind === 'kernel' || kind === 'reader') && threads > 0 && node.runsOn === 'calling thread') {
    return [
      `No task of ${node.name} has ended yet. Its threads, its setup or its first call take long.`,
    ];
  }
  const advice = RULES.flatMap((rule) => rule(suspect, situation) || []);
  if (advice.length === 0) advice.push(`Make ${node.name} cheaper, or filter before it.`);
  if (runnerUp !== undefined && runnerUp.delayMs > node.delayMs * CLOSE_BEHIND) {
    advice.push(`${runnerUp.name} is close behind, so expect little from ${node.name} alone.`);
  }
  return advice;
}
