import { invalidArgument, show } from '../../errors.ts';
import { checkOptionNames, integer } from '../../graph/params.ts';
import { poolThread } from '../../kernels/beacon.ts';
import { dropIdleSlabs } from '../../tensor/slabs.ts';
import { usableCores } from '../tuning/cpu-quota.ts';
import { Pool } from './pool.ts';
import type { Seat } from './seat.ts';

export interface PoolOptions {
  /** The most threads that the pool has, and the default for iterators. 0 turns the pool off. */
  readonly threads?: number;
}

/** Far above any machine's cores, and below what would exhaust its memory at once. */
const MAX_THREADS = 1024;

let pool: Pool | undefined;
let configuredThreads: number | undefined;

/** The process's pool, started on first use. One that is too small makes way for a larger one. */
export function poolFor(threads: number): Pool {
  const size = configuredThreads || threads;
  if (pool === undefined || pool.isClosed || pool.seats.length < size) {
    pool?.retire();
    pool = new Pool(size);
  }
  return pool;
}

/** How many pool threads an iterator uses. A pipeline inside a pool thread stays on that thread. */
export function resolveThreads(requested: number | undefined): number {
  const threads = requested === undefined ? defaultThreads() : checkThreads(requested);
  return poolThread === undefined ? Math.min(threads, configuredThreads ?? threads) : 0;
}

function defaultThreads(): number {
  const text = process.env.MILLRACE_THREADS?.trim();
  if (!text) return configuredThreads ?? usableCores();
  if (/^\d+$/.test(text)) return checkThreads(Number(text));
  throw invalidArgument(`MILLRACE_THREADS must be a whole number, but is ${show(text)}.`);
}

function checkThreads(threads: number): number {
  if (integer('threads', threads, 0) <= MAX_THREADS) return threads;
  throw invalidArgument(`threads must be at most ${MAX_THREADS}, but got ${threads}.`);
}

/** Sets the size of the pool that all iterators share. Running iterators move to the new pool. */
export function configurePool(options: PoolOptions): void {
  checkOptionNames(options, ['threads']);
  configuredThreads = options.threads === undefined ? undefined : checkThreads(options.threads);
  if (pool?.seats.length === configuredThreads) return;
  pool?.retire();
  pool = undefined;
}

/** Ends the pool's threads now. The next task, of any iterator, starts new ones. */
export async function closePool(): Promise<void> {
  const closing = pool?.close();
  pool = undefined;
  await closing;
  dropIdleSlabs();
}

let spare: Pool | undefined;
let spareIsFree: Promise<unknown> = Promise.resolve();
let borrowers = 0;

/** Lends a thread to one borrower at a time, so that whatever ends it is known to be to blame. */
export async function withSpareThread<T>(use: (seat: Seat) => Promise<T>): Promise<T> {
  borrowers++;
  const turn = spareIsFree.then(() => use((spare ??= new Pool(1)).seats[0]));
  spareIsFree = turn.catch(() => {});
  try {
    return await turn;
  } finally {
    if (--borrowers === 0) {
      const unused = spare;
      spare = undefined;
      await unused?.close();
    }
  }
}
