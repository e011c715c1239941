import { setTimeout } from 'node:timers';
import { fileURLToPath } from 'node:url';
import { invalidArgument, MillraceError } from '../../errors.ts';
import { fold } from '../../graph/derive.ts';
import type { Node } from '../../graph/operator.ts';
import { registry } from '../../registry.ts';
import { decodeGraph } from '../../serialization/format.ts';
import { deserialize } from '../../serialization/index.ts';
import { KernelRoot } from '../../serialization/kernel-root.ts';
import { modulesOf, readCode, versionOf } from '../code-version.ts';
import { hashOf, unpackPlan, type Plan } from '../plan.ts';
import { pin } from '../splitting/pin.ts';
import { splitsOf, type Splits } from '../splitting/splits.ts';

const KEPT_PLANS = 8;
/** After this, a plan that was refused is looked at again, since the missing code may have come. */
const REFUSAL_MS = 1000;

export interface Trust {
  /** The only folder that modules are imported from. */
  readonly kernels: string;
  readonly allowInline: boolean;
}

/** The plans that a worker has lately been asked to run. */
export class Plans {
  readonly #trust: Trust;
  /** The least recently used come first. */
  readonly #kept = new Map<string, Promise<Splits>>();
  /** The digest of each file. Node never imports one again, whatever becomes of it. */
  readonly #loaded = new Map<string, string>();

  constructor(trust: Trust) {
    this.#trust = trust;
  }

  recall(hash: string): Promise<Splits> | undefined {
    const splits = this.#kept.get(hash);
    return splits && this.#keep(hash, splits);
  }

  /** Rejects if this worker cannot run the plan. It imports nothing until all of the code has passed. */
  admit(hash: string, bytes: Buffer): Promise<Splits> {
    const splits = this.#load(hash, bytes);
    splits.catch(() => setTimeout(() => this.#kept.delete(hash), REFUSAL_MS).unref());
    return this.#keep(hash, splits);
  }

  #keep(hash: string, splits: Promise<Splits>): Promise<Splits> {
    this.#kept.delete(hash);
    this.#kept.set(hash, splits);
    const [oldest] = this.#kept.keys();
    if (this.#kept.size > KEPT_PLANS) this.#kept.delete(oldest);
    return splits;
  }

  async #load(hash: string, bytes: Buffer): Promise<Splits> {
    if (hashOf(bytes) !== hash) throw new MillraceError('ERR_DATA_LOSS', 'Its plan is damaged.');
    const plan = await unpackPlan(bytes);
    this.#checkCode(plan);
    const { kernels: kernelRoot, allowInline } = this.#trust;
    const root = deserialize(plan.pipeline, registry, { kernelRoot, allowInline });
    return splitsOf(pin(withSites(root, plan.sites), plan.listings, plan.keys), plan.sizing);
  }

  #checkCode({ pipeline, code }: Plan): void {
    const { kernels } = decodeGraph(pipeline);
    if (!this.#trust.allowInline && kernels.some((kernel) => 'source' in kernel)) {
      throw invalidArgument(
        'It has an inline() function, which could do whatever the worker can. Make that a kernel, ' +
          'or start the workers with --allow-inline.',
      );
    }
    const root = new KernelRoot(this.#trust.kernels);
    const paths = modulesOf(kernels);
    const files = paths.flatMap((path) => {
      const module = fileURLToPath(root.locate(path, () => paths));
      const own = readCode(module);
      if (versionOf(own) === code.get(path)) return [...own];
      throw invalidArgument(
        `It needs version ${code.get(path)} of the code in ${module} and its imports, and the ` +
          `worker has version ${versionOf(own)}. Give the workers the same files.`,
      );
    });
    for (const [file, stored] of files) {
      if ((this.#loaded.get(file) ?? stored) === stored) continue;
      throw invalidArgument(`It has loaded another version of ${file}. Restart the workers.`);
    }
    for (const [file, stored] of files) this.#loaded.set(file, stored);
  }
}

/** Errors then name the consumer's lines, where the nodes were really built. */
function withSites(root: Node, sites: readonly string[]): Node {
  let place = 0;
  return fold<Node>(root, (node, inputs) => {
    const site = sites[place++];
    return Object.freeze({ ...node, inputs, builtAt: site ? { stack: `\n${site}:0` } : {} });
  });
}
