import { whenReady } from '../../awaitable.ts';
import { isFailure, type Failure } from '../../graph/chunk.ts';
import type { CursorContext, Input } from '../../graph/operator.ts';
import type { Packed } from '../../graph/packed.ts';
import type { Source } from './gather.ts';

interface Members {
  readonly input: Input;
  /** What to pull from. */
  readonly source: Source<Packed>;
}

/**
 * Opens the input of a cursor that makes batches of `size`. The members of other hosts' batches can
 * be left out only while none fails, since a failure moves those after it. So if any are left out,
 * a failure ends the pass, whichever host's batch it is in.
 */
export function openMembers(context: CursorContext, size: number): Members {
  if (context.needs === undefined || context.failuresAreDropped) {
    const input = context.openInput();
    const source = {
      get position() {
        return input.position;
      },
      get isSound() {
        return input.isSound;
      },
      pull: (limit: number) => input.pullPacked(limit),
    };
    return { input, source };
  }
  const serves = (position: number): number => firstBatch + Math.floor((position - start) / size);
  const input = context.openInput(0, { serves });
  const [firstBatch, start]: number[] = [context.position, input.position];
  let failure: Failure | undefined;
  let unused = 0;
  const source: Members['source'] = {
    get position() {
      return input.position - unused;
    },
    pull(limit) {
      if (failure !== undefined) throw failure.error;
      return whenReady(input.pull(limit), (chunk) => {
        const at = chunk.findIndex(isFailure);
        if (at === -1) return chunk;
        failure = chunk[at] as Failure;
        unused = chunk.length - at;
        return at > 0 ? chunk.slice(0, at) : source.pull(limit);
      });
    },
  };
  return { input, source };
}
