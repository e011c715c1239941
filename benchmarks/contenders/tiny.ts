import { Dataset } from 'millrace';
import { readJob, sendReport } from '../harness/job.ts';
import { measureThroughput } from '../harness/throughput.ts';

export interface Job {
  readonly workload: 'batched' | 'each';
  readonly variant: 'millrace' | 'generators' | 'loop';
  readonly size: number;
  readonly seconds: number;
}

const BATCH_SIZE = 256;
const { workload, variant, size, seconds } = readJob<Job>();
const square = (value: number): number => value * value;
const isEven = (value: number): boolean => value % 2 === 0;

type Numbers = AsyncIterable<number>;

async function* range(stop: number): Numbers {
  for (let value = 0; value < stop; value++) yield value;
}

async function* map(input: Numbers, transform: (value: number) => number): Numbers {
  for await (const value of input) yield transform(value);
}

async function* filter(input: Numbers, accepts: (value: number) => boolean): Numbers {
  for await (const value of input) if (accepts(value)) yield value;
}

async function* batch(input: Numbers, length: number): AsyncIterable<{ data: Float64Array }> {
  let data = new Float64Array(length);
  let filled = 0;
  for await (const value of input) {
    data[filled++] = value;
    if (filled < length) continue;
    yield { data };
    data = new Float64Array(length);
    filled = 0;
  }
  if (filled > 0) yield { data: data.subarray(0, filled) };
}

/** The two functions and the sum, with no pipeline and no batches. */
function sumInLoop(): number {
  let sum = 0;
  for (let value = 0; value < size; value++) if (isEven(square(value))) sum += square(value);
  return sum;
}

async function sumBatched(): Promise<number> {
  if (variant === 'loop') return sumInLoop();
  const batches =
    variant === 'millrace'
      ? Dataset.range(size).map(square).filter(isEven).batch(BATCH_SIZE)
      : batch(filter(map(range(size), square), isEven), BATCH_SIZE);
  let sum = 0;
  for await (const { data } of batches) {
    for (let index = 0; index < data.length; index++) sum += Number(data[index]);
  }
  return sum;
}

async function sumEach(): Promise<number> {
  const squares =
    variant === 'millrace' ? Dataset.range(size).map(square) : map(range(size), square);
  let sum = 0;
  for await (const value of squares) sum += value;
  return sum;
}

const sums = new Set<number>();
const figures = await measureThroughput(async () => {
  sums.add(await (workload === 'batched' ? sumBatched() : sumEach()));
  return size;
}, seconds);
if (sums.size > 1) throw new Error(`Wrong output: passes gave the sums ${[...sums].join(', ')}.`);
sendReport({ ...figures, sum: [...sums][0] });
