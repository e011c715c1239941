import { PIPELINE, seal, unseal } from '../checkpoint/envelope.ts';
import { packr } from '../checkpoint/packr.ts';
import { fromStorable, MAX_DEPTH, toStorable } from '../checkpoint/values.ts';
import { invalidArgument, messageOf, MillraceError, show } from '../errors.ts';
import type { GraphNode } from '../graph/core/graph.ts';
import type { Key } from '../random/seeds.ts';
import { isRecord, type Fields } from '../tensor/structure.ts';

/** Where a kernel comes from: millrace itself, an export of a module under the root, or source text. */
export type KernelLocation =
  | { readonly builtIn: string }
  | { readonly module: string; readonly keys: readonly string[] }
  | { readonly source: string };

export type KernelReference = KernelLocation & { readonly args: unknown };

export interface StoredNode extends GraphNode<Fields> {
  /** The name in the pipeline, where the graph needed another. */
  readonly label?: string | undefined;
  readonly key?: Key | undefined;
  /** The parameters that are functions, each as its number among the graph's kernels. */
  readonly functions?: Readonly<Record<string, number>> | undefined;
}

/** The last node is the pipeline's end. */
export interface StoredGraph {
  readonly nodes: readonly StoredNode[];
  readonly kernels: readonly KernelReference[];
}

const VERSION = 1;
const MAX_NODES = 2_000_000;
const MAX_EDGES = 50_000_000;

/** Throws `Unstorable`, whose keys begin with 'nodes' or 'kernels' and a number. */
export function encodeGraph({ nodes, kernels }: StoredGraph): Uint8Array {
  checkSize(nodes);
  const rows = nodes.map((node) => {
    const { name, op, inputs, params, label, key, functions } = node;
    return [name, op, inputs, params, label, key, functions];
  });
  return seal(packr().pack(toStorable({ nodes: rows, kernels })), VERSION, PIPELINE);
}

export function decodeGraph(bytes: unknown): StoredGraph {
  if (!(bytes instanceof Uint8Array)) {
    throw invalidArgument(
      `deserialize takes the bytes that serialize() returned, but got ${show(bytes)}.`,
    );
  }
  const { version, payload } = unseal(bytes, PIPELINE);
  if (version !== VERSION) {
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `The pipeline has format version ${version}, and this millrace reads ${VERSION}. Upgrade it.`,
    );
  }
  try {
    return readGraph(fromStorable(unpack(payload)));
  } catch (cause) {
    if (cause instanceof MillraceError && cause.code === 'ERR_LIMIT') throw cause;
    const message = `The serialized pipeline's contents cannot be read: ${messageOf(cause)}`;
    throw new MillraceError('ERR_DATA_LOSS', message, { cause });
  }
}

function unpack(payload: Uint8Array): unknown {
  let stored: unknown;
  try {
    stored = packr().unpack(Buffer.from(payload));
  } catch (error) {
    throw error instanceof RangeError && /call stack/.test(error.message) ? tooDeep() : error;
  }
  // A leaf such as -0 is an array too, one level below the deepest container.
  let level: unknown[] = [stored].filter(Array.isArray);
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw tooDeep();
    level = level.flatMap((parts) => (parts as unknown[]).filter(Array.isArray));
  }
  return stored;
}

const tooDeep = (): MillraceError =>
  new MillraceError('ERR_LIMIT', `The serialized pipeline is over ${MAX_DEPTH} levels deep.`);

function checkSize(nodes: readonly GraphNode[]): void {
  const edges = nodes.reduce((total, { inputs }) => total + inputs.length, 0);
  if (nodes.length <= MAX_NODES && edges <= MAX_EDGES) return;
  throw new MillraceError(
    'ERR_LIMIT',
    `The pipeline has ${nodes.length} nodes with ${edges} inputs, and a serialized one may have ` +
      `${MAX_NODES} nodes with ${MAX_EDGES} inputs.`,
  );
}

const isString = (value: unknown): value is string => typeof value === 'string';
const isStrings = (value: unknown): boolean =>
  Array.isArray(value) && value.findIndex((item) => !isString(item)) === -1;

function readGraph(stored: unknown): StoredGraph {
  const { nodes: rows, kernels } = Object(stored) as Fields;
  if (!Array.isArray(rows) || rows.length === 0 || !Array.isArray(kernels)) {
    throw new Error('it lacks its nodes or its kernels.');
  }
  const nodes = Array.from(rows, (row: unknown, number): StoredNode => {
    const [name, op, inputs, params, label, key, functions] = Array.isArray(row) ? row : [];
    if (!Array.isArray(inputs)) throw new Error(`node ${number} is malformed.`);
    return { name, op, inputs, params, label, key, functions };
  });
  checkSize(nodes);
  const badNode = nodes.findIndex((node) => !isNode(node, kernels.length));
  if (badNode !== -1) throw new Error(`node ${badNode} is malformed.`);
  const badKernel = kernels.findIndex((kernel) => !isReference(kernel));
  if (badKernel !== -1) throw new Error(`kernel ${badKernel} is malformed.`);
  return { nodes, kernels };
}

function isNode(node: StoredNode, kernelCount: number): boolean {
  const { name, op, inputs, params, label = name, key = 0n, functions = {} } = node;
  const isKernel = (n: number): boolean => Number.isInteger(n) && n >= 0 && n < kernelCount;
  return (
    isStrings([name, op, label]) &&
    isStrings(inputs) &&
    isRecord(params) &&
    typeof key === 'bigint' &&
    key === BigInt.asUintN(64, key) &&
    isRecord(functions) &&
    Object.values(functions).every(isKernel)
  );
}

/** One that is of two kinds could be checked as the one and loaded as the other. */
function isReference(kernel: unknown): boolean {
  if (!isRecord(kernel)) return false;
  const kinds = ['builtIn', 'module', 'source'].filter((kind) => kind in kernel);
  if (kinds.length !== 1 || !isString(kernel[kinds[0]])) return false;
  return kinds[0] !== 'module' || isStrings(kernel.keys);
}
