import type { Context } from '../graph/context.ts';
import { highWord, lowWord } from '../random/philox.ts';
import { elementDraws, type Key } from '../random/seeds.ts';

/** What all the calls of one node in one epoch have in common. */
export interface CallSite {
  readonly epoch: number;
  readonly args: unknown;
  readonly state: unknown;
  readonly signal: AbortSignal;
  readonly drawsFor: (index: number) => () => number;
}

/** The key is asked for only if a function draws, since most never do. */
export function drawsUnder(getKey: () => Key): CallSite['drawsFor'] {
  let words: readonly [number, number] | undefined;
  return (index) => {
    words ??= [lowWord(getKey()), highWord(getKey())];
    return elementDraws(words[0], words[1], index);
  };
}

/** One is made for every call, so all that costs anything is made on demand. */
export class CallContext implements Context {
  readonly index: number;
  readonly epoch: number;
  readonly args: unknown;
  readonly state: unknown;
  readonly #site: CallSite;
  readonly #timeout: AbortController | undefined;
  #random: (() => number) | undefined;

  constructor(site: CallSite, index: number, timeout?: AbortController) {
    this.index = index;
    this.epoch = site.epoch;
    this.args = site.args;
    this.state = site.state;
    this.#site = site;
    this.#timeout = timeout;
  }

  get signal(): AbortSignal {
    return (this.#timeout ?? this.#site).signal;
  }

  get random(): () => number {
    return (this.#random ??= this.#site.drawsFor(this.index));
  }
}
