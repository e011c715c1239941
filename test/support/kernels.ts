import { threadId } from 'node:worker_threads';
import { Dataset, kernel, Tensor, type Context, readLines } from '../../src/index.ts';

/** Words that a test and its kernels signal each other through. */
export const createWords = (length = 4) => new Int32Array(new SharedArrayBuffer(length * 4));

export function raise(words: Int32Array, word = 0): number {
  const value = Atomics.add(words, word, 1) + 1;
  Atomics.notify(words, word);
  return value;
}

/** Blocks the thread until a word has reached `count`. */
export function blockUntil(words: Int32Array, word: number, count: number): void {
  for (let seen; (seen = Atomics.load(words, word)) < count;) Atomics.wait(words, word, seen);
}

export async function waitUntil(words: Int32Array, word: number, count: number): Promise<void> {
  // A pending waitAsync does not keep the event loop alive.
  const keepAlive = setInterval(() => {}, 1000);
  const { waitAsync } = Atomics as never as {
    waitAsync: (...args: unknown[]) => { value: unknown };
  };
  for (let seen; (seen = Atomics.load(words, word)) < count;)
    await waitAsync(words, word, seen).value;
  clearInterval(keepAlive);
}

type WithWords = Context<Int32Array>;

export const identity = kernel(import.meta.url, (x: unknown) => x);
export const double = kernel(import.meta.url, (x: number) => x * 2);
export const trim = kernel(import.meta.url, (text: string) => text.trim());
export const whichThread = kernel(import.meta.url, () => threadId);
export const draw = kernel(import.meta.url, (_: unknown, { random }) => random());

/** Returns only once two calls are in it at the same time. */
export const meet = kernel(import.meta.url, (_: unknown, { args }: WithWords) => {
  raise(args);
  blockUntil(args, 0, 2);
  return threadId;
});

/** Element 0 blocks its thread until word 1 is raised. The others raise word 0. */
export const holdFirst = kernel(import.meta.url, (x: number, { args }: WithWords) => {
  if (x === 0) blockUntil(args, 1, 1);
  else raise(args);
  return x;
});

export const countCalls = kernel(
  import.meta.url,
  (x: number, { args }: WithWords) => (raise(args), x),
);

export const filled = kernel(
  import.meta.url,
  (x: number, { args }: Context<{ length: number; calls?: Int32Array }>) => {
    if (args.calls) raise(args.calls);
    return new Tensor('float32', new Float32Array(args.length).fill(x));
  },
);

const scratch = new Float32Array(4);
export const reuseScratch = kernel(import.meta.url, (x: number) => scratch.fill(x));

export const describeMemory = kernel(import.meta.url, ({ data }: Tensor<'float32'>) => ({
  isShared: data.buffer instanceof SharedArrayBuffer,
  first: data[0],
}));

export const waitForAbort = kernel(import.meta.url, (x: number, { args, signal }: WithWords) => {
  if (x === 0) return x;
  signal.addEventListener('abort', () => raise(args, 1));
  raise(args);
  return new Promise<never>(() => {});
});

interface Faults {
  spin?: number;
  hang?: number;
  exit?: number;
  crash?: number;
  grow?: number;
  /** Counts the exits, and lets the element through after this many. */
  exits?: [Int32Array, number];
}

function misbehave(x: number, { spin, hang, exit, crash, grow, exits }: Faults) {
  if (x === spin) for (;;);
  if (x === grow) for (const kept = []; ;) kept.push(new Array(100_000).fill(x));
  if (x === hang) return new Promise<never>(() => {});
  if (x === exit && (!exits || raise(exits[0]) <= exits[1])) process.exit(3);
  if (x !== crash) return x;
  return new Promise<never>(() =>
    setImmediate(() => {
      throw new Error('uncaught');
    }),
  );
}

export const faulty = kernel(import.meta.url, (x: number, { args }: Context<Faults>) =>
  misbehave(x, args),
);

export const hundreds = kernel(
  import.meta.url,
  (x: number, { args }: Context<Faults & { length: number }>) =>
    Dataset.range(x * args.length, (x + 1) * args.length).map((y) => misbehave(y, args)),
);

export const innerDraws = kernel(import.meta.url, () => Dataset.range(3).map(draw));
export const innerThreads = kernel(import.meta.url, () =>
  Dataset.range(2)
    .map(whichThread)
    .map((inner) => ({ inner, outer: threadId })),
);

export const failingSetup = kernel(import.meta.url, (x: number) => x, {
  setup() {
    throw new Error('no model');
  },
});

export const countedSetup = kernel(import.meta.url, (_: number, { state }) => state, {
  setup: async (words: Int32Array) => raise(words),
});

export const throwCoded = kernel(import.meta.url, (x: number) => {
  if (x === 2) throw Object.assign(new TypeError('bad', { cause: 'deep' }), { code: 'E_MINE' });
  if (x === 3) throw null;
  return x;
});

export const withFunction = kernel(import.meta.url, (x: number) => ({
  x,
  tools: [x === 1 ? () => x : null],
}));

export const entries = kernel(import.meta.url, (vector: Tensor<'float32'>) => Dataset.from(vector));

export const clamp = kernel(import.meta.url, ({ data }: Tensor<'float32'>) => {
  if (data[0] % 2 === 1)
    throw Object.assign(new Error('odd'), { sample: new Map([['data', data]]) });
  return new DataView(data.buffer, data.byteOffset, data.byteLength);
});

export const withState = kernel(import.meta.url, (length: number) =>
  Dataset.range(length).scan({ bytes: Buffer.from('a'), tensor: Tensor.from([1]) }, (state) => [
    state,
    `${state.bytes.toString()}${String(state.tensor.toArray())}`,
  ]),
);

export const withUnsendableState = kernel(import.meta.url, (length: number) =>
  Dataset.range(length).scan({ next: (x: number) => x + 1 }, (state, x) => [state, state.next(x)]),
);

const exitingAt = (bad: number[]) => (x: number) => (bad.includes(x) ? process.exit(1) : x);

export const exitingInner = kernel(import.meta.url, (shape: string) => {
  const source = Dataset.range(20);
  if (shape === 'several') return source.map(exitingAt([10, 11, 12]));
  if (shape === 'filtered') return source.map(exitingAt([10])).filter(() => true);
  return source.map(async (x) => exitingAt([10])(x), { concurrency: 3 }).prefetch(4);
});

export const hungSetup = kernel(import.meta.url, (x: number) => x, {
  setup: (words: Int32Array) => (raise(words), new Promise(() => {})),
});

export const slowToClose = kernel(import.meta.url, (_x: number, { args }: WithWords) =>
  Dataset.fromGenerator(async function* () {
    try {
      for (;;) yield 1;
    } finally {
      await new Promise(setImmediate);
      raise(args);
    }
  }),
);

export const linesOf = kernel(import.meta.url, (path: string) => readLines(path));

export const crashesWithNull = kernel(
  import.meta.url,
  () =>
    new Promise<never>(() =>
      setImmediate(() => {
        throw null;
      }),
    ),
);
