import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { END, hasFailure, isFailure, type Chunk, type Failure } from '../../graph/chunk.ts';
import type { Cursor } from '../../graph/operator.ts';
import { expand, type Packed } from '../../graph/packed.ts';

/** An operator that looks at each input element in turn, and makes any number of outputs from it. */
export interface Gatherer<Pulled extends Packed = Chunk> {
  /** How many elements to read for `limit` outputs. Defaults to `limit`. */
  want?(limit: number): number;
  add(element: unknown, out: Chunk, position: number): void;
  /** Gives what `add` would make of a chunk that has no failure, only faster. */
  addAll?(chunk: Pulled): Chunk;
  /** Defaults to passing the failure on, ahead of whatever is being gathered. */
  addFailure?(failure: Failure, out: Chunk, position: number): void;
  /** Called at the end of the input, again and again until it adds nothing. */
  finish?(out: Chunk): void;
}

export interface Source<Pulled extends Packed> {
  readonly position: number;
  readonly isSound?: boolean;
  pull(limit: number): Awaitable<Pulled>;
}

export interface Gathering extends Required<Pick<Cursor, 'hasReady' | 'isSettled'>> {
  readonly pull: (limit: number) => Awaitable<Chunk>;
}

/** Drives a `Gatherer`. It is settled whenever every output so far has been handed on. */
export function gather<Pulled extends Packed>(
  input: Source<Pulled>,
  gatherer: Gatherer<Pulled>,
): Gathering {
  let out: Chunk = [];
  let handed = 0;

  function absorb(pulled: Pulled): Chunk | undefined {
    if (pulled.length === 0) {
      gatherer.finish?.(out);
      return out.length === 0 ? END : undefined;
    }
    if (gatherer.addAll && (input.isSound || !hasFailure(pulled))) {
      out = gatherer.addAll(pulled);
      return undefined;
    }
    const chunk = expand(pulled);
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
