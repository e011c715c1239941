import { fileURLToPath } from 'node:url';
import { invalidArgument, MillraceError } from '../../errors.ts';
import { fold } from '../../graph/derive.ts';
import type { Node } from '../../graph/operator.ts';
import { registry } from '../../registry.ts';
import { decodeGraph } from '../../serialization/format.ts';
import { deserialize } from '../../serialization/index.ts';
import { KernelRoot } from '../../serialization/kernel-root.ts';
import { codeVersionOf } from '../code-version.ts';
import { hashOf, unpackPlan, type Plan } from '../plan.ts';
import { pin } from '../splitting/pin.ts';
import { splitsOf, type Splits } from '../splitting/splits.ts';

const KEPT_PLANS = 8;

export interface Trust {
  /** The only folder that modules are imported from. */
  readonly kernels: string;
  readonly allowInline: boolean;
}

/** The plans that a worker has lately run. */
export class Plans {
  readonly #trust: Trust;
  /** The least recently used come first. */
  readonly #kept = new Map<string, Splits>();
  /** By module. Node never imports one again, so its version stays whatever becomes of the file. */
  readonly #loaded = new Map<string, string>();

  constructor(trust: Trust) {
    this.#trust = trust;
  }

  recall(hash: string): Splits | undefined {
    const splits = this.#kept.get(hash);
    if (splits !== undefined) this.#keep(hash, splits);
    return splits;
  }

  /** Rejects if this worker cannot run the plan. It imports nothing until all of the code has passed. */
  async admit(hash: string, bytes: Buffer): Promise<Splits> {
    if (hashOf(bytes) !== hash) throw new MillraceError('ERR_DATA_LOSS', 'Its plan is damaged.');
    const plan = await unpackPlan(bytes);
    this.#checkCode(plan);
    const { kernels: kernelRoot, allowInline } = this.#trust;
    const root = deserialize(plan.pipeline, registry, { kernelRoot, allowInline });
    const pinned = pin(withSites(root, plan.sites), plan.listings, plan.keys);
    return this.#keep(hash, splitsOf(pinned, plan.sizing));
  }

  #keep(hash: string, splits: Splits): Splits {
    this.#kept.delete(hash);
    this.#kept.set(hash, splits);
    const [oldest] = this.#kept.keys();
    if (this.#kept.size > KEPT_PLANS) this.#kept.delete(oldest);
    return splits;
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
    const paths = [
      ...new Set(kernels.flatMap((kernel) => ('module' in kernel ? kernel.module : []))),
    ];
    const files = paths.map((path) => fileURLToPath(root.locate(path, () => paths)));
    files.forEach((file, i) => this.#checkVersion(file, code.get(paths[i])));
    files.forEach((file, i) => this.#loaded.set(file, code.get(paths[i])!));
  }

  #checkVersion(file: string, wanted: string | undefined): void {
    const stored = codeVersionOf(file);
    const own = stored === wanted ? (this.#loaded.get(file) ?? stored) : stored;
    if (own === wanted) return;
    const advice = own === stored ? 'Give the workers the same files.' : 'Restart the workers.';
    throw invalidArgument(
      `It needs version ${wanted} of the code in ${file} and its imports, and the worker has ` +
        `version ${own}. ${advice}`,
    );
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
