/** A result that is given synchronously whenever it can be: a promise costs more than an element. */
export type Awaitable<T> = T | Promise<T>;

export function whenReady<T, U>(
  value: Awaitable<T>,
  use: (value: T) => Awaitable<U>,
): Awaitable<U> {
  return value instanceof Promise ? value.then(use) : use(value);
}

export function allReady<T>(values: Awaitable<T>[]): Awaitable<T[]> {
  const isPending = values.some((value) => value instanceof Promise);
  return isPending ? Promise.all(values as Promise<T>[]) : (values as T[]);
}

/** Repeats `step` until it gives a result, with no promise unless a step needs one. */
export function until<T>(step: () => Awaitable<T | undefined>): Awaitable<T> {
  for (;;) {
    const result = step();
    if (result instanceof Promise) return untilLater(result, step);
    if (result !== undefined) return result;
  }
}

async function untilLater<T>(
  first: Promise<T | undefined>,
  step: () => Awaitable<T | undefined>,
): Promise<T> {
  let result = await first;
  while (result === undefined) result = await until(step);
  return result;
}

/** Users' functions may return any kind of promise. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    typeof (value as PromiseLike<unknown>).then === 'function'
  );
}
