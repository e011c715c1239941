import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Dataset, kernel, Tensor, type Context } from '../../src/index.ts';

export const square = kernel(import.meta.url, (value: number) => value * value);

export const cube = kernel(import.meta.url, (value: number) => value ** 3);

export const isEven = kernel(import.meta.url, (value: number) => value % 2 === 0);

export const never = kernel(import.meta.url, () => false);

export const remainder = kernel(import.meta.url, (value: number) => value % 70);

export const countTo = kernel(import.meta.url, (value: number) => Dataset.range(value % 5));

export const described = kernel(import.meta.url, (value: unknown, { index, epoch, random }) => ({
  value,
  index,
  epoch,
  draw: random(),
}));

/** Later elements overtake earlier ones. `args` is the longest wait. */
export const jitter = kernel(import.meta.url, async (value: number, { args }: Context<number>) => {
  await sleep(Math.random() * args);
  return value;
});

/** An id with `args` bytes that depend on it. */
export const bulky = kernel(import.meta.url, (id: number, { args }: Context<number>) => ({
  id,
  bytes: new Tensor('uint8', new Uint8Array(args).fill(id % 251)),
}));

export const failOn = kernel(import.meta.url, (value: unknown, { args }: Context<unknown[]>) => {
  if (args.includes(value))
    throw Object.assign(new RangeError('Not this one.'), { code: 'E_MINE' });
  return value;
});

interface Flaw {
  readonly every: number;
  /** The elements fail for as long as this file exists. */
  readonly flag: string;
}

export const flaky = kernel(import.meta.url, (value: number, { args }: Context<Flaw>) => {
  if (value % args.every === 3 && existsSync(args.flag)) throw new Error('Not now.');
  return value;
});

/** Notes each call in the file `args`. */
export const logged = kernel(import.meta.url, (value: number, { args }: Context<string>) => {
  appendFileSync(args, `${value}\n`);
  return value;
});

interface Gate {
  readonly at: number;
  /** It makes `PATH.reached`, and waits for `PATH.open`. */
  readonly path: string;
}

export const gated = kernel(
  import.meta.url,
  async (value: number, { args, signal }: Context<Gate>) => {
    if (value !== args.at) return value;
    appendFileSync(`${args.path}.reached`, `${process.pid}\n`);
    while (!existsSync(`${args.path}.open`)) await sleep(10, undefined, { signal });
    return value;
  },
);

export const killsWorker = kernel(import.meta.url, () => process.kill(process.pid, 'SIGKILL'));
