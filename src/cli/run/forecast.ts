import { setTimeout as sleep } from 'node:timers/promises';
import type { Dataset } from '../../dataset.ts';
import { checkSharding } from '../../engine/sharding/options.ts';
import { asDataset, nodeOf, nodesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { take } from '../../operators/take.ts';
import type { NodeStats, Stats } from '../../stats/types.ts';
import type { PassOptions } from '../flags.ts';

export interface Total {
  readonly count: number;
  readonly isExact: boolean;
}

/** A short run needs no forecast, and a long one should not pay much for it. */
const SURVEY_DELAY_MS = 1000;
const SURVEY_MS = 10_000;
/** Each sample of a reader's files is this many times the last. */
const SAMPLE_GROWTH = 4;
/** Until an operator has had this many elements, what it holds back would skew its yield. */
const LEAST_INPUT = 10_000;

const isFileList = (node: Node | undefined): boolean => node?.operator.traits?.listsFiles === true;

/** Works out how many elements a run will have. It calls none of the user's functions. */
export class Forecast implements Disposable {
  readonly #dataset: Dataset<unknown>;
  readonly #nodes: readonly Node[];
  readonly #options: PassOptions;
  readonly #given: number | undefined;
  /** The lengths of file lists and readers, which only reading can tell. */
  readonly #surveyed = new Map<Node, Total>();
  readonly #ended = new AbortController();

  constructor(dataset: Dataset<unknown>, options: PassOptions, given: number | undefined) {
    this.#dataset = dataset;
    this.#nodes = nodesOf(nodeOf(dataset)!);
    this.#options = options;
    this.#given = given;
  }

  /** Counts files and records beside the run. What goes wrong here, the run itself will report. */
  async survey(delayMs = SURVEY_DELAY_MS): Promise<void> {
    if (this.#given !== undefined || this.#dataset.cardinality !== 'unknown') return;
    const timer = setTimeout(() => this.#ended.abort(), delayMs + SURVEY_MS).unref();
    try {
      await sleep(delayMs, undefined, { signal: this.#ended.signal });
      for (const list of this.#nodes.filter(isFileList)) {
        this.#surveyed.set(list, { count: await this.#count(list), isExact: true });
      }
      const readers = this.#nodes.filter(
        ({ operator, inputs }) => operator.traits?.takesFiles && isFileList(inputs[0]),
      );
      await Promise.allSettled(readers.map((reader) => this.#sample(reader)));
    } catch {
      this.#ended.abort();
    } finally {
      clearTimeout(timer);
    }
  }

  /** This host's elements. Undefined if they have no end, or if nothing tells yet. */
  total(stats: Stats): Total | undefined {
    if (this.#given !== undefined) return { count: this.#given, isExact: true };
    const totals = new Map<Node, Total | undefined>();
    for (const [place, node] of this.#nodes.entries()) {
      const inputs = node.inputs.map((input) => totals.get(input));
      const share = (): number | undefined => yieldOf(stats.nodes[place], stats);
      totals.set(node, this.#surveyed.get(node) ?? totalOf(node, inputs, share));
    }
    const whole = totals.get(this.#nodes.at(-1)!);
    if (whole === undefined || whole.count === Infinity) return undefined;
    const { count: hosts = 1, policy } = checkSharding(this.#options.shard) ?? {};
    if (hosts === 1 || policy === 'off') return whole;
    return { count: Math.ceil(whole.count / hosts), isExact: false };
  }

  [Symbol.dispose](): void {
    this.#ended.abort();
  }

  /** Counts the records in more and more of the first files, and takes the others to be like them. */
  async #sample(reader: Node): Promise<void> {
    const [list] = reader.inputs;
    const files = this.#surveyed.get(list)!.count;
    for (let sampled = 0; sampled < files;) {
      sampled = Math.min(files, SAMPLE_GROWTH * sampled || 1);
      const records = await this.#count({ ...reader, inputs: [take(list, sampled, {})] });
      const count = Math.round((records * files) / sampled);
      this.#surveyed.set(reader, { count, isExact: sampled === files });
    }
  }

  /** With the dataset's own copy of this package, whose pool is the one that runs. */
  #count(node: Node): Promise<number> {
    const options = { threads: this.#options.threads, signal: this.#ended.signal };
    return this.#dataset.count.call(asDataset(node), options);
  }
}

/** By the operator's own arithmetic if it has any, and otherwise by what it has yielded so far. */
function totalOf(
  { operator, params, cardinality }: Node,
  inputs: readonly (Total | undefined)[],
  observedYield: () => number | undefined,
): Total | undefined {
  if (cardinality !== 'unknown') return { count: cardinality, isExact: true };
  const count = operator.cardinality?.(params, ...inputs.map((each) => each?.count ?? 'unknown'));
  if (typeof count === 'number') return { count, isExact: inputs.every((each) => each?.isExact) };
  const [input] = inputs;
  if (inputs.length !== 1 || input === undefined) return undefined;
  const share = observedYield();
  return share ? { count: Math.round(input.count * share), isExact: false } : undefined;
}

/** The elements that a node with one input gives for each that it takes. */
function yieldOf(
  { elements, droppedElements, inputs }: NodeStats,
  stats: Stats,
): number | undefined {
  if (droppedElements !== undefined) return elements / (elements + droppedElements);
  const taken = stats.nodes[inputs[0]].elements;
  return taken >= LEAST_INPUT ? elements / taken : undefined;
}
