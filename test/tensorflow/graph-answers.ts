import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dataset, type IteratorOptions, MillraceError } from '../../src/index.ts';
import { fromGraphDef } from '../../src/tensorflow/index.ts';
import { asAnswer, normalized } from '../support/answers.ts';

export const FOLDER = 'test/fixtures/graphs';
const SUFFIX = '.expected.json';

export interface Recorded {
  readonly elements: unknown[][];
  readonly error: { readonly type: string } | null;
}

/** See the README in the folder. */
export interface Answer extends Recorded {
  readonly components: { readonly dtype: string; readonly shape: (number | null)[] }[];
  readonly compare: 'exact' | 'any_order' | 'any_order_of_rows';
  readonly endless: boolean;
  readonly sharded?: Record<string, Recorded[]>;
  readonly unsupported_op?: string;
}

export interface Outcome {
  readonly elements: unknown[][];
  readonly code: string | undefined;
}

export const readGraph = (file: string): Buffer => readFileSync(join(FOLDER, file));

export const importGraph = (file: string): Dataset<unknown> =>
  fromGraphDef(readGraph(file), { cwd: FOLDER });

export const answers = readdirSync(FOLDER, { encoding: 'utf8', recursive: true })
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => ({
    name: file.slice(0, -SUFFIX.length),
    answer: JSON.parse(readGraph(file).toString()) as Answer,
  }));

export const componentsOf = ({ components }: Answer, element: unknown): unknown[] =>
  components.length === 1 ? [element] : Object.values(element as object);

export function expectedOf({ elements, error }: Recorded): Outcome {
  const code = error?.type === 'NotFoundError' ? 'ERR_NOT_FOUND' : 'ERR_INVALID_ARGUMENT';
  return { elements: normalized(elements) as unknown[][], code: error ? code : undefined };
}

/** Reads to the end or the first error, or as far as the answer of an endless graph goes. */
export async function outcomeOf(
  dataset: Dataset<unknown>,
  answer: Answer,
  options: IteratorOptions,
): Promise<Outcome> {
  const elements: unknown[][] = [];
  try {
    for await (const element of dataset.iterator(options)) {
      elements.push(componentsOf(answer, element).map(asAnswer));
      if (answer.endless && elements.length === answer.elements.length) break;
    }
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error;
    return { elements, code: error.code };
  }
  return { elements, code: undefined };
}

/** Leaves out the order of whatever the graph shuffles. */
export function comparable({ compare }: Answer, outcome: Outcome): unknown {
  if (compare === 'exact') return outcome;
  const { elements, code } = outcome;
  if (compare === 'any_order') return { code, elements: elements.map(String).toSorted() };
  const batches = elements.map(([batch]) => batch as unknown[]);
  const rows = batches.flat().map(String).toSorted();
  return { code, rows, sizes: batches.map(({ length }) => length) };
}
