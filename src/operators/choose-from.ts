import { until, whenReady, type Awaitable } from '../awaitable.ts';
import { invalidArgument, show } from '../errors.ts';
import { isFailure, type Chunk } from '../graph/chunk.ts';
import { checkDataset, createNode } from '../graph/node.ts';
import { defineOperator, type Node, type Operator } from '../graph/operator.ts';
import { flag, type NodeOptions } from '../graph/params.ts';
import { commonSpec } from '../tensor/spec.ts';
import { endlessOrUnknown } from './support/cardinality.ts';

export interface ChooseOptions extends NodeOptions {
  /** Ends when a chosen dataset has ended, instead of going on with the others. */
  readonly stopOnEmpty?: boolean;
}

interface ChoiceParams {
  /** How many datasets there are. The input after them gives the choices. */
  readonly count: number;
  readonly stopOnEmpty: boolean;
}

interface State {
  /** A choice that has been read and not yet served. */
  readonly choice: number | null;
  readonly ended: readonly number[];
}

export function choiceOperator(
  op: string,
  { hasEndlessChoices = false } = {},
): Operator<ChoiceParams> {
  return defineOperator<ChoiceParams, State>({
    op,
    spec: ({ count }, ...specs) => specs.slice(0, count).reduce((a, b) => commonSpec(a, b)),
    cardinality: (params, ...counts) => endlessOrUnknown(params, ...counts.slice(0, params.count)),
    mayEndEarly: ({ stopOnEmpty }) => stopOnEmpty || !hasEndlessChoices,
    open(context, { count, stopOnEmpty }, state) {
      const inputs = Array.from({ length: count + 1 }, (_, which) => context.openInput(which));
      const choices = inputs[count];
      let { choice, ended } = state ?? { choice: null, ended: [] };

      function choose([given]: Chunk, out: Chunk): void {
        const chosen = typeof given === 'bigint' ? Number(given) : (given as number);
        if (isFailure(given)) out.push(given);
        else if (Number.isInteger(chosen) && chosen >= 0 && chosen < count) choice = chosen;
        else {
          const error = invalidArgument(`The choice ${show(given)} is not from 0 to ${count - 1}.`);
          out.push(context.fail(error, choices.position - 1));
        }
      }

      function serve(chosen: number, chunk: Chunk, out: Chunk): void {
        choice = null;
        if (chunk.length > 0) out.push(chunk[0]);
        else if (!ended.includes(chosen)) ended = [...ended, chosen];
      }

      function step(out: Chunk, limit: number): Awaitable<Chunk | undefined> {
        if (out.length === limit || ended.length >= (stopOnEmpty ? 1 : count)) return out;
        const input = inputs[choice ?? count];
        if (out.length > 0 && !input.hasReady()) return out;
        return whenReady(input.pull(1), (chunk) => {
          if (choice !== null) serve(choice, chunk, out);
          else if (chunk.length > 0) choose(chunk, out);
          else return out;
          return undefined;
        });
      }

      return {
        pull(limit) {
          const out: Chunk = [];
          return until(() => step(out, limit));
        },
        state: () => ({ choice, ended }),
      };
    },
  });
}

const operator = choiceOperator('chooseFrom');

export function checkDatasets(op: string, datasets: unknown): Node[] {
  if (Array.isArray(datasets) && datasets.length > 0) {
    return Array.from(datasets, (dataset, which) =>
      checkDataset(dataset, `${op}'s datasets[${which}]`),
    );
  }
  throw invalidArgument(`${op} takes a list of one or more datasets, but got ${show(datasets)}.`);
}

/** For each choice, the next element of the dataset with that number. */
export function chooseFrom(datasets: unknown, choices: unknown, options: ChooseOptions): Node {
  const inputs = checkDatasets('chooseFrom', datasets);
  return choiceNode(operator, [...inputs, checkDataset(choices, "chooseFrom's choices")], options);
}

/** The last input gives the choices among the others. */
export function choiceNode(
  chooser: Operator<ChoiceParams>,
  inputs: readonly Node[],
  options: ChooseOptions,
): Node {
  return createNode(chooser, {
    inputs,
    options,
    known: ['stopOnEmpty'],
    params: () => ({
      count: inputs.length - 1,
      stopOnEmpty: flag('stopOnEmpty', options.stopOnEmpty, false),
    }),
  });
}
