import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { isFailure, type Chunk } from '../../graph/chunk.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import type { Effect, Needs } from '../scope.ts';
import type { Job } from './job-queue.ts';
import { Stage, type StageParts } from './stage.ts';

/** A stage that works only on the elements that this host needs, and gives undefined for the others. */
export class PartialStage extends Stage {
  readonly #needs: Needs;
  /** Results that are waiting for their place, the next one last, and their positions. */
  #results: Chunk = [];
  #positions: number[] = [];
  readonly #inputEffects: Effect[];

  constructor(parts: StageParts, needs: Needs) {
    super(parts);
    this.#needs = needs;
    this.#inputEffects = parts.inputEffects;
  }

  protected override read(limit: number): Awaitable<Chunk> {
    return until(() => {
      if (this.#results.length > 0) return this.#spread(limit);
      return whenReady(super.read(limit), (results) => {
        this.#results = expand(results).toReversed();
        if (results.length > 0) return undefined;
        return new Array<unknown>(Math.min(limit, this.input.position - this.given)).fill(
          undefined,
        );
      });
    });
  }

  protected override canReadNow(): boolean {
    return this.#results.length > 0 || super.canReadNow();
  }

  protected override dispose(): void {
    this.run.leases.release(this.#results);
    super.dispose();
  }

  protected override onHanded({ indices, handed }: Job, count: number): void {
    this.#positions = indices.slice(handed - count, handed).reverse();
    this.backlog.forgetBefore(this.given);
  }

  protected override admit(packed: Packed, indices: readonly number[], effects: Effect[]): void {
    const chunk = expand(packed);
    const isNeeded = chunk.map((element, i) => this.#needs(indices[i]) || isFailure(element));
    const needed = <T>(items: readonly T[]): T[] => items.filter((_, i) => isNeeded[i]);
    this.run.leases.release(chunk.filter((_, i) => !isNeeded[i]));
    if (isNeeded.includes(true)) super.admit(needed(chunk), needed(indices), effects);
    else this.#inputEffects.push(...effects);
  }

  #spread(limit: number): Chunk {
    const chunk: Chunk = [];
    while (chunk.length < limit && this.#results.length > 0) {
      const isDue = this.#positions.at(-1) === this.given + chunk.length;
      if (isDue) this.#positions.pop();
      chunk.push(isDue ? this.#results.pop() : undefined);
    }
    return chunk;
  }
}
