import { performance } from 'node:perf_hooks';
import type { Milestone, ShardFolder } from '../../io/writing/folder.ts';
import { Grouper, type Group } from '../../io/writing/groups.ts';
import type { ShardFile } from '../../io/writing/shard-encoder.ts';
import { FORMATS } from '../../io/written/formats.ts';
import type { DatasetIterator } from '../iterator.ts';
import type { IteratorOptions } from '../pass.ts';
import { encodeInPool, encoderFor, type Recipe } from './encode.ts';

export interface TransferParts {
  readonly iterator: DatasetIterator<unknown>;
  readonly folder: ShardFolder;
  readonly recipe: Recipe;
  readonly shardSize: number;
  readonly job: unknown;
  /** For the encoding. */
  readonly options: IteratorOptions;
  readonly report: () => unknown;
}

interface Stretch extends Group {
  /** Set on the last group of a shard. */
  readonly milestone?: Milestone;
}

const REPORT_MS = 200;

/** How much of the next shard is read while one is committed. A kill loses that, and the shard. */
const OVERLAP = 1 / 4;

/** Moves an iterator's elements into a folder. Reading, encoding and writing go on side by side. */
export class Transfer {
  readonly #parts: TransferParts;
  #nextReportAt = performance.now() + REPORT_MS;
  #onCommit: (() => void) | undefined;
  /** What stopped the reading. It waits until the whole shards before it are committed. */
  #fault: { readonly thrown: unknown } | undefined;

  constructor(parts: TransferParts) {
    this.#parts = parts;
  }

  async run(): Promise<void> {
    const { folder, recipe, job, options } = this.#parts;
    const encoder = encoderFor(recipe);
    let file: ShardFile | undefined;
    for await (const [group, encoded] of encodeInPool(this.#read(), recipe, options)) {
      file ??= await encoder.begin((bytes) => folder.append(bytes));
      await file.add(encoded);
      if (group.milestone === undefined) continue;
      await file.end();
      file = undefined;
      const count = group.first + group.elements.length - folder.elements;
      await folder.commit(count, group.milestone, job);
      await this.#report();
      this.#onCommit?.();
    }
    if (this.#fault !== undefined) throw this.#fault.thrown;
  }

  async *#read(): AsyncGenerator<Stretch, void> {
    const { iterator, folder, recipe, shardSize } = this.#parts;
    const grouper = new Grouper(FORMATS[recipe.format].writing.groupBytes, iterator.position);
    const lead = shardSize + Math.floor(shardSize * OVERLAP);
    const endShard = (): Stretch => ({
      ...grouper.cut(),
      milestone: folder.milestone(iterator.save()),
    });
    try {
      for (let inShard = 0; ;) {
        const room = folder.elements + lead - iterator.position;
        if (room === 0) {
          await new Promise<void>((resolve) => (this.#onCommit = resolve));
          continue;
        }
        const { done, value } = await iterator.chunks(Math.min(room, shardSize - inShard)).next();
        if (done) return inShard > 0 ? yield endShard() : undefined;
        yield* grouper.add(value);
        inShard = (inShard + value.length) % shardSize;
        if (inShard === 0) yield endShard();
        else if (performance.now() > this.#nextReportAt) await this.#report();
      }
    } catch (thrown) {
      this.#fault = { thrown };
    }
  }

  async #report(): Promise<void> {
    this.#nextReportAt = performance.now() + REPORT_MS;
    await this.#parts.report();
  }
}
