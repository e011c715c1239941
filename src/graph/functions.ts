import type { Awaitable } from '../awaitable.ts';
import type { Context } from './context.ts';

export type ElementFunction = (element: unknown, context: Context) => unknown;

export interface ModuleOrigin {
  readonly moduleUrl: string;
  /** How many kernels its module had made before it, which is the same on every thread. */
  readonly ordinal: number;
}

/** What all the `with` variants of one kernel share. */
export interface KernelDefinition {
  /** How another thread gets the function: from a module's exports, or from its source text. */
  readonly origin: ModuleOrigin | { readonly source: string };
  /** The source text of the function and of its `setup`. */
  readonly text: string;
  /** Gives the function and its `setup` state on this thread. */
  prepare(args: unknown): Awaitable<Prepared>;
}

export interface Prepared {
  readonly call: ElementFunction;
  readonly state: unknown;
}

export interface BoundKernel {
  readonly definition: KernelDefinition;
  readonly args: unknown;
}

export const KERNEL = Symbol.for('millrace.kernel');

/** The kernel behind a function, or undefined for a closure. */
export function kernelOf(value: unknown): BoundKernel | undefined {
  return typeof value === 'function' ? (value as { [KERNEL]?: BoundKernel })[KERNEL] : undefined;
}
