import { whenReady } from '../awaitable.ts';
import type { MillraceError } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import { isFailure, type Failure } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node, type Tolerance } from '../graph/operator.ts';
import { integerOrInfinity, type NodeOptions } from '../graph/params.ts';
import { Picks } from '../graph/picks.ts';
import { tolerates } from '../graph/tolerance.ts';
import { gather } from './support/gather.ts';
import { Survivors } from './support/survivors.ts';

export interface IgnoreErrorsOptions extends NodeOptions {
  /** How many failures to drop in one pass. The next one goes on to the consumer. */
  readonly limit?: number;
  /** Hears of each dropped failure once, in order. The iterator waits for a promise from it. */
  readonly onError?: (error: MillraceError) => unknown;
}

const operator = defineOperator<Tolerance>({
  op: 'ignoreErrors',
  traits: { keepsElements: true, isBlind: true, allowsDisorder: true, isSeparable: true },
  identity: () => null,
  tolerance: (tolerance) => tolerance,
  open(context, tolerance) {
    const input = context.openInput();

    /** Reports a failure, unless it is one too many. A gap has been reported already. */
    function absolve(failure: Failure, dropped: number): boolean {
      if (failure.isGap) return true;
      if (!tolerates(tolerance, dropped, failure)) return false;
      context.report(failure, tolerance.onError);
      return true;
    }

    const { pull } = gather(input, {
      add: (element, out) => void out.push(element),
      addFailure(failure, out, position) {
        if (absolve(failure, position - context.position - out.length)) {
          if (!input.wasSound(position)) return;
          failure.isGap = true;
        }
        out.push(failure);
      },
    });
    return {
      pull,
      skip(count, picks) {
        if (picks === undefined) return 0;
        const dropped = input.knownFailures().filter(({ isDismissed }) => isDismissed);
        const survivors = new Survivors(input.position, dropped);
        const own = new Picks(picks.within(count).map((offset) => survivors.offsetOf(offset)));
        return whenReady(input.skip(survivors.offsetOf(count - 1) + 1, own), (read) => {
          for (const failure of own.found.filter(isFailure)) {
            failure.isGap = absolve(failure, dropped.length);
          }
          const passedOver = dropped.filter(({ position }) => position < input.position);
          return picks.pass(read - passedOver.length, own.found);
        });
      },
    };
  },
});

/** Drops the elements that failed. */
export function ignoreErrors(input: Node, options: IgnoreErrorsOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    known: ['limit', 'onError'],
    params: () => ({
      limit: integerOrInfinity('limit', options.limit ?? Infinity, 0),
      onError:
        options.onError === undefined ? undefined : checkFunction(options.onError, 'onError'),
    }),
  });
}
