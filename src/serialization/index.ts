import type { Node } from '../graph/operator.ts';
import { checkOptionNames, flag } from '../graph/params.ts';
import type { Registry } from './builder.ts';
import { KernelRoot } from './kernel-root.ts';
import { loadPipeline } from './load.ts';
import { admitter, referrer } from './references.ts';
import { storePipeline } from './store.ts';

export interface SerializeOptions {
  /** The folder that the paths of kernels' modules start from. Defaults to the working directory. */
  readonly kernelRoot?: string | URL | undefined;
}

export interface DeserializeOptions {
  /** The only folder that modules are imported from. Defaults to the working directory. */
  readonly kernelRoot?: string | URL | undefined;
  /** Runs the source of `inline` functions, which can do whatever this process can. */
  readonly allowInline?: boolean | undefined;
}

export function serialize(root: Node, options: SerializeOptions): Uint8Array {
  checkOptionNames(options, ['kernelRoot']);
  return storePipeline(root, referrer(new KernelRoot(options.kernelRoot)));
}

export function deserialize(bytes: unknown, registry: Registry, options: DeserializeOptions): Node {
  checkOptionNames(options, ['kernelRoot', 'allowInline']);
  const allowInline = flag('allowInline', options.allowInline, false);
  return loadPipeline(bytes, registry, admitter(new KernelRoot(options.kernelRoot), allowInline));
}
