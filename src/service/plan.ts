import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { deflate, inflate } from 'node:zlib';
import { fingerprintOf } from '../checkpoint/fingerprint.ts';
import { digest } from '../digest.ts';
import { chooseKeys } from '../engine/keys.ts';
import { MillraceError } from '../errors.ts';
import { kernelOf } from '../graph/functions.ts';
import { labelOf, nodesOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { listerOf, summarize } from '../io/file-list.ts';
import { checkCwd } from '../io/locations.ts';
import type { Key, Seed } from '../random/seeds.ts';
import { atNode } from '../serialization/blame.ts';
import { decodeGraph } from '../serialization/format.ts';
import { serialize } from '../serialization/index.ts';
import { modulesOf, readCode, versionOf } from './code-version.ts';
import { listsOf, pin, type Listings } from './splitting/pin.ts';
import { splitsOf, type Sizing, type Splits } from './splitting/splits.ts';
import { pack, PROTOCOL, unpack } from './wire.ts';

/** All that a worker needs to build any split of a pipeline. */
export interface Plan {
  readonly protocol: number;
  readonly pipeline: Uint8Array;
  /** The version of each kernel's module, by its path in the pipeline. */
  readonly code: ReadonlyMap<string, string>;
  /** For each node, the file and line that built it, which its errors name. */
  readonly sites: readonly string[];
  readonly listings: Listings;
  /** Those of the nodes that draw. */
  readonly keys: readonly Key[];
  readonly sizing: Sizing;
}

export interface PackedPlan {
  readonly bytes: Buffer;
  readonly hash: string;
  readonly splits: Splits;
  /** Stands for the pipeline, its kernels' names and its files. Code may change and data may move. */
  readonly identity: string;
}

export interface PlanOptions extends Sizing {
  readonly kernelRoot: string | URL | undefined;
  readonly keys: readonly Key[];
  readonly signal: AbortSignal;
}

export const hashOf = (bytes: Uint8Array): string =>
  createHash('sha256').update(bytes).digest('hex').slice(0, 32);

/** Refuses what cannot be sent or split, with no I/O. The numbers in the result are made up. */
export function checkPipeline(root: Node, sizing: Sizing): Splits {
  for (const node of nodesOf(root)) {
    const problem = whyNotSent(node);
    if (problem === undefined) continue;
    throw atNode(new MillraceError('ERR_INVALID_ARGUMENT', problem), node.name, labelOf(node));
  }
  const listings = listsOf(root).map(() => ['']);
  return splitsOf(pin(root, listings, []), sizing);
}

function whyNotSent({ op, settings }: Node): string | undefined {
  if (op === 'distribute') return 'It runs on workers already, and cannot be distributed again.';
  const isClosure = (value: unknown): boolean => typeof value === 'function' && !kernelOf(value);
  const param = Object.keys(settings).find((key) => isClosure(settings[key]));
  return (
    param &&
    `Workers cannot run "${param}", which is a closure. Export it from a module in their folder ` +
      'as kernel(import.meta.url, fn), or apply this step to what distribute() returns.'
  );
}

export const keysFrom = (root: Node, seed: Seed): Key[] => [
  ...chooseKeys(root, seed, false).values(),
];

/** The files are listed here, once, so that all workers count the same ones. */
export async function packPlan(root: Node, options: PlanOptions): Promise<PackedPlan> {
  const { kernelRoot, keys, signal, splitSize, shardSize } = options;
  const sizing = { splitSize, shardSize };
  const pipeline = serialize(root, { kernelRoot });
  const { kernels } = decodeGraph(pipeline);
  const modules = modulesOf(kernels);
  const folder = modules.length === 0 ? '' : realpathSync(checkCwd(kernelRoot));
  const code = new Map(modules.map((path) => [path, versionOf(readCode(resolve(folder, path)))]));
  const sites = nodesOf(root).map((node) => labelOf(node).slice(node.name.length + 2, -1));
  const listings = await Promise.all(listsOf(root).map((node) => list(node, signal)));
  const plan: Plan = { protocol: PROTOCOL, pipeline, code, sites, listings, keys, sizing };
  const bytes = await promisify(deflate)(pack(plan), { level: 1 });
  const names = kernels.map((kernel) => ('keys' in kernel ? kernel.keys : null));
  return {
    bytes,
    hash: hashOf(bytes),
    splits: splitsOf(pin(root, listings, keys), sizing),
    identity: digest([
      fingerprintOf(root, () => undefined),
      names,
      listings.map(summarize),
      sizing,
    ]),
  };
}

function list(node: Node, signal: AbortSignal): Promise<string[]> {
  return listerOf(node)!(signal).catch((error: unknown) => {
    signal.throwIfAborted();
    throw atNode(error, node.name);
  });
}

export async function unpackPlan(bytes: Buffer): Promise<Plan> {
  const plan = unpack<Plan>(await promisify(inflate)(bytes));
  if (plan.protocol === PROTOCOL) return plan;
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    `The job speaks version ${plan.protocol} of the service's protocol, and this worker ${PROTOCOL}. ` +
      'Run the same millrace on both.',
  );
}
