/** The second argument of every function that an operator calls. */
export interface Context<Args = unknown, State = unknown> {
  /** The element's position in this operator's input. */
  readonly index: number;
  /** The innermost `repeat`'s round, or else the pass over the dataset. */
  readonly epoch: number;
  /** What `kernel.with(args)` or `inline(fn, args)` bound. */
  readonly args: Args;
  /** What the kernel's `setup` returned on this thread. */
  readonly state: State;
  /** Aborts when the result is no longer wanted: the iterator closed, or the call timed out. */
  readonly signal: AbortSignal;
  /** The next number in [0, 1) of a stream that is fixed by seed, node, epoch and index. */
  readonly random: () => number;
}
