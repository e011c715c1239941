import { until, whenReady } from '../../awaitable.ts';
import { END, hasFailure, isFailure, type Chunk, type Failure } from '../../graph/chunk.ts';
import type { Cursor, Input } from '../../graph/operator.ts';

/** An operator that looks at each input element in turn, and makes any number of outputs from it. */
export interface Gatherer {
  /** How many elements to read for `limit` outputs. Defaults to `limit`. */
  want?(limit: number): number;
  add(element: unknown, out: Chunk, position: number): void;
  /** Does what `add` would for each element of a chunk that has no failure, only faster. */
  addAll?(chunk: Chunk, out: Chunk): void;
  /** Defaults to passing the failure on, ahead of whatever is being gathered. */
  addFailure?(failure: Failure, out: Chunk, position: number): void;
  /** Called at the end of the input, again and again until it adds nothing. */
  finish?(out: Chunk): void;
}

export type Gathering = Required<Pick<Cursor, 'pull' | 'hasReady' | 'isSettled'>>;

/** Drives a `Gatherer`. It is settled whenever every output so far has been handed on. */
export function gather(input: Pick<Input, 'pull' | 'position'>, gatherer: Gatherer): Gathering {
  let out: Chunk = [];
  let handed = 0;

  function absorb(chunk: Chunk): Chunk | undefined {
    if (chunk.length === 0) {
      gatherer.finish?.(out);
      return out.length === 0 ? END : undefined;
    }
    if (gatherer.addAll && !hasFailure(chunk)) {
      gatherer.addAll(chunk, out);
      return undefined;
    }
    const start = input.position - chunk.length;
    for (let i = 0; i < chunk.length; i++) {
      const element = chunk[i];
      if (!isFailure(element)) gatherer.add(element, out, start + i);
      else if (gatherer.addFailure) gatherer.addFailure(element, out, start + i);
      else out.push(element);
    }
    return undefined;
  }

  function handOn(limit: number): Chunk {
    const chunk = handed === 0 && out.length <= limit ? out : out.slice(handed, handed + limit);
    handed += chunk.length;
    if (handed === out.length) {
      out = [];
      handed = 0;
    }
    return chunk;
  }

  return {
    pull: (limit) =>
      until(() =>
        out.length > 0
          ? handOn(limit)
          : whenReady(input.pull(gatherer.want?.(limit) ?? limit), absorb),
      ),
    hasReady: () => out.length > 0,
    isSettled: () => out.length === 0,
  };
}
