import type { Context } from '../graph/context.ts';
import { highWord, lowWord } from '../random/philox.ts';
import { elementDraws, type Key } from '../random/seeds.ts';
import { EXAMPLES, type ExampleCounts } from '../stats/examples.ts';

/** What all the calls of one node in one epoch have in common. */
export interface CallSite {
  readonly epoch: number;
  readonly args: unknown;
  readonly state: unknown;
  readonly signal: AbortSignal;
  readonly drawsFor: (index: number) => () => number;
  readonly countExamples?: () => ExampleCounts;
}

/** The key is asked for only if a function draws, since most never do. */
export function drawsUnder(getKey: () => Key): CallSite['drawsFor'] {
  let words: readonly [number, number] | undefined;
  return (index) => {
    if (words === undefined) {
      const key = getKey();
      words = [lowWord(key), highWord(key)];
    }
    return elementDraws(words[0], words[1], index);
  };
}

/** One is made for every call, so it holds as little as it can. */
export class CallContext implements Context {
  readonly index: number;
  readonly #site: CallSite;
  #random: (() => number) | undefined;

  constructor(site: CallSite, index: number) {
    this.index = index;
    this.#site = site;
  }

  get epoch(): number {
    return this.#site.epoch;
  }

  get args(): unknown {
    return this.#site.args;
  }

  get state(): unknown {
    return this.#site.state;
  }

  get signal(): AbortSignal {
    return this.#site.signal;
  }

  get [EXAMPLES](): ExampleCounts | undefined {
    return this.#site.countExamples?.();
  }

  get random(): () => number {
    return (this.#random ??= this.#site.drawsFor(this.index));
  }
}
