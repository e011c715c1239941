import { readFileSync } from 'node:fs';
import { Dataset, Tensor, type Cardinality } from '../../src/index.ts';

// oxlint-disable-next-line typescript/no-explicit-any -- each op has its own arguments
type Args = Record<string, any>;
type Pipeline = [op: string, args: Args][];

export interface Case {
  id: string;
  pipeline: Pipeline;
  elements?: unknown[];
  passes?: unknown[][];
  cardinality?: number | 'infinite' | 'unknown';
  error?: string;
}

export const cases: Case[] = readFileSync('test/fixtures/conformance/cases.jsonl', 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

export const cardinalityOf = ({ cardinality }: Case) =>
  (cardinality === 'infinite' ? Infinity : cardinality) as Cardinality;

const mapValues = (object: object, transform: (value: never) => unknown) =>
  Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key, transform(value as never)]),
  );

/** A recorded value as millrace has it. Tuples become records keyed 0, 1 and so on. */
export function decode(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decode);
  if (typeof value !== 'object' || value === null) return value;
  return mapValues((value as Args).tuple ?? (value as Args).record, decode);
}

/** An element in the form that `decode` gives. */
export function plain(element: unknown): unknown {
  if (element instanceof Tensor) return element.toArray();
  if (Array.isArray(element)) return element.map(plain);
  return typeof element === 'object' && element !== null ? mapValues(element, plain) : element;
}

export function build(pipeline: Pipeline, functions: Args): Dataset<unknown> {
  const nested = (inner: Pipeline) => build(inner, functions);
  const source = (op: string, args: Args): Dataset<unknown> => {
    const { datasets, choices, seed, weights, stopOnEmpty } = args;
    const sources: Record<string, () => Dataset<unknown>> = {
      range: () => Dataset.range(args.start, args.stop, args.step),
      fromSlices: () => Dataset.from(decode(args.values) as never),
      fromValue: () => Dataset.of(decode(args.value)),
      counter: () => Dataset.counter(args.start, args.step),
      random: () => Dataset.random({ seed }),
      zip: () => Dataset.zip(mapValues(datasets, nested) as never),
      sampleFrom: () =>
        Dataset.sampleFrom(datasets.map(nested), {
          weights: weights ?? undefined,
          seed,
          stopOnEmpty,
        }),
      chooseFrom: () =>
        Dataset.chooseFrom(datasets.map(nested), nested(choices) as never, { stopOnEmpty }),
    };
    return sources[op]();
  };
  const transform = (input: Dataset<unknown>, [op, args]: Pipeline[number]): Dataset<unknown> => {
    const { fn, key, size, count, bufferSize, rate, ...options } = args;
    const padValue = decode(args.padValue ?? undefined) as never;
    const transforms: Record<string, () => Dataset<unknown>> = {
      map: () => input.map(functions[fn]),
      filter: () => input.filter(functions[fn]),
      flatMap: () => input.flatMap(functions[fn]),
      takeWhile: () => input.takeWhile(functions[fn]),
      interleave: () => input.interleave(functions[fn], options),
      take: () => input.take(count),
      skip: () => input.skip(count),
      repeat: () => input.repeat(count ?? undefined),
      shuffle: () => input.shuffle(bufferSize, options),
      concat: () => input.concat(nested(args.dataset)),
      // TensorFlow's pairs, from millrace's named fields.
      enumerate: () =>
        input.enumerate(args.start).map(({ index, value }) => ({ 0: index, 1: value })),
      shard: () => input.shard(count, args.index),
      sample: () => input.sample(rate, options),
      batch: () => input.batch(size, options),
      rebatch: () => input.rebatch(size, options),
      paddedBatch: () => input.paddedBatch(size, { ...options, padValue }),
      unbatch: () => input.unbatch(),
      window: () => input.window(size, options),
      scan: () =>
        input.scan(args.initial, (total: number, x) => [
          total + (x as number),
          total + (x as number),
        ]),
      unique: () => input.unique(),
      groupByWindow: () => input.groupByWindow(functions[key], size),
      bucketByLength: () => input.bucketByLength({ ...options, padValue } as never),
      cache: () => input.cache(),
      prefetch: () => input.prefetch(size),
      ignoreErrors: () => input.ignoreErrors(),
    };
    return transforms[op]();
  };
  const [[op, args], ...rest] = pipeline;
  return rest.reduce(transform, source(op, args));
}
