import type { Report } from './job.ts';
import { peersOf, type Peer } from './python.ts';
import { runRounds, type Contender, type Result } from './rounds.ts';
import type { Settings } from './settings.ts';
import { formatNumber } from './table.ts';

/** A way to run a Python peer. */
interface Variant {
  readonly name: string;
  readonly peer: Peer;
  readonly job: object;
}

export function tfDataVariants(peers: readonly Peer[], variants: readonly string[]): Variant[] {
  return peersOf(peers, 'tf.data').flatMap((peer) =>
    variants.flatMap((variant) =>
      [false, true].map((autotune) => ({
        name: `tf.data \`${variant}\`, ${autotune ? 'AUTOTUNE' : 'fixed parallelism'}`,
        peer,
        job: { variant, autotune },
      })),
    ),
  );
}

export function torchVariants(peers: readonly Peer[], variants: readonly string[]): Variant[] {
  return peersOf(peers, 'PyTorch').flatMap((peer) =>
    variants.map((variant) => ({ name: `PyTorch \`${variant}\``, peer, job: { variant } })),
  );
}

export const byRate = (first: Result, second: Result): number =>
  (second.medians.rate ?? 0) - (first.medians.rate ?? 0);

/** NaN if none of them ran. */
export function bestRate(results: readonly Result[]): number {
  return results.toSorted(byRate).at(0)?.medians.rate ?? NaN;
}

/** Gives every variant of a peer one short run, so that only the best need take part in the rounds. */
export class Heats {
  readonly #settings: Settings;
  readonly #job: object;
  readonly #check: (report: Report) => Report;
  readonly #results: Result[] = [];

  constructor(settings: Settings, job: object, check: (report: Report) => Report) {
    this.#settings = settings;
    this.#job = job;
    this.#check = check;
  }

  async finalists(variants: readonly Variant[], count: number): Promise<Contender[]> {
    const { seconds } = this.#settings;
    const entrants = variants.map((variant) => this.#contender(variant, (2 * seconds) / 3));
    const results = await runRounds(entrants, { ...this.#settings, rounds: 1 });
    const ranking = results.filter(({ runs }) => runs.length > 0).toSorted(byRate);
    this.#results.push(...ranking);
    return variants
      .filter(({ name }) => ranking.slice(0, count).some((result) => result.name === name))
      .map((variant) => this.#contender(variant, seconds));
  }

  /** A sentence to add to a note, or nothing if there were no heats. */
  describe(unit: string): string {
    const rates = this.#results.map(({ name, medians }) => `${name} ${formatNumber(medians.rate)}`);
    return rates.length === 0 ? '' : ` ${unit} in the heats: ${rates.join('; ')}.`;
  }

  #contender({ name, peer, job }: Variant, seconds: number): Contender {
    return {
      name,
      run: async () => this.#check(await peer.run({ ...this.#job, ...job, seconds })),
    };
  }
}
