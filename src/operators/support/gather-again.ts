import type { Backlog } from '../../graph/backlog.ts';
import { failedInReplay, isNewFailure, type Chunk, type Failure } from '../../graph/chunk.ts';
import type { Input } from '../../graph/operator.ts';
import { gather, type Gatherer, type Gathering } from './gather.ts';

interface Regatherer extends Omit<Gatherer, 'add' | 'addFailure'> {
  add(element: unknown, out: Chunk, position: number, fail: (failure: Failure) => void): void;
}

/**
 * `gather` for an operator that resumes by reading again what it held. The failures among those
 * elements went ahead the first time, so `seen` says how far the input had been read.
 */
export function gatherAgain(
  input: Input,
  backlog: Backlog,
  seenBefore = 0,
  gatherer: Regatherer,
): Gathering & { readonly seen: () => number } {
  const addFailure = (failure: Failure, out: Chunk, position: number): void => {
    if (position >= seenBefore) out.push(failure);
    else if (isNewFailure(failure)) throw failedInReplay(failure);
  };
  const source = {
    pull: (limit: number) => backlog.pull(limit),
    get position() {
      return input.position;
    },
  };
  return {
    ...gather(source, {
      ...gatherer,
      add: (element, out, position) =>
        gatherer.add(element, out, position, (failure) => addFailure(failure, out, position)),
      addFailure,
    }),
    seen: () => Math.max(seenBefore, input.position),
  };
}
