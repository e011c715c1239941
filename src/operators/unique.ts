import { digest } from '../digest.ts';
import { invalidArgument } from '../errors.ts';
import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { gather } from './support/gather.ts';

/** The keys seen so far: primitives as they are, and digests of the contents of objects. */
type State = readonly [primitives: readonly unknown[], digests: readonly unknown[]];

/** A JavaScript Set holds at most 2^24 values. */
const SET_CAPACITY = 2 ** 23;

/** A set that only grows, so that any earlier state of it is a prefix. */
class GrowingSet {
  readonly #parts: Set<unknown>[] = [];
  size = 0;

  constructor(values: readonly unknown[] = []) {
    for (const value of values) this.add(value);
  }

  /** Whether the value is new. */
  add(value: unknown): boolean {
    for (const part of this.#parts) if (part.has(value)) return false;
    if (this.size++ % SET_CAPACITY === 0) this.#parts.push(new Set());
    this.#parts[this.#parts.length - 1].add(value);
    return true;
  }

  first(count: number): unknown[] {
    return this.#parts.flatMap((part) => [...part]).slice(0, count);
  }
}

/** All such values would count as one, and every element but the first would be lost. */
function refuseHidden(part: object): never {
  throw invalidArgument(
    `Cannot compare an instance of ${part.constructor?.name || 'a class'}, which shows no fields. ` +
      'Pass a function that returns a plain key.',
  );
}

const operator = defineOperator<{ call: Call | undefined }, State>({
  op: 'unique',
  traits: { filters: true, keepsElements: true },
  call: ({ call }) => call,
  open(context, { call }, state) {
    const primitives = new GrowingSet(state?.[0]);
    const digests = new GrowingSet(state?.[1]);
    return {
      ...gather(context.openInput(), {
        add(given, out, position) {
          const [key, element] = call === undefined ? [given, given] : (given as unknown[]);
          const isObject = typeof key === 'object' && key !== null;
          try {
            if (isObject ? digests.add(digest(key, refuseHidden)) : primitives.add(key))
              out.push(element);
          } catch (error) {
            out.push(context.fail(error, position));
          }
        },
      }),
      state() {
        const sizes = [primitives.size, digests.size];
        return () => [primitives.first(sizes[0]), digests.first(sizes[1])];
      },
    };
  },
});

/** Keeps the first element with each key. Objects, bytes and tensors are compared by content. */
export function unique(input: Node, key: unknown, options: CallOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { key },
    options,
    known: CALL_OPTIONS,
    params: () => ({ call: key === undefined ? undefined : checkCall(key, 'key', options) }),
  });
}
