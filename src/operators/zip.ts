import { until, whenReady, type Awaitable } from '../awaitable.ts';
import { invalidArgument, show } from '../errors.ts';
import { CHUNK_LIMIT, END, isFailure, pinFailures, type Chunk } from '../graph/chunk.ts';
import { checkDataset, createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { inStep } from '../graph/pass-through.ts';
import { Picks } from '../graph/picks.ts';
import { isRecord, setField } from '../tensor/structure.ts';

interface Params {
  readonly keys: readonly string[];
  readonly isTuple: boolean;
  /** On a host's own files, inputs of unequal length would be paired otherwise than as written. */
  readonly mustEndTogether?: boolean;
}

const UNEQUAL_PARTS =
  "This host's parts of the inputs differ in length, so they were paired wrongly. Use the 'data' policy.";

function assemble<T>({ keys, isTuple }: Params, parts: T[]): T[] | Record<string, T> {
  if (isTuple) return parts;
  const record: Record<string, T> = {};
  for (let i = 0; i < keys.length; i++) setField(record, keys[i], parts[i]);
  return record;
}

const operator = defineOperator<Params>({
  op: 'zip',
  traits: { goesByPosition: true, hasRandomAccess: true, pairsInputs: true },
  spec: (params, ...specs) => assemble(params, specs),
  cardinality: (_, ...counts) =>
    counts.includes('unknown') ? 'unknown' : Math.min(...(counts as number[])),
  forShare: (params, _, inputs) => ({
    ...params,
    mustEndTogether: inputs.every(({ share, cardinality }) => share && cardinality === 'unknown'),
  }),
  open(context, params) {
    const inputs = params.keys.map((_, which) => context.openInput(which, inStep(context)));
    const held: Chunk[] = inputs.map(() => []);

    function join(columns: readonly Chunk[], count: number): Chunk {
      return Array.from({ length: count }, (_, row) => {
        const parts = columns.map((column) => column[row]);
        const failure = parts.find(isFailure);
        if (failure === undefined) return assemble(params, parts);
        pinFailures(parts.filter((part) => part !== failure));
        return failure;
      });
    }

    function step(limit: number): Awaitable<Chunk | undefined> {
      const empty = held.findIndex((chunk) => chunk.length === 0);
      if (empty === -1) {
        const count = Math.min(limit, ...held.map((chunk) => chunk.length));
        return join(
          held.map((chunk) => chunk.splice(0, count)),
          count,
        );
      }
      // No input is read past the first, so all of them run dry together.
      const owed = empty === 0 ? limit : inputs[0].position - inputs[empty].position;
      return whenReady(inputs[empty].pull(owed), (chunk) => {
        if (chunk.length === 0) return params.mustEndTogether ? endTogether() : END;
        held[empty] = chunk;
        return undefined;
      });
    }

    async function endTogether(): Promise<Chunk> {
      for (const input of inputs) {
        if (input.position > context.position || (await input.pull(1)).length > 0)
          throw context.fail(invalidArgument(UNEQUAL_PARTS)).error;
      }
      return END;
    }

    const isSettled = (): boolean => inputs.every((input) => input.position === context.position);

    return {
      pull: (limit) => until(() => step(limit)),
      async skip(count, picks) {
        if (!isSettled()) return 0;
        // An endless input may come before the one that ends, so go in growing steps.
        let passed = Math.min(count, Math.max(CHUNK_LIMIT, context.position));
        const wanted = picks?.within(passed) ?? [];
        const columns: Chunk[] = [];
        for (const input of inputs) {
          const own = picks && new Picks(wanted);
          passed = await input.skip(passed, own);
          columns.push(own?.found ?? []);
        }
        return picks?.pass(passed, join(columns, picks.within(passed).length)) ?? passed;
      },
      isSettled,
    };
  },
});

/** Takes one element from each dataset at a time, until any of them ends. */
export function zip(datasets: unknown, options: NodeOptions): Node {
  const isTuple = Array.isArray(datasets);
  const entries =
    isTuple || isRecord(datasets) ? Object.entries(isTuple ? [...datasets] : datasets) : [];
  const keys = entries.map(([key]) => key);
  return createNode(operator, {
    inputs: entries.map(([key, dataset]) => checkDataset(dataset, `zip's "${key}"`)),
    args: isTuple ? undefined : { keys },
    options,
    params() {
      if (entries.length > 0) return { keys, isTuple };
      throw invalidArgument(
        `It takes a record of one or more datasets, but got ${show(datasets)}.`,
      );
    },
  });
}
